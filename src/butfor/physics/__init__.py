"""Scenes, the engine, replays and drawing."""
