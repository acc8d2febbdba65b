"""Simulated chests whose airways are known exactly."""
