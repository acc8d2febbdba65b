"""Training the detector of pairs on slices."""
