"""Answers to questions in words about a video."""
