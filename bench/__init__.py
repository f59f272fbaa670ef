"""Benchmarks, each started from the repository's root, and the parts that they share."""
