"""Growth in waves of short steps, each judged by the classifier, and the pruning of those that led nowhere."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.airways.classical.directional_tubes import STEP_MM, steps_ahead
from airwayvessel.contract.progress import Progress, silent
from airwayvessel.imaging.volume import Volume

Judge = Callable[[np.ndarray], np.ndarray]
"""The evidence for an airway at each of some RAS points: positive for, negative against."""

_MOST_EVIDENCE, _LEAST_EVIDENCE = 1.0, -1.5
_MOST_CREDIT = 1.0
"""What a path may spend on doubtful steps, however good it was before. This is what stops a leak locally."""
_FIRST_CREDIT = 0.6
_BARRIER_HU = 150.0
"""A wall of this height across a step costs as much as the best evidence earns."""
_BRANCH_COST = 0.5
"""What a side branch must earn, so that one lucky step makes no twig."""
_OWN_MM = 1.8
"""A step that ends this near an accepted one has found the same airway."""
_TRIED_MM = 0.7
_MOST_WAVES = 100
_MOST_STEPS = 60_000


@dataclass(frozen=True, eq=False)
class Paths:
    """Steps that form trees. Parents come first, and a step from a seed has the parent -1."""

    points_ras: np.ndarray
    """By step: its start, middle and end."""
    parents: np.ndarray
    evidence: np.ndarray


def grow_paths(
    ct: Volume,
    seeds_ras: np.ndarray,
    directions_ras: np.ndarray,
    is_open: Callable[[np.ndarray], np.ndarray],
    judge: Judge,
    progress: Progress = silent,
) -> Paths:
    """Every step that was taken from the seeds, through places that `is_open` allows."""
    paths = Paths(np.empty((0, 3, 3)), np.empty(0, int), np.empty(0))
    front_ras, rows, credits = seeds_ras, np.full(len(seeds_ras), -1), np.full(len(seeds_ras), _FIRST_CREDIT)
    tried_ras = np.empty((0, 3))
    for wave in range(_MOST_WAVES):
        if not len(front_ras) or len(tried_ras) > _MOST_STEPS:
            break
        progress("Following the small airways", 1 - 0.9**wave)
        steps = steps_ahead(ct, front_ras, directions_ras)
        costs = np.maximum(steps.barriers_hu, 0) / _BARRIER_HU
        new = np.flatnonzero(
            is_open(steps.ends_ras)
            & _is_clear(steps.ends_ras, paths.points_ras[paths.evidence > 0, 2], _OWN_MM)
            & _is_clear(steps.ends_ras, tried_ras, _TRIED_MM)
        )
        outlook = credits[steps.sources] - costs
        new = new[outlook[new] + _MOST_EVIDENCE > 0]
        new = new[best_apart(steps.ends_ras[new], (outlook + steps.connectedness)[new], _OWN_MM / 1.5)]
        tried_ras = np.vstack([tried_ras, steps.ends_ras[new]])

        evidence = judge(steps.ends_ras[new]).clip(_LEAST_EVIDENCE, _MOST_EVIDENCE) - costs[new]
        left = credits[steps.sources[new]] + evidence
        going = np.flatnonzero(left > 0)
        going = going[best_apart(steps.ends_ras[new[going]], left[going], _OWN_MM)]
        taken, sources = new[going], steps.sources[new[going]]
        points_ras = np.stack([front_ras[sources], steps.middles_ras[taken], steps.ends_ras[taken]], axis=1)
        parents, rows = rows[sources], len(paths.parents) + np.arange(len(taken))
        paths = Paths(
            np.vstack([paths.points_ras, points_ras]),
            np.concatenate([paths.parents, parents]),
            np.concatenate([paths.evidence, evidence[going]]),
        )
        front_ras, credits = points_ras[:, 2], np.minimum(left[going], _MOST_CREDIT)
        directions_ras = (points_ras[:, 2] - points_ras[:, 0]) / STEP_MM
    return paths


def worth_keeping(paths: Paths) -> np.ndarray:
    """Whether each step belongs to the subtree with the most evidence.

    A doubtful step stays if what lies beyond it makes up for it.
    """
    count = len(paths.parents)
    totals, best_child = paths.evidence.copy(), np.zeros(count)
    for step in range(count - 1, -1, -1):
        # All children but the best are side branches.
        totals[step] += min(best_child[step], _BRANCH_COST)
        if (parent := paths.parents[step]) >= 0:
            totals[parent] += max(totals[step] - _BRANCH_COST, 0)
            best_child[parent] = max(best_child[parent], totals[step])
    kept = np.zeros(count, bool)
    for step, parent in enumerate(paths.parents.tolist()):
        goes_on = parent >= 0 and 0 < totals[step] == best_child[parent]
        kept[step] = (parent < 0 or kept[parent]) and (goes_on or totals[step] > _BRANCH_COST)
    return kept


def best_apart(points: np.ndarray, merits: np.ndarray, distance_mm: float) -> np.ndarray:
    """The places in the list of the best points, no two of them within the distance."""
    near = KDTree(points).query_ball_point(points, distance_mm)
    is_free, chosen = np.ones(len(points), bool), []
    for point in np.argsort(-merits, kind="stable").tolist():
        if is_free[point]:
            chosen.append(point)
            is_free[near[point]] = False
    return np.array(chosen, int)


def _is_clear(points: np.ndarray, others: np.ndarray, distance_mm: float) -> np.ndarray:
    return np.asarray(np.isinf(KDTree(others).query(points, distance_upper_bound=distance_mm)[0]))
