"""Benchmarks of the bronchiectasis step."""
