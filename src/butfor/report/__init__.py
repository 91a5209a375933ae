"""An answer as a page or a video."""
