"""Coarser and smoother copies of a volume, and morphology in millimetres on them."""

import numpy as np
from numba import njit

from airwayvessel.imaging.volume import Volume


def coarsen(volume: Volume, spacing_mm: float, *, brightest: bool = False) -> Volume:
    """The mean, or the highest value, of int16 blocks of whole voxels that are about `spacing_mm` wide."""
    factors = np.clip(np.floor(spacing_mm / volume.spacing_mm + 0.5), 1, volume.shape).astype(np.int64)
    pooled = np.empty(tuple(volume.shape // factors), np.int16)
    _pool(np.ascontiguousarray(volume.voxels, np.int16), *factors, brightest, pooled)
    return volume.regridded(pooled, (factors - 1) / 2, factors)


@njit(cache=True, nogil=True, fastmath=True)
def _pool(voxels: np.ndarray, deep: int, high: int, wide: int, brightest: bool, pooled: np.ndarray) -> None:
    columns = np.empty(voxels.shape[2], np.int32)
    weight = np.float32(1 / (deep * high * wide))
    for z in range(pooled.shape[0]):
        for y in range(pooled.shape[1]):
            for x in range(len(columns)):
                columns[x] = -32768 if brightest else 0
            for k in range(deep * high):
                row = voxels[z * deep + k // high, y * high + k % high]
                if brightest:
                    for x in range(len(columns)):
                        columns[x] = max(columns[x], row[x])
                else:
                    for x in range(len(columns)):
                        columns[x] += row[x]
            out = pooled[z, y]
            if wide == 2:  # The usual case, which vectorises only with a constant stride.
                for x in range(len(out)):
                    one, other = columns[2 * x], columns[2 * x + 1]
                    out[x] = np.float32(max(one, other)) if brightest else np.float32(one + other) * weight
                continue
            for x in range(len(out)):
                total, peak = 0, -32768
                for k in range(x * wide, (x + 1) * wide):
                    total, peak = total + columns[k], max(peak, columns[k])
                out[x] = np.float32(peak) if brightest else np.float32(total) * weight


def dilate(mask: np.ndarray, radius_mm: float, spacing_mm: np.ndarray) -> np.ndarray:
    """Dilation by a ball, from squared distances that are followed only as far as the radius."""
    edge = 100  # The squared radius, in units that let any sum of two distances fit a byte.
    squared = (~mask).view(np.uint8) * np.uint8(edge + 1)
    for axis, step_mm in enumerate(spacing_mm):
        source = np.moveaxis(squared.copy(), axis, 0)
        target = np.moveaxis(squared, axis, 0)
        for shift in range(1, int(radius_mm / step_mm) + 1):
            farther = source + np.uint8(edge * (shift * step_mm / radius_mm) ** 2)
            np.minimum(target[shift:], farther[:-shift], out=target[shift:])
            np.minimum(target[:-shift], farther[shift:], out=target[:-shift])
    return squared <= edge


def erode(mask: np.ndarray, radius_mm: float, spacing_mm: np.ndarray) -> np.ndarray:
    """Erosion by a ball. The array's edge does not erode."""
    return ~dilate(~mask, radius_mm, spacing_mm)


def close(mask: np.ndarray, radius_mm: float, spacing_mm: np.ndarray) -> np.ndarray:
    return erode(dilate(mask, radius_mm, spacing_mm), radius_mm, spacing_mm)


def with_neighbours(mask: np.ndarray) -> np.ndarray:
    """The mask and the voxels that share a face with it."""
    return dilate(mask, 1.0, np.ones(mask.ndim))


def nearest_on(mask: Volume, grid: Volume) -> np.ndarray:
    """The voxels of `grid` that hold the centre of a voxel of a finer, sparse mask."""
    flat = np.flatnonzero(mask.voxels)
    points = mask.to_ras(np.column_stack(np.unravel_index(flat, mask.shape)))
    indices = np.rint(grid.to_index(points[grid.contains(points)])).astype(np.intp)
    marked = np.zeros(grid.shape, bool)
    marked[tuple(indices.T)] = True
    return marked


def blurred(voxels: np.ndarray) -> np.ndarray:
    """Smoothed by the binomial kernel 1 2 1 along each axis: a Gaussian of 0.7 voxels."""
    result = np.empty(voxels.shape, np.float32)
    _blur(np.ascontiguousarray(voxels, np.float32), result)
    return result


@njit(cache=True, nogil=True, fastmath=True)
def _blur(voxels: np.ndarray, result: np.ndarray) -> None:
    slices, rows, columns = voxels.shape
    plane, line = np.empty((rows, columns), np.float32), np.empty(columns + 2, np.float32)
    for k in range(slices):
        below, above = voxels[max(k - 1, 0)], voxels[min(k + 1, slices - 1)]
        for j in range(rows):
            for i in range(columns):
                plane[j, i] = below[j, i] + voxels[k, j, i] + voxels[k, j, i] + above[j, i]
        for j in range(rows):
            before, after = plane[max(j - 1, 0)], plane[min(j + 1, rows - 1)]
            for i in range(columns):
                line[i + 1] = before[i] + plane[j, i] + plane[j, i] + after[i]
            line[0], line[columns + 1] = line[1], line[columns]
            for i in range(columns):
                result[k, j, i] = (line[i] + line[i + 1] + line[i + 1] + line[i + 2]) * np.float32(1 / 64)
