"""Bronchus-artery pairs on single slices (Prasad and others, 2008)."""
