"""Triggers guessed from a timeline, where no world can be replayed."""
