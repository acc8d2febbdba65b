"""The voxels that lines and cells of another grid take up."""

import itertools

import numpy as np

from airwayvessel.imaging.volume import Volume


def voxels_along(grid: Volume, starts_ras: np.ndarray, ends_ras: np.ndarray) -> np.ndarray:
    """Indices of straight lines whose voxels share faces, so that a surface built on them has no breaks."""
    starts, ends = grid.to_index(starts_ras), grid.to_index(ends_ras)
    steps = np.abs(ends - starts).max(axis=1, initial=0).astype(int) + 1
    line = np.repeat(np.arange(len(steps)), steps)
    done = np.arange(len(line)) - (np.cumsum(steps) - steps)[line]
    before, after = (
        np.rint(starts[line] + (ends - starts)[line] * (share / steps[line])[:, None])
        for share in (done, done + 1)
    )
    stairs = [np.hstack([after[:, :moved], before[:, moved:]]) for moved in range(4)]
    return _within(grid, np.concatenate(stairs))


def widened(grid: Volume, indices: np.ndarray, radius_mm: float) -> np.ndarray:
    """Indices, with repeats, of the voxels within a radius of some."""
    reach = (radius_mm / grid.spacing_mm).astype(int)
    offsets = np.indices(2 * reach + 1).reshape(3, -1).T - reach
    ball = offsets[np.linalg.norm(offsets * grid.spacing_mm, axis=1) <= radius_mm]
    return _within(grid, (indices[:, None] + ball).reshape(-1, 3))


def voxels_in_cells(grid: Volume, cells: np.ndarray, cell_grid: Volume) -> np.ndarray:
    """Indices of the voxels whose centres lie in some cells of another grid with the same axes."""
    step = cell_grid.spacing_mm / grid.spacing_mm
    origin = grid.to_index(cell_grid.to_ras(np.zeros(3)))
    first, stop = (np.ceil(origin + (cells + side) * step).astype(np.int32) for side in (-0.5, 0.5))
    counts = stop - first
    offsets = itertools.product(*map(range, counts.max(axis=0, initial=1)))
    return _within(
        grid, np.concatenate([first[(counts > offset).all(axis=1)] + offset for offset in offsets])
    )


def _within(grid: Volume, indices: np.ndarray) -> np.ndarray:
    return indices[((indices >= 0) & (indices < grid.shape)).all(axis=1)].astype(np.intp)
