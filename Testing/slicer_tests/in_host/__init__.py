"""Tests that run inside the host."""
