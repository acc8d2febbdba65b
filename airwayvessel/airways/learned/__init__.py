"""The default method: a small network that is run only along the tree."""
