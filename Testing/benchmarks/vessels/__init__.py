"""Benchmarks of the vessel step."""
