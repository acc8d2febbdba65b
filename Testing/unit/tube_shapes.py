"""Masks and scans of a few straight tubes. Positions are millimetres along the array's axes."""

import numpy as np

from airwayvessel.imaging.volume import Volume

FORK = (((58, 20, 30), (35, 20, 30), 4), ((35, 20, 30), (10, 20, 12), 2), ((35, 20, 30), (10, 20, 48), 2))
"""A trunk of 23 mm and two branches of 30.8 mm."""


def tubes(segments, size_mm=(60, 40, 60), spacing_mm=(1.0, 0.7, 0.7)):
    """A mask of (start, end, radius) segments with round ends."""
    shape = np.divide(size_mm, spacing_mm).astype(int)
    points = np.moveaxis(np.indices(shape), 0, -1) * spacing_mm
    mask = np.zeros(shape, bool)
    for start, end, radius in segments:
        along = np.subtract(end, start)
        share = np.clip((points - start) @ along / (along @ along), 0, 1)
        mask |= np.linalg.norm(points - start - share[..., None] * along, axis=-1) <= radius
    return Volume.upright(mask, spacing_mm)


def scan_of(mask, around_hu=0):
    return mask.with_voxels(np.where(mask.voxels, -1000, around_hu).astype(np.int16))


def ras(*positions):
    return np.array([(-x, -y, z) for z, y, x in positions], float).reshape(-1, 3)
