"""A mask's voxels as a forest of paths that keep to the middle of its tubes.

Every voxel has one path to its root, so there are no cycles even where the mask has loops. The skeleton is
chosen from those paths as in TEASAR (Sato and others, 2000): the farthest voxel first, then the farthest
that no chosen path passes near.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from airwayvessel.imaging.volume import Volume, bounding_box
from airwayvessel.tubes.paths import cheapest_paths, number_voxels

# A bump that stays this near a chosen path belongs to that tube's surface: a spur, not a branch.
SPUR_RADII = 1.6
SPUR_MM = 1.5
# A tube ends where its depth falls faster than this along it. Beyond, a path only runs out to a corner.
END_SLOPE = 0.5


@dataclass(frozen=True, eq=False)
class Skeleton:
    """One row for each voxel of the mask. Parents come before their children."""

    indices: np.ndarray
    parent: np.ndarray
    """The next row toward the root, or -1."""
    depth_mm: np.ndarray
    """The distance to the nearest voxel outside the mask."""
    step_mm: np.ndarray
    """The distance to the parent."""
    on_axis: np.ndarray


def skeletonise(mask: Volume, root_ras: np.ndarray | None = None) -> Skeleton:
    """Each connected piece of a mask with some voxels is rooted nearest to `root_ras`, or else at its top."""
    box = bounding_box(mask.voxels)
    corner = np.array([side.start for side in box]) - 1
    spacing = mask.spacing_mm
    indices, rows = number_voxels(mask.voxels[box])
    depth = _depths(indices, rows, spacing)
    if root_ras is None:
        remoteness = -indices[:, 0].astype(float)
    else:
        remoteness = np.linalg.norm((indices + corner - mask.to_index(root_ras)) * spacing, axis=1)

    parent = np.full(len(indices), -1)
    pieces = []
    cost = 1 / depth**3
    totals = np.full(len(indices), np.inf)
    for start in np.argsort(remoteness, kind="stable").tolist():
        if totals[start] == np.inf:
            root = _middle_near(start, indices, rows, depth, spacing)
            pieces.append(cheapest_paths(indices, rows, cost, spacing, np.array([root]), parent, totals))

    order = np.concatenate(pieces)
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    rows[tuple(indices.T)] = place + 1
    indices, depth = indices[order], depth[order]
    parent = np.where(parent[order] < 0, -1, place[parent[order]])
    step = np.linalg.norm((indices - indices[parent]) * spacing, axis=1) * (parent >= 0)
    farthest_first = np.argsort(-accumulate_down(parent, step), kind="stable")
    on_axis = _choose_paths(farthest_first, indices, rows, parent, depth, step, spacing)
    return Skeleton(indices + corner, parent, depth, step, on_axis)


@njit(cache=True)
def accumulate_down(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the sum of `values` from its root to it."""
    totals = values.copy()
    for row in range(len(parent)):
        if parent[row] >= 0:
            totals[row] += totals[parent[row]]
    return totals


@njit(cache=True)
def _depths(indices: np.ndarray, rows: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """An exact distance transform, one axis at a time, that visits only the mask."""
    flat = rows.ravel()
    strides = (rows.shape[1] * rows.shape[2], rows.shape[2], 1)
    squared = np.full(len(indices), np.inf)
    for axis in range(3):
        previous = squared.copy()
        for row in range(len(indices)):
            here = indices[row, 0] * strides[0] + indices[row, 1] * strides[1] + indices[row, 2]
            for sign in (-1, 1):
                steps = 1
                while (steps * spacing[axis]) ** 2 < squared[row]:
                    other = flat[here + sign * steps * strides[axis]] - 1
                    beyond = previous[other] if other >= 0 else 0.0
                    squared[row] = min(squared[row], beyond + (steps * spacing[axis]) ** 2)
                    if other < 0:
                        break
                    steps += 1
    return np.sqrt(squared)


@njit(cache=True)
def _middle_near(
    row: int, indices: np.ndarray, rows: np.ndarray, depth: np.ndarray, spacing: np.ndarray
) -> int:
    """Climb from a voxel to the middle of its tube, without wandering along it."""
    start, best = row, depth[row]
    while True:
        here = row
        for k in range(indices[here, 0] - 1, indices[here, 0] + 2):
            for j in range(indices[here, 1] - 1, indices[here, 1] + 2):
                for i in range(indices[here, 2] - 1, indices[here, 2] + 2):
                    other = rows[k, j, i] - 1
                    if other < 0:
                        continue
                    squared = 0.0
                    for axis in range(3):
                        squared += ((indices[other, axis] - indices[start, axis]) * spacing[axis]) ** 2
                    merit = depth[other] - END_SLOPE / 2 * np.sqrt(squared)
                    if merit > best:
                        row, best = other, merit
        if row == here:
            return row


@njit(cache=True)
def _choose_paths(
    farthest_first: np.ndarray,
    indices: np.ndarray,
    rows: np.ndarray,
    parent: np.ndarray,
    depth: np.ndarray,
    step: np.ndarray,
    spacing: np.ndarray,
) -> np.ndarray:
    on_axis = parent < 0
    covered = np.zeros(len(parent), np.bool_)
    for tip in farthest_first:
        if covered[tip]:
            continue
        row, end, walked, best = tip, tip, 0.0, depth[tip]
        while not on_axis[row]:
            walked += step[row]
            row = parent[row]
            if depth[row] - END_SLOPE * walked > best:
                end, best = row, depth[row] - END_SLOPE * walked
        row, past_end = tip, True
        while not on_axis[row]:
            past_end = past_end and row != end
            on_axis[row] = not past_end
            _cover(covered, rows, indices[row], SPUR_RADII * depth[row] + SPUR_MM, spacing)
            row = parent[row]
    return on_axis


@njit(cache=True)
def _cover(
    covered: np.ndarray, rows: np.ndarray, centre: np.ndarray, radius: float, spacing: np.ndarray
) -> None:
    reach_k, reach_j = int(radius / spacing[0]), int(radius / spacing[1])
    for k in range(max(centre[0] - reach_k, 0), min(centre[0] + reach_k + 1, rows.shape[0])):
        for j in range(max(centre[1] - reach_j, 0), min(centre[1] + reach_j + 1, rows.shape[1])):
            left = radius**2 - ((k - centre[0]) * spacing[0]) ** 2 - ((j - centre[1]) * spacing[1]) ** 2
            reach = int(np.sqrt(left) / spacing[2]) if left >= 0 else -1
            for i in range(max(centre[2] - reach, 0), min(centre[2] + reach + 1, rows.shape[2])):
                if rows[k, j, i]:
                    covered[rows[k, j, i] - 1] = True
