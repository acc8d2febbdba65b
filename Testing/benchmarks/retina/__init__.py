"""Scoring the retina step on the public photographs."""
