"""Tests of the Slicer side. Each runs the host in a process of its own, since a host cannot be undone."""
