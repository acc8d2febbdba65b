"""Which arteries run with each section of a bronchus."""

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.tubes.planes import Planes
from airwayvessel.tubes.stations import Stations

_NEIGHBOURS = 48
_MOST_DEGREES = 38.0
_OFF_PLANE_MM = 0.8
_WIDEST_GAP_MM = 2.5
_ROD_MM = 1.2
_WIDEST_BEHIND_ROD_MM = 7.0
"""A mask may be only a thin rod along a vessel. The gap is checked again when that has been measured."""
_RIVAL = 1.35


def companions(bronchi: Planes, outer_mm: np.ndarray, arteries: Stations) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows: a section, and a station of an artery that is parallel and near. Each has up to two.

    A section has none where a much wider artery passes aslant: that is its own, and the others are twigs.
    """
    count = min(_NEIGHBOURS, len(arteries.planes))
    near = KDTree(arteries.planes.centres_ras).query(bronchi.centres_ras, range(1, count + 1))[1]
    offsets = arteries.planes.centres_ras[near] - bronchi.centres_ras[:, None]
    along = np.abs(np.einsum("nkx,nx->nk", offsets, bronchi.axes[:, 2]))
    beyond = np.sqrt(np.maximum((offsets**2).sum(axis=2) - along**2, 0)) - outer_mm[:, None]
    radii = arteries.mask_radii_mm[near] + 0.3  # a mask's depth is counted in whole voxels
    cosines = np.abs(np.einsum("nkx,nx->nk", arteries.planes.axes[near, 2], bronchi.axes[:, 2]))
    reach = np.where(radii < _ROD_MM, _WIDEST_BEHIND_ROD_MM, radii + _WIDEST_GAP_MM + 0.7)
    is_parallel = cosines > np.cos(np.radians(_MOST_DEGREES))
    fits = (along < _OFF_PLANE_MM) & is_parallel & (beyond > -0.3) & (beyond < reach)
    passing = np.where(~is_parallel & (np.hypot(along, beyond) < radii + _WIDEST_GAP_MM), radii, 0).max(
        axis=1
    )
    fits &= (_RIVAL * np.where(fits, radii, 0).max(axis=1) > passing)[:, None]
    merits = np.where(fits, 2 * radii - 0.5 * beyond - 0.1 * along, -np.inf)
    found = []
    for _ in range(2):
        rows = np.flatnonzero(np.isfinite(merits.max(axis=1)))
        best = near[np.arange(len(near)), merits.argmax(axis=1)]
        found.append((rows, best[rows]))
        merits[arteries.branch[near] == arteries.branch[best, None]] = -np.inf
    sections, stations = map(np.concatenate, zip(*found, strict=True))
    return sections, stations


def is_adjacent(gaps_mm: np.ndarray, artery_mm: np.ndarray) -> np.ndarray:
    """From the gap between a bronchus's wall and a vessel. One deep within the wall is the wall itself."""
    return (gaps_mm < np.minimum(artery_mm, _WIDEST_GAP_MM)) & (gaps_mm > -0.4 - 0.25 * artery_mm)
