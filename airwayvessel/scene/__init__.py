"""What the Slicer panels share. It runs in Slicer, so it imports only `contract` and what Slicer ships."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
"""The folder that holds the package: a clone, or the extension's folder of modules."""
