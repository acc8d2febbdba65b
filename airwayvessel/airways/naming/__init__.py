"""Anatomical names for the branches of an airway tree, and the lobes that follow from them."""
