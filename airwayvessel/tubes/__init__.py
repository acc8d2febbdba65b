"""Filters and graphs for any tubular structure."""
