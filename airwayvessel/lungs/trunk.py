"""From one point in the trachea to the wide central airways."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from airwayvessel.imaging.volume import Volume
from airwayvessel.lungs.fronts import Front, send_wave, spill_limits
from airwayvessel.lungs.grids import dilate, erode

_REACH_MM = np.array([280.0, 110.0, 100.0])  # Around the first point, along each axis.
_ABOVE_AIR_HU = (170, 120, 80, 50)  # How much denser than the lumen a voxel may be; the next after a spill.
_RIM_HU = 130  # How much denser again its neighbours may be.
_LARYNX_HU = -650
_LONGEST_MERGER_MM = 15.0
_HIGHEST_MM = 185.0  # From the carina to the tip of an adult's epiglottis.

# Lengths in tracheal diameters, so that they hold for a child.
_CLEARANCE = 0.14
_HIGHEST = 11.0
_PAST_CARINA = 4.5


@dataclass(frozen=True, eq=False)
class Trunk:
    """Places are indices of the coarse grid."""

    voxels: np.ndarray
    start: np.ndarray
    top: np.ndarray
    carina: np.ndarray | None
    diameter_mm: float


def grow_trunk(coarse: Volume, point: np.ndarray, diameter_mm: float) -> Trunk | None:
    """Climb from a point to the top of its airway, then send a wave down from partway up.

    Climbing never turns down, so it cannot enter the oesophagus from the pharynx. The wave moves only
    where there is clear air all around, so it cannot slip through a thin place in a wall.
    """
    spacing = coarse.spacing_mm
    corner = np.maximum(point - _REACH_MM / spacing, 0).astype(int)
    hu = coarse.voxels[tuple(map(slice, corner, (point + _REACH_MM / spacing).astype(int)))]
    point = np.clip(np.rint(point).astype(int) - corner, 0, np.subtract(hu.shape, 1))
    clearance_mm = _CLEARANCE * diameter_mm
    air_hu = _lumen_hu(hu, point, diameter_mm / 4 / spacing)

    best = None
    for margin in _ABOVE_AIR_HU:
        air = hu < air_hu + margin
        clear = air & erode(hu < air_hu + margin + _RIM_HU, min(clearance_mm, 1.3 * spacing[1]), spacing)
        column = _climb(hu, clear, point, spacing, diameter_mm)
        if not column:
            break
        start = _starting_section(column, clear)
        clear[start[0, 0] + 1 :] = False
        root, spilt = send_wave(clear, start, spacing, diameter_mm, range_mm=min(16 * diameter_mm + 60, 260))
        carina = _carina(root, spacing, diameter_mm)
        if best is None or carina or not best[-1]:
            best = air, column, root, carina
        if not spilt:
            break
    if best is None:
        return None

    air, column, root, carina = best
    if carina:
        _trim_bronchi(carina, diameter_mm)
    lower = np.concatenate([front.voxels for front in root.onward()])
    bottom = carina.centre[0] if carina else lower[:, 0].min()
    highest = max(bottom + min(_HIGHEST * diameter_mm, _HIGHEST_MM) / spacing[0], column[0][0, 0])
    column = [section for section in column if section[0, 0] <= highest]
    core = np.concatenate([lower[lower[:, 0] <= highest], *column])
    start = root.voxels if root.voxels[0, 0] <= highest else column[len(column) // 2]
    return Trunk(
        _with_rim(core, air, spacing) + corner,
        _middle(start) + corner,
        _middle(column[-1]) + corner,
        carina.centre + corner if carina else None,
        diameter_mm,
    )


def _lumen_hu(hu: np.ndarray, point: np.ndarray, reach: np.ndarray) -> float:
    """The upper side of the air's values around a point, which rises with the scan's noise."""
    near = hu[tuple(slice(max(p - int(r), 0), p + int(r) + 1) for p, r in zip(point, reach, strict=True))]
    return float(np.clip(np.percentile(near, 75), -1000, -850))


def _climb(
    hu: np.ndarray, clear: np.ndarray, point: np.ndarray, spacing_mm: np.ndarray, diameter_mm: float
) -> list[np.ndarray]:
    """The airway's axial sections from a point upwards, until it closes or opens into a wide space."""
    widest_mm, largest_mm2 = spill_limits(diameter_mm)
    half = np.ceil(widest_mm / spacing_mm[1:]).astype(int)
    sections: list[np.ndarray] = []
    last, merged = point[None, 1:], 0
    for z in range(point[0], len(hu)):
        corner = np.maximum(last.mean(axis=0).astype(int) - half, 0)
        window = (z, *map(slice, corner, corner + 2 * half))
        under = np.zeros(clear[window].shape, bool)
        under[tuple(np.minimum(last - corner, np.subtract(under.shape, 1)).T)] = True
        # The glottis and a stenosis are too narrow for clear air, and streaks break it up.
        for air in (clear[window], hu[window] < _LARYNX_HU):
            if (air & under).any():
                break
        else:
            break
        pieces, _ = ndimage.label(air)
        piece = pieces == np.bincount(pieces[air & under]).argmax()
        last = np.argwhere(piece)
        too_wide = (np.ptp(last, axis=0) * spacing_mm[1:]).max() > widest_mm
        merged = merged + 1 if too_wide or len(last) * spacing_mm[1:].prod() > largest_mm2 else 0
        last = (np.argwhere(piece & under) if merged else last) + corner
        sections.append(np.column_stack([np.full(len(last), z), last]))
        if merged * spacing_mm[0] > _LONGEST_MERGER_MM:
            return sections[:-merged]
    return sections


def _starting_section(column: list[np.ndarray], clear: np.ndarray) -> np.ndarray:
    """A wide section around the column's middle: above the carina, and below the larynx."""
    middle = column[int(0.35 * len(column)) : int(0.55 * len(column)) + 1]
    return max(middle, key=lambda section: np.count_nonzero(clear[tuple(section.T)]))


def _carina(root: Front, spacing_mm: np.ndarray, diameter_mm: float) -> Front | None:
    """The first front that sends a long branch to each side."""
    for front in root.onward():
        if len(front.children) > 1:
            sideways_mm = [
                (later.centre[2] - front.centre[2]) * spacing_mm[2] * np.array([1, -1])
                for child in front.children
                if child.reach_mm() > diameter_mm / 2
                for later in [max(child.onward(), key=lambda f: f.travelled_mm)]
            ]
            if len(sideways_mm) > 1 and np.max(sideways_mm, axis=0).min() > diameter_mm / 2:
                return front
    return None


def _trim_bronchi(carina: Front, diameter_mm: float) -> None:
    """Keep the wave near the carina, and out of any space that is much wider than the way into it."""
    for front in list(carina.onward())[1:]:
        past_mm = front.travelled_mm - carina.travelled_mm
        if past_mm > _PAST_CARINA * diameter_mm:
            front.children = []
        narrowest_mm2 = min(earlier.area_mm2 for earlier in front.behind(min(past_mm, 30)))
        if front.area_mm2 > 3 * narrowest_mm2 + diameter_mm**2 / 5:
            front.withdraw()


def _with_rim(core: np.ndarray, air: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    """The core, and the air beside it that the clearance kept the wave out of."""
    corner = np.maximum(core.min(axis=0) - 1, 0)
    air = air[tuple(map(slice, corner, core.max(axis=0) + [1, 2, 2]))]
    mask = np.zeros(air.shape, bool)
    mask[tuple((core - corner).T)] = True
    return np.argwhere(mask | (dilate(mask, 1.3 * spacing_mm[1], spacing_mm) & air)) + corner


def _middle(section: np.ndarray) -> np.ndarray:
    """The voxel of a section that is farthest from its edge."""
    local = section[:, 1:] - section[:, 1:].min(axis=0) + 1
    mask = np.zeros(local.max(axis=0) + 2, bool)
    mask[tuple(local.T)] = True
    off_centre = np.linalg.norm(local - local.mean(axis=0), axis=1)
    return np.asarray(section[np.argmax(ndimage.distance_transform_edt(mask)[tuple(local.T)] - off_centre / 4)])
