"""Reading and writing videos and tables."""
