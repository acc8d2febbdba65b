"""A mask's voxels as a forest of paths that keep to the middle of its tubes.

Every voxel has one path to its root, so there are no cycles even where the mask has loops. The skeleton is
chosen from those paths as in TEASAR (Sato and others, 2000): the farthest voxel first, then the farthest
that no chosen path passes near.
"""

import numpy as np
from numba import njit

from airwayvessel.imaging.volume import Volume, bounding_box
from airwayvessel.tubes.forest import Skeleton, accumulate_down
from airwayvessel.tubes.paths import cheapest_paths, number_voxels

# A bump that stays this near a chosen path belongs to that tube's surface: a spur, not a branch.
SPUR_RADII = 1.6
SPUR_MM = 1.5
# A flattened tube is wider than it is deep. Those bounds grow while it fills this much of a disc as deep.
FLAT_FILL = 0.78
WIDEST_FLAT_RADII = 5.0
# In a wide tube, a path must also stand out by this much beyond those bounds.
LEAST_EXPOSED_RADII = 0.7
# A path this near a chosen one joins it, where it might run beside it for centimetres.
CORE_RADII = 0.45
# A tube ends where its depth falls faster than this along it. Beyond, a path only runs out to a corner.
END_SLOPE = 0.5
# The root is in the highest tube, but a millimetre of depth counts for this much height: where a scan's
# top cuts both, a bronchus may reach higher than the trachea.
HEIGHT_PER_DEPTH = 6.0


def skeletonise(mask: Volume, root_ras: np.ndarray | None = None) -> Skeleton:
    """Each connected piece of a mask with some voxels is rooted nearest to `root_ras`.

    That is by default the upper end of the mask's wide, high tube: in an airway tree, of the trachea.
    """
    box = bounding_box(mask.voxels)
    corner = np.array([side.start for side in box]) - 1
    spacing = mask.spacing_mm
    indices, rows = number_voxels(mask.voxels[box])
    depth = _depths(indices, rows, spacing)
    if root_ras is None:
        widest = np.argmax(indices[:, 0] * spacing[0] + HEIGHT_PER_DEPTH * depth)
        root_index = indices[widest] + (3 * depth[widest] / spacing[0], 0, 0)
    else:
        root_index = mask.to_index(root_ras) - corner
    remoteness = np.square((indices - root_index) * spacing).sum(axis=1)

    parent = np.full(len(indices), -1)
    pieces = []
    cost = 1 / depth**3
    totals = np.full(len(indices), np.inf)

    def add_piece(start: int) -> None:
        root = _middle_near(start, indices, rows, depth, spacing)
        pieces.append(cheapest_paths(indices, rows, cost, spacing, np.array([root]), parent, totals))

    add_piece(int(remoteness.argmin()))
    others = np.flatnonzero(totals == np.inf)
    for start in others[np.argsort(remoteness[others], kind="stable")].tolist():
        if totals[start] == np.inf:
            add_piece(start)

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


@njit(cache=True, nogil=True)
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


@njit(cache=True, nogil=True)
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


@njit(cache=True, nogil=True)
def _choose_paths(
    farthest_first: np.ndarray,
    indices: np.ndarray,
    rows: np.ndarray,
    parent: np.ndarray,
    depth: np.ndarray,
    step: np.ndarray,
    spacing: np.ndarray,
) -> np.ndarray:
    """Which rows are on the axis. Where a path joins another early, its `parent` and `step` are changed."""
    on_axis = parent < 0
    covered = np.zeros(len(parent), np.bool_)
    joins, join_mm = np.full(len(parent), -1), np.full(len(parent), np.inf)
    for tip in farthest_first:
        if covered[tip] or on_axis[tip]:
            continue
        row, end, walked, exposed, best = tip, tip, 0.0, 0.0, depth[tip]
        while not on_axis[row] and joins[row] < 0:
            walked += step[row]
            exposed += 0.0 if covered[row] else step[row]
            row = parent[row]
            if depth[row] - END_SLOPE * walked > best:
                end, best = row, depth[row] - END_SLOPE * walked
        if exposed < LEAST_EXPOSED_RADII * (depth[row] - SPUR_MM):
            continue
        if not on_axis[row]:
            parent[row], step[row] = joins[row], join_mm[row]
        row, past_end = tip, True
        while not on_axis[row]:
            past_end = past_end and row != end
            on_axis[row] = not past_end
            core = 0.0 if past_end else CORE_RADII * depth[row]
            reach = SPUR_RADII * depth[row] + SPUR_MM
            while reach < WIDEST_FLAT_RADII * depth[row] + SPUR_MM:
                filled = _cover(row, indices[row], reach, core, spacing, rows, covered, joins, join_mm)
                if filled * spacing.prod() < FLAT_FILL * 2 * np.pi * depth[row] * reach**2:
                    break
                reach *= 1.25
            row = parent[row]
    return on_axis


@njit(cache=True, nogil=True)
def _cover(
    axis_row: int,
    centre: np.ndarray,
    radius: float,
    core: float,
    spacing: np.ndarray,
    rows: np.ndarray,
    covered: np.ndarray,
    joins: np.ndarray,
    join_mm: np.ndarray,
) -> int:
    """Mark and count the voxels within `radius` of one on the axis. Later ones within `core` may join it."""
    count = 0
    reach_k, reach_j = int(radius / spacing[0]), int(radius / spacing[1])
    for k in range(max(centre[0] - reach_k, 0), min(centre[0] + reach_k + 1, rows.shape[0])):
        for j in range(max(centre[1] - reach_j, 0), min(centre[1] + reach_j + 1, rows.shape[1])):
            across = ((k - centre[0]) * spacing[0]) ** 2 + ((j - centre[1]) * spacing[1]) ** 2
            reach = int(np.sqrt(radius**2 - across) / spacing[2]) if across <= radius**2 else -1
            for i in range(max(centre[2] - reach, 0), min(centre[2] + reach + 1, rows.shape[2])):
                row = rows[k, j, i] - 1
                if row >= 0:
                    covered[row] = True
                    count += 1
                    squared = across + ((i - centre[2]) * spacing[2]) ** 2
                    if row > axis_row and squared < min(core, join_mm[row]) ** 2:
                        joins[row], join_mm[row] = axis_row, np.sqrt(squared)
    return count
