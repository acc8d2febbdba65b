"""Grey-scale morphology with balls whose radii are in millimetres."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from airwayvessel.tubes.connectedness import fuzzy_connectedness, neighbours


def dilate(voxels: np.ndarray, spacing_mm: ArrayLike, radius_mm: float) -> np.ndarray:
    return _spread(voxels, spacing_mm, radius_mm, np.maximum)


def close(voxels: np.ndarray, spacing_mm: ArrayLike, radius_mm: float) -> np.ndarray:
    """Fill every dark structure that the ball does not fit into."""
    return _spread(dilate(voxels, spacing_mm, radius_mm), spacing_mm, radius_mm, np.minimum)


def black_top_hat(voxels: np.ndarray, spacing_mm: ArrayLike, radii_mm: Sequence[float]) -> np.ndarray:
    """How far closing raises each voxel, averaged over the radii: the narrower a dark structure, the more."""
    total = np.zeros(voxels.shape, np.float32)
    for radius_mm in radii_mm:
        total += close(voxels, spacing_mm, radius_mm) - voxels
    return total / len(radii_mm)


def reconstruct(marker: np.ndarray, floor: np.ndarray, axes: Sequence[int] = (0, 1, 2)) -> np.ndarray:
    """Grey-scale reconstruction by erosion, of signed values.

    The marker drains along `axes` like water over the floor, and stays only in closed pits.
    """
    links = {axis: -np.maximum(*neighbours(floor, axis)) for axis in axes}
    return -fuzzy_connectedness(-np.maximum(marker, floor), links)


def _spread(voxels: np.ndarray, spacing_mm: ArrayLike, radius_mm: float, pick: np.ufunc) -> np.ndarray:
    """Steps of a cross and of a cube, two to one, add up to a polyhedron that is close to a ball."""
    reach = np.rint(radius_mm / np.broadcast_to(spacing_mm, 3))
    for step in range(int(reach.max())):
        source, voxels = voxels, voxels.copy()
        for axis in np.flatnonzero(reach > step).tolist():
            if step % 3 == 1:
                source = voxels.copy()
            (lower, upper), (from_lower, from_upper) = neighbours(voxels, axis), neighbours(source, axis)
            pick(lower, from_upper, out=lower)
            pick(upper, from_lower, out=upper)
    return voxels
