"""The lungs, the trachea and the wide airways between them."""
