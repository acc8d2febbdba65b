"""What a volume may be, checked on its header before any voxel is read."""

import math
from collections.abc import Sequence

from airwayvessel.contract.errors import InputError

MAX_VOXELS = 1_100_000_000
MAX_SIDE_MM = 2500.0
MIN_SPACING_MM = 0.05
MAX_FILES = 20_000


def check_grid(name: str, size: Sequence[int], spacing_mm: Sequence[float], layers: int = 1) -> None:
    shown = " x ".join(map(str, size))
    if math.prod(size) * layers > MAX_VOXELS:
        raise InputError(
            f"{name} has {shown} voxels, past the limit of {MAX_VOXELS:,}. Crop it to the chest."
        )
    sides = zip(size, spacing_mm, strict=True)
    if not all(step >= MIN_SPACING_MM and count * step <= MAX_SIDE_MM for count, step in sides):
        voxel = " x ".join(f"{step:g}" for step in spacing_mm)
        raise InputError(
            f"{name} has {shown} voxels of {voxel} mm, which is no size for a chest. "
            "Correct the spacing in its header: it must be in millimetres."
        )
