"""Arteries and veins alternate through the lung (Payer and others, 2016).

So two neighbours that are only distantly related are more likely of opposite kinds. No minimum cut can
express that. Whole subtrees are flipped instead, for as long as that lowers the cost.
"""

import numpy as np
from numba import njit
from scipy.spatial import Delaunay

from airwayvessel.tubes.forest import accumulate_down, accumulate_up, common_ancestors, roots
from airwayvessel.vessels.assembly import Assembly

_SAMPLE_MM = 4.5
_FARTHEST_MM = 22.0
_REGIONS_TRIED = 120
_REGION_MM = (35.0, 140.0)


def strangers(tree: Assembly, chosen: np.ndarray) -> np.ndarray:
    """Pairs of chosen rows that are neighbours in space, and far apart along the tree."""
    stretch = accumulate_down(tree.parent, tree.step_mm) // _SAMPLE_MM
    rows = np.flatnonzero(chosen & (stretch != stretch[tree.parent]))
    pairs = neighbours(tree.particles.points_ras, rows)
    apart = np.linalg.norm(np.diff(tree.particles.points_ras[pairs], axis=1)[:, 0], axis=1)
    return pairs[(apart < _FARTHEST_MM) & (tree.remoteness_mm(pairs) > 30 + 3 * apart)]


def neighbours(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The pairs of these rows whose Voronoi cells touch."""
    if len(rows) < 5:
        return np.empty((0, 2), int)
    starts, others = Delaunay(points[rows], qhull_options="QJ").vertex_neighbor_vertices
    pairs = np.column_stack([np.repeat(rows, np.diff(starts)), rows[others]])
    return pairs[pairs[:, 0] < pairs[:, 1]]


class Flipper:
    """Lowers the cost of signs, 1 or -1. The cost is that of `cut`, but a weight may be negative."""

    def __init__(self, tree: Assembly, pairs: np.ndarray, weights: np.ndarray) -> None:
        self._pairs, self._weights = pairs, weights
        self._terms = tree.parent, pairs, common_ancestors(tree.parent, pairs), weights
        self._points = tree.particles.points_ras
        sizes = accumulate_up(tree.parent, np.ones(len(tree.parent)))
        unit = roots(np.where(sizes[tree.parent] < len(sizes) / 15, tree.parent, -1))
        sums = np.column_stack([np.bincount(unit, axis) for axis in self._points.T])
        self._unit_centres = sums[unit] / np.bincount(unit)[unit, None]

    def best(self, starts: list[np.ndarray], preference: np.ndarray) -> np.ndarray:
        """A lobe can be consistent and yet the wrong way round, so whole regions are tried reversed too."""

        def settled(signs: np.ndarray) -> tuple[float, np.ndarray]:
            _descend(signs, preference, *self._terms)
            differ = signs[self._pairs[:, 0]] != signs[self._pairs[:, 1]]
            return round(float(self._weights[differ].sum() - (preference * signs).sum() / 2), 3), signs

        best = min((settled(start.copy()) for start in starts), key=lambda pair: pair[0])
        rng = np.random.default_rng(0)
        for centre in self._points[rng.integers(len(self._points), size=_REGIONS_TRIED)]:
            inside = np.square(self._unit_centres - centre).sum(axis=1) < rng.uniform(*_REGION_MM) ** 2
            best = min(best, settled(np.where(inside, -best[1], best[1])), key=lambda pair: pair[0])
        return best[1]

    def rises(self, signs: np.ndarray, preference: np.ndarray) -> np.ndarray:
        """For each row, what flipping it and all beyond it would add to the cost."""
        return _rises(signs, preference, *self._terms)


@njit(cache=True, nogil=True)
def _rises(
    signs: np.ndarray,
    preference: np.ndarray,
    parent: np.ndarray,
    pairs: np.ndarray,
    forks: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """A pair changes when just one of its ends is flipped: below its fork. The spare last row is row -1."""
    rise = np.zeros(len(signs) + 1)
    for n in range(len(pairs)):
        change = weights[n] * signs[pairs[n, 0]] * signs[pairs[n, 1]]
        rise[pairs[n, 0]] += change
        rise[pairs[n, 1]] += change
        rise[forks[n]] -= 2 * change
    for row in range(len(signs) - 1, -1, -1):
        rise[row] += preference[row] * signs[row]
        rise[parent[row]] += rise[row]
    return rise[:-1]


@njit(cache=True, nogil=True)
def _descend(
    signs: np.ndarray,
    preference: np.ndarray,
    parent: np.ndarray,
    pairs: np.ndarray,
    forks: np.ndarray,
    weights: np.ndarray,
) -> None:
    while True:
        rise = _rises(signs, preference, parent, pairs, forks, weights)
        best = rise.argmin()
        if rise[best] > -1e-2:
            return
        flipped = np.zeros(len(signs) + 1, np.bool_)
        for row in range(best, len(signs)):
            flipped[row] = row == best or flipped[parent[row]]
            signs[row] *= -1 if flipped[row] else 1
