"""Benchmarks of the wall step, and of the names."""
