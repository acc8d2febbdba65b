"""Tubes and shapes as the share of each voxel that they fill."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from airwayvessel.imaging.resample import resample_block
from airwayvessel.imaging.volume import Volume
from airwayvessel.phantoms.trees import TubeTree

SHAPE_GRID_MM = 2.5


@dataclass(frozen=True, eq=False)
class Canvas:
    """A grid over the anatomy, in the anatomy's own millimetres."""

    shape: tuple[int, ...]
    spacing: np.ndarray
    first: np.ndarray
    """The position of voxel 0, 0, 0."""

    def tubes(self, *trees: TubeTree) -> np.ndarray:
        """A tube with a radius of zero at either end is left out."""
        filled = np.zeros(self.shape, np.float32)
        for tree in trees:
            _paint_tubes(filled, self.spacing, tree.points - self.first, tree.parents, tree.radii)
        return filled

    def solid(self, shape: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """Shapes are smooth, so they are evaluated on a coarse grid."""
        extent = np.multiply(self.shape, self.spacing) + 2 * SHAPE_GRID_MM
        axes = [
            start + np.arange(0, size, SHAPE_GRID_MM) for start, size in zip(self.first, extent, strict=True)
        ]
        coarse = Volume.upright(shape(*np.meshgrid(*axes, indexing="ij")), SHAPE_GRID_MM)
        depth = resample_block(coarse, 0, self.shape, self.spacing).voxels
        depth /= self.spacing.max()
        depth += 0.5
        return np.clip(depth, 0, 1, out=depth)


@njit(cache=True, fastmath=True)
def _paint_tubes(
    filled: np.ndarray, spacing: np.ndarray, points: np.ndarray, parents: np.ndarray, radii: np.ndarray
) -> None:
    edge = spacing.max()
    for node in range(len(points)):
        start, along = points[parents[node]], points[node] - points[parents[node]]
        # A branch narrows at once where it leaves a much wider parent.
        end_radius = radii[node]
        start_radius = min(radii[parents[node]], 1.3 * end_radius)
        if start_radius <= 0:
            continue
        reach = max(start_radius, end_radius) + edge
        low = np.maximum((np.minimum(start, points[node]) - reach) / spacing, 0).astype(np.int64)
        high = ((np.maximum(start, points[node]) + reach) / spacing).astype(np.int64) + 1
        squared_length = (along**2).sum() + 1e-9
        for k in range(low[0], min(high[0], filled.shape[0])):
            for j in range(low[1], min(high[1], filled.shape[1])):
                for i in range(low[2], min(high[2], filled.shape[2])):
                    z, y, x = k * spacing[0] - start[0], j * spacing[1] - start[1], i * spacing[2] - start[2]
                    t = min(max((z * along[0] + y * along[1] + x * along[2]) / squared_length, 0.0), 1.0)
                    off = np.sqrt((z - t * along[0]) ** 2 + (y - t * along[1]) ** 2 + (x - t * along[2]) ** 2)
                    radius = start_radius + t * (end_radius - start_radius)
                    # A tube thinner than a voxel is drawn wider and fainter, with the same mass.
                    drawn = np.sqrt(max(radius**2 - edge**2 / 12, edge**2 / 4))
                    strength = radius**2 / (drawn**2 + edge**2 / 12)
                    share = strength * min((drawn - off) / edge + 0.5, 1.0)
                    filled[k, j, i] = max(filled[k, j, i], share)
