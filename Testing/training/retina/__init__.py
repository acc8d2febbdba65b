"""Training the retina's network and classifier."""
