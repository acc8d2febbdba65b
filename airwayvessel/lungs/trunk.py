"""From one point in the trachea to the wide central airways."""

from dataclasses import dataclass

import numpy as np

from airwayvessel.imaging.grids import dilate, erode
from airwayvessel.lungs.chest import Chest
from airwayvessel.lungs.circles import measure_circles
from airwayvessel.lungs.column import climb, middle
from airwayvessel.lungs.fronts import Front, send_wave

_REACH_MM = np.array([280.0, 110.0, 100.0])  # Around the first point, along each axis.
_ABOVE_AIR_HU = (170, 120, 80, 50)  # How much denser than the lumen a voxel may be; the next after a spill.
_RIM_HU = 130  # How much denser again its neighbours may be.
_DARKER_THAN_LUNG_HU = 30
_SURELY_AIR_HU = -890  # Emphysema is as dark as any lumen.
_ANY_AIR_HU = -650
_MOST_IN_LUNG = 0.6  # A recess of the lung can pass for a tube, but it has no wall of its own.
_ABOVE_APEX_MM = 100.0  # From the lungs' apices to the tip of an adult's epiglottis.

# Lengths in tracheal diameters, so that they hold for a child.
_CLEARANCE = 0.14
_ABOVE_APEX = 8.0
_LEAST_DROP = 0.3
_LEAST_SPREAD = 0.7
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
    reach = (diameter_mm / 4 / spacing).astype(int)
    lumen = hu[tuple(map(slice, np.maximum(point - reach, 0), point + reach + 1))]
    if np.percentile(lumen, 35) > max(chest.lung_hu - _DARKER_THAN_LUNG_HU, _SURELY_AIR_HU):
        return None
    lumen_hu = np.clip(np.percentile(lumen, 75), -1000, -850)  # The upper side, which rises with noise.
    any_air = hu < _ANY_AIR_HU

    best = None
    for margin in _ABOVE_AIR_HU:
        air = hu < lumen_hu + margin
        clear = air & erode(hu < lumen_hu + margin + _RIM_HU, clearance_mm, spacing)
        column = climb(any_air, clear, point, spacing, diameter_mm)
        if not column:
            break
        beside_lung = chest.beside_lung(region.to_ras([section[0] for section in column]))
        below = column[: np.flatnonzero(beside_lung).max(initial=0) + 1]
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
    start = root.voxels[0, 0]
    highest = start + min(_ABOVE_APEX * diameter_mm, _ABOVE_APEX_MM) / spacing[0]
    column = [section for section in column if start <= section[0, 0] <= highest]
    voxels = _with_rim(np.concatenate([lower, *column]), air, spacing)
    if chest.blocks.with_voxels(chest.wide_air).at(region.to_ras(voxels)).mean() > _MOST_IN_LUNG:
        return None
    return Trunk(
        voxels + corner,
        middle(root.voxels) + corner,
        middle(column[-1]) + corner,
        carina.centre + corner if carina else None,
        diameter_mm,
    )


def _carina(root: Front, spacing_mm: np.ndarray, diameter_mm: float) -> Front | None:
    """The first front that sends one branch down to the right and another down to the left."""
    for front in root.onward():
        if len(front.children) < 2:
            continue
        ways = [np.array([later.centre for later in child.onward()]) for child in front.children]
        ways = [(way - front.centre) * spacing_mm / diameter_mm for way in ways]
        sideways = [way[:, 2] for way in ways if way[:, 0].min() < -_LEAST_DROP]
        if len(sideways) > 1:
            right, left = min(sideways, key=np.min), max(sideways, key=np.max)
            if right is not left and min(-right.min(), left.max()) > _LEAST_SPREAD:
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
    air = air[tuple(map(slice, corner, np.add(core.max(axis=0), [1, 2, 2])))]
    mask = np.zeros(air.shape, bool)
    mask[tuple((core - corner).T)] = True
    return np.argwhere(mask | (dilate(mask, 1.3 * spacing_mm[1], spacing_mm) & air)) + corner
