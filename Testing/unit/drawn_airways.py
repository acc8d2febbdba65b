"""Small scans of straight airways in lung, for the classical chain's tests."""

import numpy as np
from scipy import ndimage

from airwayvessel.imaging.volume import Volume

SPACING_MM = (0.8, 0.6, 0.6)


def drawn(airways, size_mm=(60, 40, 40), lung_hu=-860):
    """A CT and its lumen. An airway is two RAS ends and a radius. The origin is the top slice's centre."""
    grid = Volume.upright(np.zeros(np.divide(size_mm, SPACING_MM).astype(int)), SPACING_MM)
    grid = Volume.upright(grid.voxels, SPACING_MM, -grid.to_ras((np.array(grid.shape) - 1) * (1, 0.5, 0.5)))
    places = places_of(grid)
    beyond_mm = [_distances(places, np.array(a), np.array(b)) - radius for a, b, radius in airways]
    lumen = np.min(beyond_mm, axis=0) < 0
    wall = np.any([mm < 0.4 + 0.2 * each[2] for mm, each in zip(beyond_mm, airways, strict=True)], axis=0)
    hu = np.select([lumen, wall], [-1000.0, 0.0], lung_hu)
    hu += np.random.default_rng(0).normal(0, 60, hu.shape)
    blurred = ndimage.gaussian_filter(hu, 0.5 / grid.spacing_mm)
    return grid.with_voxels(blurred.astype(np.int16)), grid.with_voxels(lumen)


def places_of(grid):
    return grid.to_ras(np.moveaxis(np.indices(grid.shape), 0, -1))


def line(start, end, count=10):
    return np.linspace(start, end, count)


def _distances(places, start, end):
    shares = ((places - start) @ (end - start) / ((end - start) ** 2).sum()).clip(0, 1)
    return np.linalg.norm(places - start - shares[..., None] * (end - start), axis=-1)
