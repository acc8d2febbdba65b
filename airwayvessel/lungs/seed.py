"""From a user's point, anywhere in a wide airway, to the trunk."""

import numpy as np

from airwayvessel.contract.errors import InputError
from airwayvessel.imaging.volume import Volume
from airwayvessel.lungs.chest import AIR_HU, Chest
from airwayvessel.lungs.circles import measure_circles
from airwayvessel.lungs.fronts import send_wave
from airwayvessel.lungs.trunk import Trunk, grow_trunk

_REMEDY = "Place it inside the trachea."
_LEVELS_HU = (-950, -910, -870, -820, -750)
_SNAP_MM = 2.0
_RANGE_MM = 130.0  # From a segmental bronchus to well up the trachea.
_ADULT_DIAMETER_MM = 18.0
_SHORTEST_MM = 20.0


def trunk_from_seed(chest: Chest, seed_ras: np.ndarray) -> Trunk:
    """Follow the air around the seed to its widest upright stretch, and grow the trunk from there."""
    if not np.isfinite(seed_ras).all() or not chest.ct.contains(seed_ras):
        raise InputError(f"The seed is outside the volume. {_REMEDY}")
    near = _around(chest.ct, seed_ras, 1.0)
    seed_hu = np.median(chest.ct.voxels[tuple(near.T)])
    if seed_hu > AIR_HU:
        raise InputError(f"The seed is in tissue ({seed_hu:.0f} HU), not in an airway. {_REMEDY}")
    body = chest.blocks.with_voxels(chest.within_body)
    if not (body.contains(seed_ras) and body.at(seed_ras)):
        raise InputError(f"The seed is in the air outside the body. {_REMEDY}")

    coarse = chest.coarse
    near = _around(coarse, seed_ras, _SNAP_MM)
    start = near[[coarse.voxels[tuple(near.T)].argmin()]]
    best = None
    for level in _LEVELS_HU:
        if coarse.voxels[tuple(start[0])] >= level:
            continue
        root, spilt = send_wave(coarse.voxels < level, start, coarse.spacing_mm, _ADULT_DIAMETER_MM, _RANGE_MM)
        if root.reach_mm() >= _SHORTEST_MM:
            trunk = _trunk_through(coarse, np.array([front.centre for front in root.onward()]))
            if trunk and trunk.carina is not None:
                return trunk
            best = trunk or best
        if spilt:
            break
    if best is None:
        raise InputError(f"The seed is in the lung or another space of air, not in a wide airway. {_REMEDY}")
    return best


def _trunk_through(coarse: Volume, path: np.ndarray) -> Trunk | None:
    centres, radii_mm = measure_circles(coarse, np.rint(path))
    wide = np.flatnonzero(radii_mm > 0.7 * np.sort(radii_mm)[-5:].min())
    if len(wide) < 5:
        return None
    middle = wide[np.argsort(centres[wide, 0])[len(wide) // 2]]
    trunk = grow_trunk(coarse, centres[middle], 2 * float(np.percentile(radii_mm[wide], 75)))
    if trunk is None or np.ptp(trunk.voxels[:, 0]) * coarse.spacing_mm[0] < 3 * trunk.diameter_mm:
        return None
    return trunk


def _around(volume: Volume, point_ras: np.ndarray, reach_mm: float) -> np.ndarray:
    """The indices of a small box of voxels around a point."""
    reach = (reach_mm / volume.spacing_mm).astype(int)
    offsets = np.argwhere(np.ones(2 * reach + 1, bool)) - reach
    centre = np.rint(volume.to_index(point_ras)).astype(int)
    return np.asarray(np.clip(centre + offsets, 0, np.subtract(volume.shape, 1)))
