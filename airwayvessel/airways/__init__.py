"""The airway tree: finding it, correcting it and describing it as a graph."""
