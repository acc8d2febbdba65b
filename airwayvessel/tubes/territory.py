"""Sharing out a grid's voxels among tubes."""

import numpy as np
from numba import njit

from airwayvessel.imaging.volume import Volume

_NODE_BITS = 20
_STEPS_PER_MM = 40
_FARTHEST_MM = 4.0


def territories(
    grid: Volume, points_ras: np.ndarray, parent: np.ndarray, radii_mm: np.ndarray, margins_mm: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The voxels within a margin of any tube: their indices, their nearest nodes, and how far out they lie.

    A node's tube runs to its parent. However thin it is, it holds the voxels that its axis passes through.
    """
    places = grid.to_index(points_ras)
    reach = (radii_mm + margins_mm).max() / grid.spacing_mm + 1
    first = np.maximum(places.min(axis=0) - reach, 0).astype(int)
    stop = np.minimum(places.max(axis=0) + reach + 1, grid.shape).astype(int)
    claims = np.zeros(np.maximum(stop - first, 0), np.int32)
    ends = np.where(parent < 0, np.arange(len(parent)), parent)
    # A branch narrows at once where it leaves a much wider parent.
    end_radii = np.minimum(radii_mm[ends], 1.2 * radii_mm)
    places_mm = (places - first) * grid.spacing_mm
    _claim(claims, grid.spacing_mm, places_mm, places_mm[ends], radii_mm, end_radii, margins_mm)
    flat = np.flatnonzero(claims)
    best = claims.ravel()[flat]
    indices = np.column_stack(np.unravel_index(flat, claims.shape)) + first
    return indices, best & (2**_NODE_BITS - 1), _FARTHEST_MM - (best >> _NODE_BITS) / _STEPS_PER_MM


@njit(cache=True, nogil=True, fastmath=True)
def _claim(
    claims: np.ndarray,
    spacing: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    radii: np.ndarray,
    end_radii: np.ndarray,
    margins: np.ndarray,
) -> None:
    """A claim is a depth with the node's number in its low bits, so that the greatest wins."""
    for node in range(len(radii)):
        z0, y0, x0 = starts[node, 0], starts[node, 1], starts[node, 2]
        dz, dy, dx = ends[node, 0] - z0, ends[node, 1] - y0, ends[node, 2] - x0
        squared = dz * dz + dy * dy + dx * dx + 1e-9
        reach = max(radii[node], end_radii[node]) + margins[node]
        first_k, stop_k = _span(z0, dz, reach, spacing[0], claims.shape[0])
        first_j, stop_j = _span(y0, dy, reach, spacing[1], claims.shape[1])
        first_i, stop_i = _span(x0, dx, reach, spacing[2], claims.shape[2])
        for k in range(first_k, stop_k):
            for j in range(first_j, stop_j):
                for i in range(first_i, stop_i):
                    z, y, x = k * spacing[0] - z0, j * spacing[1] - y0, i * spacing[2] - x0
                    t = min(max((z * dz + y * dy + x * dx) / squared, 0.0), 1.0)
                    z, y, x = z - t * dz, y - t * dy, x - t * dx
                    out = np.sqrt(z * z + y * y + x * x) - radii[node] - t * (end_radii[node] - radii[node])
                    if max(abs(z) / spacing[0], abs(y) / spacing[1], abs(x) / spacing[2]) < 0.55:
                        out = min(out, -0.1)
                    if out <= margins[node]:
                        depth = min(int((_FARTHEST_MM - out) * _STEPS_PER_MM), 2047)
                        claims[k, j, i] = max(claims[k, j, i], max(depth, 1) << _NODE_BITS | node)


@njit(cache=True, nogil=True)
def _span(start: float, along: float, reach: float, spacing: float, size: int) -> tuple[int, int]:
    low, high = start + min(along, 0.0) - reach, start + max(along, 0.0) + reach
    return max(int(low / spacing), 0), min(int(high / spacing) + 2, size)
