"""CARVE: videos of 2-D physics, with the trigger of each event."""
