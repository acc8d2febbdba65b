"""A stand-in for desktop Slicer: its real core, with the few Qt widgets that the panels use."""
