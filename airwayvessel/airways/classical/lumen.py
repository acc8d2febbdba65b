"""From steps of centreline to voxels of lumen."""

import numpy as np

from airwayvessel.airways.classical.directional_tubes import points_along
from airwayvessel.airways.classical.patches import patches_around
from airwayvessel.airways.classical.rings import cast_rays
from airwayvessel.imaging.volume import Volume

_RADIUS_RANGE_MM = (0.7, 3.5)
_LEVEL_RANGE_HU = (80.0, 350.0)
_WALL_HU = -500.0
_WALL_HU_PER_MM = 60.0
"""A wall thickens with its airway: this is the least height that one has, per millimetre of radius."""
_FAINT_RADIUS_MM = 1.0


def paint_lumen(mask: np.ndarray, ct: Volume, steps_ras: np.ndarray) -> None:
    """Add to a mask on the CT's grid the lumen along steps, each a start, a middle and an end.

    The lumen reaches halfway up its own wall, and no farther than the wall's median distance, so a
    gap in a wall lets nothing out. The axis itself is always drawn, which keeps a faint branch joined.
    """
    if not len(steps_ras):
        return
    radii_mm, levels_hu = _measure(ct, steps_ras[:, 2])
    axes = ct.to_index(points_along(steps_ras)).clip(0, np.subtract(ct.shape, 1))
    spacing = ct.spacing_mm
    for axis, radius_mm, level_hu in zip(axes, radii_mm, levels_hu, strict=True):
        low = np.maximum(np.ceil(axis.min(axis=0) - radius_mm / spacing), 0).astype(int)
        high = (axis.max(axis=0) + radius_mm / spacing).astype(int) + 1
        dark = np.argwhere(ct.voxels[tuple(map(slice, low, high))] < level_hu) + low
        squared_mm = (((dark[:, None] - axis) * spacing) ** 2).sum(axis=-1).min(axis=1)
        mask[*dark[squared_mm <= radius_mm**2].T] = True
    mask[*np.rint(axes).astype(int).reshape(-1, 3).T] = True


def _measure(ct: Volume, points_ras: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    radii_mm, levels_hu = [], []
    for patches in patches_around(ct, points_ras):
        rings = cast_rays(patches)
        half_rise = (np.median(rings.rises_hu, axis=1) / 2).clip(*_LEVEL_RANGE_HU)
        levels_hu.append(np.minimum(rings.averaged_hu[:, 0, 0] + half_rise, _WALL_HU))
        # The step's end may lie off the lumen's centre.
        radius_mm = 1.25 * np.median(rings.wall_distances_mm, axis=1)
        # With no wall in sight, the rays measure the lung around a faint airway.
        is_walled = np.quantile(rings.rises_hu, 0.2, axis=1) > _WALL_HU_PER_MM * radius_mm
        radii_mm.append(np.where(is_walled, radius_mm, np.minimum(radius_mm, _FAINT_RADIUS_MM)))
    return np.concatenate(radii_mm).clip(*_RADIUS_RANGE_MM), np.concatenate(levels_hu)
