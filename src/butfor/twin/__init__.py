"""Scenes fitted to tracks."""
