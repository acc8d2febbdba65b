"""Training the airway network. Needs the `train` extra."""
