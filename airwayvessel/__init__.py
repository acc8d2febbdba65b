"""Airways of a chest CT. Importing this package loads nothing heavy: the Slicer panels import it too."""

__version__ = "0.1.0"
