"""From one point in the trachea to the wide central airways."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from airwayvessel.lungs.chest import Chest
from airwayvessel.lungs.circles import measure_circles
from airwayvessel.lungs.fronts import Front, send_wave, spill_limits
from airwayvessel.lungs.grids import dilate, erode

_REACH_MM = np.array([280.0, 110.0, 100.0])  # Around the first point, along each axis.
_ABOVE_AIR_HU = (170, 120, 80, 50)  # How much denser than the lumen a voxel may be; the next after a spill.
_RIM_HU = 130  # How much denser again its neighbours may be.
_ANY_AIR_HU = -650
_LONGEST_MERGER_MM = 15.0
_APEX_SHARE = 0.15  # Of the fullest slice's lung.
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


def grow_trunk(chest: Chest, point: np.ndarray, diameter_mm: float) -> Trunk | None:
    """Climb from a point to the top of its airway, then send a wave down from the level of the lungs' apices.

    That level is above the carina and below the larynx. Climbing never turns down, so it cannot enter
    the oesophagus from the pharynx. The wave moves only where there is clear air all around, so it
    cannot slip through a thin place in a wall.
    """
    spacing = chest.coarse.spacing_mm
    corner = np.maximum(point - _REACH_MM / spacing, 0).astype(int)
    region = chest.coarse.crop(tuple(map(slice, corner, (point + _REACH_MM / spacing).astype(int))))
    hu = region.voxels
    point = np.clip(np.rint(point).astype(int) - corner, 0, np.subtract(hu.shape, 1))
    clearance_mm = min(_CLEARANCE * diameter_mm, 1.3 * spacing[1])
    lumen_hu = _lumen_hu(hu, point, diameter_mm / 4 / spacing)
    any_air = hu < _ANY_AIR_HU

    best = None
    for margin in _ABOVE_AIR_HU:
        air = hu < lumen_hu + margin
        clear = air & erode(hu < lumen_hu + margin + _RIM_HU, clearance_mm, spacing)
        column = _climb(any_air, clear, point, spacing, diameter_mm)
        if not column:
            break
        below = column[: _apex_level(chest, region.to_ras([section[0] for section in column])) + 1]
        clear[tuple(np.concatenate(below).T)] = True
        clear[below[-1][0, 0] + 1 :] = False
        root, spill_mm = send_wave(clear, any_air, below[-1], spacing, diameter_mm)
        carina = _carina(root, spacing, diameter_mm)
        merit = (carina is not None, root.reach_mm() if carina is None else spill_mm)
        if best is None or merit > best[0]:
            best = merit, air, column, root, carina
        if spill_mm > (carina.travelled_mm + diameter_mm if carina else root.reach_mm() + 3 * diameter_mm):
            break
    if best is None or best[3].reach_mm() < 1.5 * diameter_mm:
        return None

    _, air, column, root, carina = best
    if carina:
        _, radii_mm = measure_circles(region, np.array([front.centre for front in carina.behind(60)]))
        diameter_mm = max(diameter_mm, 2 * float(np.median(radii_mm)))
        _trim_bronchi(carina, diameter_mm)
    lower = np.concatenate([front.voxels for front in root.onward()])
    bottom = carina.centre[0] if carina else lower[:, 0].min()
    highest = max(bottom + min(_HIGHEST * diameter_mm, _HIGHEST_MM) / spacing[0], root.voxels[0, 0])
    column = [section for section in column if root.voxels[0, 0] <= section[0, 0] <= highest]
    return Trunk(
        _with_rim(np.concatenate([lower, *column]), air, spacing) + corner,
        _middle(root.voxels) + corner,
        _middle(column[-1]) + corner,
        carina.centre + corner if carina else None,
        diameter_mm,
    )


def _apex_level(chest: Chest, rising_ras: np.ndarray) -> int:
    """The last of some rising points that has lung beside it, or else the first."""
    lung_ml = np.interp(chest.blocks.to_index(rising_ras)[:, 0], np.arange(len(chest.lung_ml)), chest.lung_ml)
    above = np.flatnonzero(lung_ml < _APEX_SHARE * chest.lung_ml.max())
    return max(int(above[0]) - 1, 0) if len(above) else len(lung_ml) - 1


def _lumen_hu(hu: np.ndarray, point: np.ndarray, reach: np.ndarray) -> float:
    """The upper side of the air's values around a point, which rises with the scan's noise."""
    near = hu[tuple(slice(max(p - int(r), 0), p + int(r) + 1) for p, r in zip(point, reach, strict=True))]
    return float(np.clip(np.percentile(near, 75), -1000, -850))


def _climb(
    any_air: np.ndarray, clear: np.ndarray, point: np.ndarray, spacing_mm: np.ndarray, diameter_mm: float
) -> list[np.ndarray]:
    """The airway's axial sections from a point upwards, until it closes or opens into a wide space."""
    widest_mm, largest_mm2 = spill_limits(diameter_mm)
    half = np.ceil(widest_mm / spacing_mm[1:]).astype(int)
    sections: list[np.ndarray] = []
    last, merged = point[None, 1:], 0
    for z in range(point[0], len(clear)):
        corner = np.maximum(last.mean(axis=0).astype(int) - half, 0)
        window = (z, *map(slice, corner, corner + 2 * half))
        under = np.zeros(clear[window].shape, bool)
        under[tuple(np.minimum(last - corner, np.subtract(under.shape, 1)).T)] = True
        # The glottis and a stenosis are too narrow for clear air, and streaks break it up.
        for air in (clear[window], any_air[window]):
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


def _carina(root: Front, spacing_mm: np.ndarray, diameter_mm: float) -> Front | None:
    """The first front that sends one branch well to the right and another well to the left."""
    for front in root.onward():
        if len(front.children) > 1:
            columns = [[later.centre[2] for later in child.onward()] for child in front.children]
            right, left = min(columns, key=min), max(columns, key=max)
            aside_mm = min(front.centre[2] - min(right), max(left) - front.centre[2]) * spacing_mm[2]
            if right is not left and aside_mm > 0.7 * diameter_mm:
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
    return np.asarray(
        section[np.argmax(ndimage.distance_transform_edt(mask)[tuple(local.T)] - off_centre / 4)]
    )
