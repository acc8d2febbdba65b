"""Stopping each leak where it starts."""

import numpy as np
from numba import njit

from airwayvessel.airways.learned.search import decode
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.forest import Skeleton
from airwayvessel.tubes.sections import rings, unit

_FACES = np.vstack([np.zeros((1, 3), int), np.eye(3, dtype=int), -np.eye(3, dtype=int)])
_MARK_REACH_MM = 2.0
_CERTAIN_MM = 1e6
_THIN_MM = 2.5
_RAY_MM = np.arange(8) * 0.5
_FAINTEST_WALL_HU, _HU_PER_ODDS = 40.0, 10.0


def odds_along_axis(skeleton: Skeleton, odds: Volume) -> np.ndarray:
    """For each row on the axis, the best log odds beside the middle of its step; 0 for the others."""
    axis = np.flatnonzero(skeleton.on_axis & (skeleton.parent >= 0))
    middles = (skeleton.indices[axis] + skeleton.indices[skeleton.parent[axis]]) // 2
    around = np.clip(middles[:, None] + _FACES, 0, np.subtract(odds.shape, 1))
    values = np.zeros(len(skeleton.parent))
    values[axis] = decode(odds.voxels[tuple(around.T)].max(axis=0))
    return values


def odds_of_wall(skeleton: Skeleton, grid: Volume, ct: Volume) -> np.ndarray:
    """For each row on a thin axis, log odds that a reader would see a wall around it. Infinite elsewhere.

    The network follows bronchi until they fade into the noise, beyond where anyone could check it.
    """
    rows = np.flatnonzero(skeleton.on_axis & (skeleton.parent >= 0) & (skeleton.depth_mm < _THIN_MM))
    ahead, middle, behind = (grid.to_ras(skeleton.indices[skeleton.ancestors(rows, n)]) for n in (0, 2, 4))
    profiles = rings(ct, (ahead + 2 * middle + behind) / 4, unit(ahead - behind), _RAY_MM, 12, 1.0).mean(
        axis=0
    )
    # The weaker quarter of the rays does not count: a wall is often open on one side.
    rises_hu = np.percentile(profiles[:, 1:].max(axis=1) - profiles[:, 0], 25, axis=1)
    odds = np.full(len(skeleton.parent), np.inf)
    odds[rows] = (rises_hu - _FAINTEST_WALL_HU) / _HU_PER_ODDS
    return odds


def worth_keeping(skeleton: Skeleton, grid: Volume, belief: np.ndarray, wanted_ras: np.ndarray) -> np.ndarray:
    """The rows of the first piece, and of any with a wanted point, that give the greatest total worth.

    Each millimetre of the axis is worth its chance of being airway, less its chance of not being. So a
    doubtful stretch stays if what lies beyond outweighs it, and goes with all beyond it if not.
    """
    axis = np.flatnonzero(skeleton.on_axis)
    worth = np.zeros(len(skeleton.parent))
    worth[axis] = np.tanh(belief[axis] / 2) * skeleton.step_mm[axis]
    piece, pieces = skeleton.piece, [0]
    for point_ras in wanted_ras:
        outside = np.linalg.norm(grid.to_ras(skeleton.indices[axis]) - point_ras, axis=1)
        outside -= skeleton.depth_mm[axis]
        if outside.min() < _MARK_REACH_MM:
            worth[axis[outside.argmin()]] = _CERTAIN_MM
            pieces.append(piece[axis[outside.argmin()]])
    return _best_subtrees(skeleton.parent, worth) & np.isin(piece, pieces)


@njit(cache=True, nogil=True)
def _best_subtrees(parent: np.ndarray, worth: np.ndarray) -> np.ndarray:
    totals = worth.copy()
    for row in range(len(parent) - 1, -1, -1):
        if parent[row] >= 0 and totals[row] > 0:
            totals[parent[row]] += totals[row]
    kept = parent < 0
    for row in range(len(parent)):
        if parent[row] >= 0:
            kept[row] = kept[parent[row]] and totals[row] >= 0
    return kept
