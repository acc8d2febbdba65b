"""The error that users are meant to read."""

# The refusals of the airway step that the vessel step may be able to do without.
NO_LUNGS = "No lungs were found: the volume does not look like a chest CT. Give a scan of the whole chest."
NO_TRACHEA = "No trachea was found. Give a scan that includes it, or a seed point inside it."


class InputError(Exception):
    """Input that cannot be used. The message names the cause and the remedy, in one or two lines."""
