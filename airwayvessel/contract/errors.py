"""The error that users are meant to read."""


class InputError(Exception):
    """Input that cannot be used. The message names the cause and the remedy, in one or two lines."""
