"""Finding a bright wall round a dark lumen, on rays, by its full width at half maximum (FWHM)."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.outlines import fit_ellipses, middle
from airwayvessel.tubes.planes import Planes, profiles

WIDEST_RADIUS_MM = 20.0
_STEPS = 40
_BEYOND_MM = 4.0
_LEAST_RISE_HU = 55.0
_FAINTEST_WALL_HU = -900.0
_WALL_HU_PER_MM = 35.0
_CERTAIN_WALL_HU = -760.0
"""A wider airway has a brighter wall, so noise in its lumen need not pass for one."""
_RISE_MM = 2.5
_FALL_MM = 3.5
_LEAST_FALL = 0.3
"""Of the rise. A ray that falls less has run on into a vessel."""


@dataclass(frozen=True, eq=False)
class Rays:
    """By plane and ray. A distance is from the plane's centre, and NaN where there is no such edge."""

    planes: Planes
    steps_mm: np.ndarray
    profiles: np.ndarray
    inner_mm: np.ndarray
    peak_mm: np.ndarray
    outer_mm: np.ndarray
    peak_hu: np.ndarray
    beyond_hu: np.ndarray
    """The trough outside the wall."""

    @classmethod
    def joined(cls, parts: list["Rays"]) -> "Rays":
        planes, *columns = zip(*(vars(each).values() for each in parts), strict=True)
        return cls(Planes.joined(planes), *map(np.concatenate, columns))

    def __getitem__(self, rows: np.ndarray) -> "Rays":
        return Rays(**{name: column[rows] for name, column in vars(self).items()})


def cast_rays(ct: Volume, planes: Planes, depth_mm: float = 0.7) -> Rays:
    """From the middle of the lumen that each plane's centre lies in, however wide that is."""
    steps = np.full(len(planes), WIDEST_RADIUS_MM / _STEPS)
    for _ in range(2):
        inner = _edges(profiles(ct, planes, steps, _STEPS, 0.0), steps)[0]
        lumen = fit_ellipses(inner)
        planes = planes.shifted(lumen.centres_mm)
        radius = np.nan_to_num(np.fmax(middle(inner), lumen.radii_mm.mean(axis=1)))
        steps = (1.5 * np.minimum(radius, WIDEST_RADIUS_MM) + _BEYOND_MM) / _STEPS
    values = profiles(ct, planes, steps, _STEPS, depth_mm)
    return Rays(planes, steps, values, *_edges(values, steps))


@njit(cache=True, nogil=True)
def _edges(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    found = np.full((5, values.shape[0], values.shape[1]), np.nan)
    last = values.shape[2] - 1
    for n in range(values.shape[0]):
        for ray in range(values.shape[1]):
            line, step = values[n, ray], steps[n]
            peak, low = 1, line[0]
            while peak < last:
                level = min(_FAINTEST_WALL_HU + _WALL_HU_PER_MM * peak * step, _CERTAIN_WALL_HU)
                if line[peak] >= max(low + _LEAST_RISE_HU, level):
                    break
                low, peak = min(low, line[peak]), peak + 1
            if peak == last:
                continue
            limit = min(peak + int(_RISE_MM / step), last)
            while peak < limit and line[peak + 1] > line[peak]:
                peak += 1
            trough, limit = peak, min(peak + int(_FALL_MM / step), last)
            for at in range(peak + 1, limit + 1):
                if line[at] < line[trough]:
                    trough = at
                elif line[at] > line[trough] + _LEAST_RISE_HU:
                    break
            found[0, n, ray] = _crossing(line, peak, -1, (line[peak] + low) / 2) * step
            found[1, n, ray], found[3, n, ray] = peak * step, line[peak]
            if line[peak] - line[trough] > _LEAST_FALL * (line[peak] - low):
                found[2, n, ray] = _crossing(line, peak, 1, (line[peak] + line[trough]) / 2) * step
                found[4, n, ray] = line[trough]
    return found


@njit(inline="always")
def _crossing(line: np.ndarray, at: int, way: int, level: float) -> float:
    while line[at + way] > level:
        at += way
    return at + way * (line[at] - level) / (line[at] - line[at + way])
