"""The signs of bronchiectasis besides the ratio."""

import numpy as np

from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.branch import Branch
from airwayvessel.tubes.planes import CIRCLE
from airwayvessel.tubes.stations import Stations

_TAPER_MM = 20.0
_PLEURA_MM = 10.0
_LEAST_OUTWARD = 0.6


def lacks_tapering(row: int, lumen_mm: np.ndarray, stations: Stations, branches: list[Branch]) -> bool | None:
    """Whether a section's lumen is no narrower than it was 2 cm nearer the trachea."""
    branch, along = int(stations.branch[row]), stations.along_mm[row] - _TAPER_MM
    while along < 0 and (parent := branches[branch].parent) is not None:
        branch, along = parent, along + branches[parent].length_mm
    before = lumen_mm[
        (stations.branch == branch) & (np.abs(stations.along_mm - along) < 5) & np.isfinite(lumen_mm)
    ]
    return bool(lumen_mm[row] >= np.median(before)) if len(before) and along >= 0 else None


def near_costal_pleura(points_ras: np.ndarray, lungs: Volume) -> np.ndarray:
    """Whether the lung ends within 1 cm toward the ribs: in the slice, away from the chest's middle."""
    step = np.ceil(6 / lungs.spacing_mm).astype(int)
    inside = np.argwhere(lungs.voxels[:: step[0], :: step[1], :: step[2]])
    if not len(inside):
        return np.zeros(len(points_ras), bool)
    ways = CIRCLE @ (lungs.index_to_ras[:3, 1:3] / lungs.spacing_mm[1:]).T
    outward = (points_ras - lungs.to_ras((inside.min(axis=0) + inside.max(axis=0)) / 2 * step)) @ ways.T
    # Twice as far out there is still no lung, as there would be behind a vessel that the mask leaves out.
    beyond = [lungs.at(points_ras[:, None] + each * _PLEURA_MM * ways) == 0 for each in (1, 2, 3)]
    return (np.all(beyond, axis=0) & (outward > _LEAST_OUTWARD * outward.max(axis=1, keepdims=True))).any(
        axis=1
    )
