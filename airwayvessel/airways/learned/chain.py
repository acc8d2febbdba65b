"""From the trunk of the tree to its labels: search, bridge, prune, draw."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.airways.learned.bridges import Bridge, Pieces
from airwayvessel.airways.learned.network import VOXEL_MM, AirwayNetwork
from airwayvessel.airways.learned.pruning import best_subtrees
from airwayvessel.airways.learned.search import LumenSearch, decode, encode
from airwayvessel.contract.labels import BRIDGED, LUMEN
from airwayvessel.contract.parameters import AirwayParameters
from airwayvessel.contract.progress import Progress, silent
from airwayvessel.imaging.resample import interpolate
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.drawing import voxels_along, voxels_in_cells, widened
from airwayvessel.tubes.paths import voxel_indices
from airwayvessel.tubes.skeleton import Skeleton, skeletonise

Opinion = Callable[[np.ndarray], np.ndarray]
"""Log odds to add to the network's, at points in RAS."""

_FAINTEST_ODDS = -1.5
_ODDS_PER_SENSITIVITY = 4.0
_TRUNK_ODDS = 2.0
_MARK_REACH_MM = 2.0
_CERTAIN_MM = 1e6
_TYPICAL_TILES = 700
_FACES = np.vstack([np.zeros((1, 3), int), np.eye(3, dtype=int), -np.eye(3, dtype=int)])


def follow_airways(
    ct: Volume,
    trunk: Volume,
    root_ras: np.ndarray,
    region: Volume,
    network: AirwayNetwork,
    parameters: AirwayParameters,
    wanted_ras: np.ndarray,
    second_opinion: Opinion | None = None,
    progress: Progress = silent,
) -> Volume:
    """LUMEN and BRIDGED on the CT's grid: the tree, and any piece apart from it that holds a wanted point."""
    search = LumenSearch(ct, region, network)
    odds = search.odds
    trunk_cells = voxel_indices(trunk.voxels)
    search.follow(
        np.vstack([trunk.to_ras(trunk_cells), wanted_ras]),
        lambda tiles: progress("Following the airways", 0.8 * np.tanh(1.5 * tiles / _TYPICAL_TILES)),
    )
    in_trunk = tuple(voxels_in_cells(odds, trunk_cells, trunk).T)
    above_root = slice(max(round(odds.to_index(root_ras)[0]) + 2, 0), None)
    leniency = _ODDS_PER_SENSITIVITY * (parameters.sensitivity - 0.5)

    def candidates(bridges: list[Bridge]) -> Skeleton:
        odds.voxels[in_trunk] = np.maximum(odds.voxels[in_trunk], encode(_TRUNK_ODDS))
        mask = odds.voxels > encode(min(_FAINTEST_ODDS - leniency, 0))
        _clear_pharynx(mask, above_root, odds, root_ras)
        for bridge in bridges:
            mask[tuple(voxels_along(odds, bridge.start_ras[None], bridge.end_ras[None]).T)] = True
        return skeletonise(odds.with_voxels(mask), root_ras)

    progress("Bridging gaps", 0.8)
    skeleton, bridges = candidates([]), []
    if parameters.max_gap_mm:
        pieces, tiles = Pieces(skeleton, odds, ct), search.tiles
        search.follow(pieces.behind_plugs(parameters.max_gap_mm))
        if search.tiles > tiles:
            pieces = Pieces(candidates([]), odds, ct)
        bridges = pieces.bridges(parameters.max_gap_mm)
        skeleton = candidates(bridges)

    progress("Stopping leaks", 0.9)
    axis = np.flatnonzero(skeleton.on_axis)
    around = np.clip(skeleton.indices[axis, None] + _FACES, 0, np.subtract(odds.shape, 1))
    axis_odds = np.zeros(len(skeleton.parent), np.float32)
    axis_odds[axis] = decode(odds.voxels[tuple(around.T)].max(axis=0))
    belief = axis_odds[axis] + leniency
    if second_opinion:
        belief += second_opinion(odds.to_ras(skeleton.indices[axis]))
    kept = _worth_keeping(skeleton, odds, belief, wanted_ras)
    unseen = axis_odds < 0 if parameters.max_gap_mm else np.zeros_like(kept)
    return _draw(ct, odds, skeleton, kept, unseen, bridges)


def _clear_pharynx(mask: np.ndarray, above_root: slice, grid: Volume, root_ras: np.ndarray) -> None:
    mask[above_root] = False


def _worth_keeping(
    skeleton: Skeleton, grid: Volume, belief: np.ndarray, wanted_ras: np.ndarray
) -> np.ndarray:
    """Each millimetre of the axis is worth its chance of being airway, less its chance of not being."""
    axis = np.flatnonzero(skeleton.on_axis)
    worth = np.zeros(len(skeleton.parent))
    worth[axis] = np.tanh(belief / 2) * skeleton.step_mm[axis]
    distances, nearest = KDTree(grid.to_ras(skeleton.indices[axis])).query(wanted_ras)
    wanted = axis[nearest[distances < skeleton.depth_mm[axis[nearest]] + _MARK_REACH_MM]]
    worth[wanted] = _CERTAIN_MM
    piece = skeleton.piece
    return np.asarray(best_subtrees(skeleton.parent, worth) & np.isin(piece, [0, *piece[wanted]]))


def _draw(
    ct: Volume, odds: Volume, skeleton: Skeleton, kept: np.ndarray, unseen: np.ndarray, bridges: list[Bridge]
) -> Volume:
    labels = np.zeros(ct.shape, np.uint8)
    lines = kept & skeleton.on_axis & (skeleton.parent >= 0)

    def line_voxels(rows: np.ndarray) -> tuple[np.ndarray, ...]:
        ends = (skeleton.indices[rows], skeleton.indices[skeleton.parent[rows]])
        return tuple(voxels_along(ct, *map(odds.to_ras, ends)).T)

    on_tree = KDTree(odds.to_ras(skeleton.indices[kept & skeleton.on_axis]))
    for bridge in bridges:
        if on_tree.query([(bridge.start_ras + bridge.end_ras) / 2, bridge.end_ras])[0].max() < 2 * VOXEL_MM:
            line = voxels_along(ct, bridge.start_ras[None], bridge.end_ras[None])
            filled = tuple(widened(ct, line, bridge.radius_mm - VOXEL_MM / 2).T)
            labels[filled] = BRIDGED.value * (ct.voxels[filled] > -500)
    labels[line_voxels(lines & unseen)] = BRIDGED.value
    labels[line_voxels(lines & ~unseen)] = LUMEN.value
    near = voxels_in_cells(ct, skeleton.indices[kept], odds)
    labels[tuple(near[interpolate(odds, ct.to_ras(near)) > encode(0)].T)] = LUMEN.value
    return ct.with_voxels(labels)
