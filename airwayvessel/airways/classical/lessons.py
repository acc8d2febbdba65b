"""A user's clicks as training samples."""

import numpy as np

from airwayvessel.airways.marks import Marks
from airwayvessel.contract.errors import InputError
from airwayvessel.imaging.resample import interpolate
from airwayvessel.imaging.volume import Volume

_SAMPLE_COST = 10.0
"""Several times that of a shipped sample: the user has looked, and the references are model-labelled."""
_NEIGHBOURS_MM = 0.4 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
_LATTICE_MM = 0.4 * (np.indices((7, 7, 7)).reshape(3, -1).T - 3)
_WITHIN_REACH_MM = _LATTICE_MM[np.linalg.norm(_LATTICE_MM, axis=1) < 1.25]
_HU_PER_MM = 20.0
"""How much darker a place must be to draw a click towards it."""


def lessons_from(ct: Volume, marks: Marks) -> tuple[np.ndarray, np.ndarray]:
    """Points, and their costs signed as their class.

    Growth asks about the darkest places, and a click is seldom exactly on one. So each click teaches
    its own place, the darkest one nearby and that one's neighbours.
    """
    clicks_ras = np.vstack([np.reshape(marks.airway_ras, (-1, 3)), np.reshape(marks.not_airway_ras, (-1, 3))])
    if not ct.contains(clicks_ras).all():
        raise InputError("A marked point lies outside the scan. Move it into the scan or delete it.")
    signs = np.repeat([1.0, -1.0], [len(marks.airway_ras), len(marks.not_airway_ras)])
    centres_ras = _darkest_near(ct, clicks_ras)[:, None]
    points_ras = np.hstack([clicks_ras[:, None], centres_ras, centres_ras + _NEIGHBOURS_MM])
    return points_ras.reshape(-1, 3), np.repeat(signs * _SAMPLE_COST, points_ras.shape[1])


def _darkest_near(ct: Volume, points_ras: np.ndarray) -> np.ndarray:
    places_ras = points_ras[:, None] + _WITHIN_REACH_MM
    smoothed_hu = interpolate(ct, places_ras[:, :, None] + _NEIGHBOURS_MM).mean(axis=-1)
    best = (smoothed_hu + _HU_PER_MM * np.linalg.norm(_WITHIN_REACH_MM, axis=1)).argmin(axis=1)
    return np.asarray(points_ras + _WITHIN_REACH_MM[best])
