"""A fundus photograph to try."""

from pathlib import Path

import skimage.data

SAMPLE = Path(skimage.data.data_dir, "retina.jpg")
"""A normal left eye, by Mikael Häggström (2014; CC0)."""
