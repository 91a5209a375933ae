"""Pixels to tracks and fixed geometry."""
