"""The one training loop, and checkpoints."""
