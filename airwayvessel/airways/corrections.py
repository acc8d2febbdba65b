"""A user's marks as hard constraints, whichever method found the tree."""

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.airways.marks import Marks
from airwayvessel.contract.errors import InputError
from airwayvessel.contract.labels import BRIDGED
from airwayvessel.imaging.resample import resample_block
from airwayvessel.imaging.volume import Volume, written
from airwayvessel.tubes.drawing import voxels_along, widened
from airwayvessel.tubes.forest import Skeleton
from airwayvessel.tubes.paths import cheapest_paths, number_voxels
from airwayvessel.tubes.skeleton import skeletonise

LONGEST_JOIN_MM = 40.0

_CLICK_MM = 1.5
"""How far a click may miss what it means."""
_PATH_VOXEL_MM = 0.8
_DETOUR_MM = 6.0
# A path pays twice as much in lung as in air, and several times as much in a wall.
_COST_DOUBLES_HU = 150


def apply_marks(ct: Volume, labels: Volume, marks: Marks) -> list[str]:
    """Cut and join `labels` in place. Returns a warning for each mark that could not be obeyed."""
    if len(marks.not_airway_ras):
        skeleton = skeletonise(labels)
        doomed = np.any([_hanging_from(each, skeleton, labels) for each in marks.not_airway_ras], axis=0)
        labels.voxels[tuple(skeleton.indices[doomed].T)] = 0
    waiting = list(marks.airway_ras)
    warnings = []
    while waiting:
        skeleton = skeletonise(labels)
        points_ras, piece = labels.to_ras(skeleton.indices), skeleton.piece
        tree = KDTree(points_ras[piece == 0])
        # The nearest first, so that a row of marks leads the tree along.
        by_distance = sorted(zip(tree.query(waiting)[0], waiting, strict=True), key=lambda pair: pair[0])
        waiting = [point for distance, point in by_distance if distance > labels.spacing_mm.max()]
        if not waiting:
            break
        point_ras = waiting.pop(0)
        to_mark = np.linalg.norm(points_ras - point_ras, axis=1)
        on_piece = to_mark.min() < _CLICK_MM and piece[to_mark.argmin()] > 0
        own_ras = points_ras[piece == piece[to_mark.argmin()]] if on_piece else point_ras[None]
        if not _join(ct, labels, own_ras, tree, marks.not_airway_ras):
            warnings.append(
                f'The "airway" point at {written(point_ras)} could not be joined to the tree. '
                f"Add points on the way to it, less than {LONGEST_JOIN_MM:g} mm apart."
            )
    return warnings


def _hanging_from(point_ras: np.ndarray, skeleton: Skeleton, labels: Volume) -> np.ndarray:
    """Which rows are at the place or beyond it."""
    distances = np.linalg.norm(labels.to_ras(skeleton.indices) - point_ras, axis=1)
    if distances.min() > _CLICK_MM:
        return np.zeros(len(distances), bool)
    axis = np.flatnonzero(skeleton.on_axis)
    nearest = axis[np.argmin(distances[axis] - skeleton.depth_mm[axis])]
    doomed = distances <= _CLICK_MM
    # A click on a bump beside a wide airway must not take the airway with it.
    if distances[nearest] < max(skeleton.depth_mm[nearest], _CLICK_MM + 1):
        doomed[skeleton.ancestors(np.array([nearest]), 2)] = True
    doomed = skeleton.below(doomed)
    lengths = skeleton.step_mm * skeleton.on_axis
    if doomed[0] or lengths[doomed].sum() > 0.75 * lengths.sum():
        raise InputError(
            f'The "not airway" point at {written(point_ras)} lies in the trachea, and would remove the '
            "whole tree. Move it onto the false branch, or delete it."
        )
    return doomed


def _join(ct: Volume, labels: Volume, own_ras: np.ndarray, tree: KDTree, forbidden_ras: np.ndarray) -> bool:
    """Draw the darkest path from a piece's nearest point to the tree, as a bridged stretch."""
    gaps, targets = tree.query(own_ras)
    if gaps.min() > LONGEST_JOIN_MM:
        return False
    start_ras = own_ras[gaps.argmin()]
    ends_mm = ct.to_index([start_ras, tree.data[targets[gaps.argmin()]]]) * ct.spacing_mm
    first = np.maximum(ends_mm.min(axis=0) - _DETOUR_MM, 0)
    last = np.minimum(ends_mm.max(axis=0) + _DETOUR_MM, np.subtract(ct.shape, 1) * ct.spacing_mm)
    shape = ((last - first) / _PATH_VOXEL_MM).astype(int) + 2
    block = resample_block(ct, first / ct.spacing_mm, shape, _PATH_VOXEL_MM)

    allowed = np.ones(block.shape, bool)
    allowed[tuple(widened(block, np.rint(block.to_index(forbidden_ras)), 2 * _CLICK_MM).T)] = False
    indices, rows = number_voxels(allowed)
    points_ras = block.to_ras(indices - 1)
    cost = 1 + (np.clip(block.voxels[allowed], -1000, -300).astype(float) + 1000) / _COST_DOUBLES_HU
    parent, totals = np.full(len(indices), -1), np.full(len(indices), np.inf)
    source = np.linalg.norm(points_ras - start_ras, axis=1).argmin()
    reached = cheapest_paths(indices, rows, cost, block.spacing_mm, np.array([source]), parent, totals)
    to_tree, target = tree.query(points_ras[reached], distance_upper_bound=_PATH_VOXEL_MM)
    if not np.isfinite(to_tree).any():
        return False
    arrival = np.isfinite(to_tree).argmax()
    path = [reached[arrival]]
    while parent[path[-1]] >= 0:
        path.append(parent[path[-1]])
    path_ras = np.vstack([tree.data[target[arrival]], points_ras[path], start_ras])
    line = tuple(voxels_along(labels, path_ras[:-1], path_ras[1:]).T)
    labels.voxels[line] = np.where(labels.voxels[line], labels.voxels[line], BRIDGED.value)
    return True
