"""The voxels near planes across tubes. They are read as they are, since interpolation would add blur."""

from typing import NamedTuple

import numpy as np
from numba import njit

from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.planes import Planes


class Slabs(NamedTuple):
    starts: np.ndarray
    """Each plane's first row, and one more for the end."""
    rows: np.ndarray
    """For each voxel: its radius, the cosine and sine of its angle, and its value."""
    places: np.ndarray
    """In the flattened volume."""


def gather(
    image: Volume, planes: Planes, least_mm: np.ndarray, most_mm: np.ndarray, half_depth_mm: float = 1.0
) -> Slabs:
    """Those between two radii."""
    centres, per_mm = planes.in_indices(image)
    to_plane = planes.axes @ image.index_to_ras[:3, :3]
    # On coarse slices, a slab must be deep enough to hold one.
    depths = np.maximum(half_depth_mm, 0.5 * np.abs(to_plane[:, 2]).max(axis=1, initial=0))
    reach = most_mm[:, None] * np.hypot(per_mm[:, 0], per_mm[:, 1]) + depths[:, None] * np.abs(per_mm[:, 2])
    first = np.clip(np.ceil(centres - reach), 0, image.shape).astype(np.int64)
    stop = np.clip(np.floor(centres + reach) + 1, 0, image.shape).astype(np.int64)
    room = (stop - first).prod(axis=1).sum()  # the pages that stay untouched cost nothing
    slabs = Slabs(
        np.zeros(len(planes) + 1, np.int64), np.empty((room, 4), np.float32), np.empty(room, np.int64)
    )
    bounds = np.column_stack([least_mm, most_mm, depths])
    _collect(np.ascontiguousarray(image.voxels), centres, to_plane, first, stop, bounds, *slabs)
    return Slabs(slabs.starts, slabs.rows[: slabs.starts[-1]], slabs.places[: slabs.starts[-1]])


@njit(cache=True, nogil=True, fastmath=True)
def _collect(
    voxels: np.ndarray,
    centres: np.ndarray,
    to_plane: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
    bounds: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    places: np.ndarray,
) -> None:
    row = 0
    for n in range(len(centres)):
        m = to_plane[n]
        for k in range(first[n, 0], stop[n, 0]):
            for j in range(first[n, 1], stop[n, 1]):
                for i in range(first[n, 2], stop[n, 2]):
                    dk, dj, di = k - centres[n, 0], j - centres[n, 1], i - centres[n, 2]
                    if abs(m[2, 0] * dk + m[2, 1] * dj + m[2, 2] * di) > bounds[n, 2]:
                        continue
                    x = m[0, 0] * dk + m[0, 1] * dj + m[0, 2] * di + 1e-6
                    y = m[1, 0] * dk + m[1, 1] * dj + m[1, 2] * di
                    r = np.sqrt(x * x + y * y)
                    if bounds[n, 0] <= r <= bounds[n, 1]:
                        rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3] = (
                            r,
                            x / r,
                            y / r,
                            voxels[k, j, i],
                        )
                        places[row] = (k * voxels.shape[1] + j) * voxels.shape[2] + i
                        row += 1
        starts[n + 1] = row
