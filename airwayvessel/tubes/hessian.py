"""Gaussian derivatives and the eigenvalues of the Hessian.

Like every filter in this package, these take an array whose first three axes are space. Further axes
hold a stack of equal blocks, which keeps the inner loops long however small a block is.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from airwayvessel.imaging.volume import Box

EVERYWHERE: Box = (slice(None),) * 3

# The orders of derivative along each axis.
_HESSIAN = ((2, 0, 0), (0, 2, 0), (0, 0, 2), (1, 1, 0), (1, 0, 1), (0, 1, 1))
_GRADIENT = ((1, 0, 0), (0, 1, 0), (0, 0, 1))

# cos(2/3 arccos s) on [0, 1], the root of the characteristic cubic. A polynomial vectorises; arccos does not.
_NODES = (1 + np.cos(np.linspace(0, np.pi, 32))) / 2
_ROOT_POLYNOMIAL = tuple(np.polyfit(_NODES, np.cos(2 / 3 * np.arccos(_NODES)), 6).astype(np.float32))


@dataclass(frozen=True, eq=False)
class Curvature:
    """An image's local shape at one scale. Derivatives are multiplied by the scale, so scales compare."""

    scale_mm: float
    eigenvalues: np.ndarray
    """Three arrays, in rising order. Two are negative in a bright tube and positive in a dark one."""
    slope: np.ndarray
    """The gradient's magnitude."""


def curvature(voxels: np.ndarray, spacing_mm: ArrayLike, scale_mm: float, box: Box = EVERYWHERE) -> Curvature:
    """The shape within `box`. The cost per voxel grows with the array's side: pass blocks, not scans."""
    z, y, x = (
        [gaussian_matrix(size, scale_mm / float(spacing), order)[side] for order in range(3)]
        for size, spacing, side in zip(voxels.shape[:3], np.broadcast_to(spacing_mm, 3), box, strict=True)
    )
    voxels = voxels.astype(np.float32, copy=False)
    along_z = [_along(voxels, 0, matrix) for matrix in z]
    along_zy = {(i, j): _along(along_z[i], 1, y[j]) for i in range(3) for j in range(3 - i)}
    *hessian, dz, dy, dx = (_along(along_zy[i, j], 2, x[k]) for i, j, k in _HESSIAN + _GRADIENT)
    eigenvalues = np.empty((3, dz.size), np.float32)
    _solve_eigenvalues(*(entry.ravel() for entry in hessian), *eigenvalues)
    return Curvature(scale_mm, eigenvalues.reshape(3, *dz.shape), np.sqrt(dz * dz + dy * dy + dx * dx))


@lru_cache(maxsize=256)
def gaussian_matrix(size: int, sigma: float, order: int = 0) -> np.ndarray:
    """Smooths an axis by `sigma` samples and takes the derivative of `order`, times sigma to that power.

    The kernels are exact on parabolas even where sigma is under a sample. The axis's ends are repeated.
    """
    reach = int(3.5 * sigma) + 1
    offsets = np.arange(-reach, reach + 1)
    kernel = np.exp(-0.5 * (offsets / max(sigma, 0.25)) ** 2)
    kernel /= kernel.sum()
    variance = kernel @ offsets**2
    if order == 1:
        kernel = kernel * offsets * sigma / variance
    elif order == 2:
        kernel = kernel * (offsets**2 - variance)
        kernel *= 2 * sigma**2 / (kernel @ offsets**2)
    matrix = np.zeros((size, size), np.float32)
    rows = np.arange(size)[:, None]
    np.add.at(matrix, (rows, np.clip(rows + offsets, 0, size - 1)), kernel)
    return matrix


def _along(voxels: np.ndarray, axis: int, matrix: np.ndarray) -> np.ndarray:
    before, size, after = voxels.shape[:axis], voxels.shape[axis], voxels.shape[axis + 1 :]
    if not after:
        return np.asarray(voxels @ matrix.T)
    return np.asarray(matrix @ voxels.reshape(*before, size, -1)).reshape(*before, len(matrix), *after)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve_eigenvalues(
    zz: np.ndarray,
    yy: np.ndarray,
    xx: np.ndarray,
    zy: np.ndarray,
    zx: np.ndarray,
    yx: np.ndarray,
    low: np.ndarray,
    middle: np.ndarray,
    high: np.ndarray,
) -> None:
    """The trigonometric solution for symmetric 3 by 3 matrices."""
    zero, half, one, two, three = np.float32(0), np.float32(0.5), np.float32(1), np.float32(2), np.float32(3)
    for n in range(len(zz)):
        mean = (zz[n] + yy[n] + xx[n]) / three
        a, b, c, d, e, f = zz[n] - mean, yy[n] - mean, xx[n] - mean, zy[n], zx[n], yx[n]
        spread = np.sqrt((half * (a * a + b * b + c * c) + d * d + e * e + f * f) / three + np.float32(1e-20))
        determinant = a * (b * c - f * f) - d * (d * c - f * e) + e * (d * f - b * e)
        s = np.sqrt(min(max(half + half * half * determinant / (spread * spread * spread), zero), one))
        k = _ROOT_POLYNOMIAL
        cosine = (((((k[0] * s + k[1]) * s + k[2]) * s + k[3]) * s + k[4]) * s + k[5]) * s + k[6]
        gap = np.sqrt(three * max(one - cosine * cosine, zero))
        high[n] = mean + two * spread * cosine
        middle[n] = mean + spread * (gap - cosine)
        low[n] = mean - spread * (gap + cosine)
