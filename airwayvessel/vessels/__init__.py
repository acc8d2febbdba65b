"""Pulmonary vessels: finding them, and telling arteries from veins."""
