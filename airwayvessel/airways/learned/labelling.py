"""The pruned tree as labels on the scan's own grid."""

import numpy as np

from airwayvessel.airways.learned.search import encode
from airwayvessel.airways.tree import DENSE_HU
from airwayvessel.contract.labels import BRIDGED, LUMEN
from airwayvessel.imaging.resample import interpolate
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.drawing import voxels_along, voxels_in_cells, widened
from airwayvessel.tubes.forest import Skeleton

_LEAST_PLUG_MM = 3.0
_END_VOXELS = 3


def draw_labels(ct: Volume, odds: Volume, skeleton: Skeleton, unseen: np.ndarray) -> Volume:
    """The lumen, and the axis as an unbroken line. `unseen` marks the rows whose step shows no lumen."""
    labels = np.zeros(ct.shape, np.uint8)
    steps = skeleton.on_axis & (skeleton.parent >= 0)

    def line(rows: np.ndarray) -> np.ndarray:
        ends = skeleton.indices[rows], skeleton.indices[skeleton.parent[rows]]
        return voxels_along(ct, *map(odds.to_ras, ends))

    for row in np.flatnonzero(steps & unseen & (skeleton.step_mm > _LEAST_PLUG_MM)).tolist():
        radius_mm = (
            min(_width_near(end, skeleton) for end in (row, skeleton.parent[row])) - odds.spacing_mm[0] / 2
        )
        plug = widened(ct, line(np.array([row])), radius_mm)
        labels[tuple(plug[ct.voxels[tuple(plug.T)] > DENSE_HU].T)] = BRIDGED.value
    labels[tuple(line(steps & unseen).T)] = BRIDGED.value
    labels[tuple(line(steps & ~unseen).T)] = LUMEN.value
    near = voxels_in_cells(ct, skeleton.indices, odds)
    labels[tuple(near[interpolate(odds, ct.to_ras(near)) > encode(0)].T)] = LUMEN.value
    return ct.with_voxels(labels)


def _width_near(row: int, skeleton: Skeleton) -> float:
    """The greatest depth beside a row of the axis: at a blunt end, the row itself lies on the surface."""
    axis = np.flatnonzero(skeleton.on_axis)
    beside = np.abs(skeleton.indices[axis] - skeleton.indices[row]).max(axis=1) <= _END_VOXELS
    return float(skeleton.depth_mm[axis[beside]].max())
