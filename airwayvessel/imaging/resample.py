"""Reading a volume between its voxels."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from airwayvessel.imaging.volume import Volume


def interpolate(volume: Volume, points_ras: ArrayLike) -> np.ndarray:
    """Trilinear values at points of any shape (..., 3). Outside the volume, its edge is repeated."""
    indices = volume.to_index(points_ras)
    flat = np.ascontiguousarray(indices.reshape(-1, 3))
    return _trilinear(np.ascontiguousarray(volume.voxels), flat).reshape(indices.shape[:-1])


@njit(cache=True, nogil=True, fastmath=True)
def _trilinear(voxels: np.ndarray, indices: np.ndarray) -> np.ndarray:
    values = np.empty(len(indices), np.float32)
    for n in range(len(indices)):
        values[n] = value_at(voxels, indices[n, 0], indices[n, 1], indices[n, 2])
    return values


@njit(inline="always", fastmath=True)
def value_at(voxels: np.ndarray, z: float, y: float, x: float) -> float:
    """The trilinear value at a continuous index, for compiled loops."""
    last_z, last_y, last_x = voxels.shape[0] - 1, voxels.shape[1] - 1, voxels.shape[2] - 1
    z, y, x = min(max(z, 0.0), last_z), min(max(y, 0.0), last_y), min(max(x, 0.0), last_x)
    z0, y0, x0 = int(z), int(y), int(x)
    z1, y1, x1 = min(z0 + 1, last_z), min(y0 + 1, last_y), min(x0 + 1, last_x)
    z, y, x = z - z0, y - y0, x - x0
    low = (voxels[z0, y0, x0] * (1 - x) + voxels[z0, y0, x1] * x) * (1 - y)
    low += (voxels[z0, y1, x0] * (1 - x) + voxels[z0, y1, x1] * x) * y
    high = (voxels[z1, y0, x0] * (1 - x) + voxels[z1, y0, x1] * x) * (1 - y)
    high += (voxels[z1, y1, x0] * (1 - x) + voxels[z1, y1, x1] * x) * y
    return low * (1 - z) + high * z


def cubic_weights(positions: np.ndarray, size: int) -> tuple[slice, np.ndarray]:
    """The span of an axis, and the matrix over it, that read it at evenly spaced `positions`.

    The kernel is Catmull-Rom's, which keeps thin walls sharper than a linear one. It widens where
    the positions are sparser than the voxels, so that fine scans do not alias their noise.
    """
    width = max(1.0, float(positions[1] - positions[0])) if len(positions) > 1 else 1.0
    positions = np.clip(positions, 0, size - 1)
    span = slice(max(int(positions[0] - 2 * width), 0), min(int(positions[-1] + 2 * width) + 1, size))
    t = np.abs(positions[:, None] - np.arange(span.start, span.stop)) / width
    weights = np.where(t < 1, (1.5 * t - 2.5) * t * t + 1, ((2.5 - 0.5 * t) * t - 4) * t + 2) * (t < 2)
    return span, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def along_each_axis(voxels: np.ndarray, matrices: list[np.ndarray]) -> np.ndarray:
    """Multiply each of the three axes by its matrix: a separable filter or change of grid."""
    planes = matrices[1] @ (voxels.astype(np.float32, copy=False) @ matrices[2].T)
    return np.tensordot(matrices[0], planes, 1)


def resample_block(volume: Volume, first_index: ArrayLike, shape: ArrayLike, spacing_mm: ArrayLike) -> Volume:
    """A float32 block with the volume's axes and another spacing, from a continuous index on."""
    step = np.asarray(spacing_mm) / volume.spacing_mm
    axes = zip(np.broadcast_to(first_index, 3), np.broadcast_to(shape, 3), step, volume.shape, strict=True)
    spans, matrices = zip(
        *(cubic_weights(a + np.arange(n) * by, size) for a, n, by, size in axes), strict=True
    )
    return volume.regridded(along_each_axis(volume.voxels[spans], list(matrices)), first_index, step)


def nearest(mask: Volume, grid: Volume) -> np.ndarray:
    """A mask's nearest voxels on another grid with the same axes."""
    first, step = mask.to_index(grid.to_ras(np.zeros(3))), grid.spacing_mm / mask.spacing_mm
    voxels = mask.voxels
    for axis in range(3):
        places = np.rint(first[axis] + step[axis] * np.arange(grid.shape[axis])).astype(int)
        voxels = voxels.take(places, axis, mode="clip")
    return voxels
