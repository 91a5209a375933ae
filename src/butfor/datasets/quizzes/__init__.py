"""Benchmarks of questions with options: NExT-QA and Causal-VidQA."""
