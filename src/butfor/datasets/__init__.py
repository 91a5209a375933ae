"""Benchmarks: building and reading them."""
