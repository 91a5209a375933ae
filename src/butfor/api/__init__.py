"""The one-call surface: a function for each command."""
