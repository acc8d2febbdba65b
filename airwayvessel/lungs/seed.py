"""From a user's point in the trachea or a main bronchus to the trunk."""

import numpy as np

from airwayvessel.contract.errors import InputError
from airwayvessel.lungs.chest import AIR_HU, Chest
from airwayvessel.lungs.circles import measure_circles
from airwayvessel.lungs.search import leads_into_lungs, search_trunk
from airwayvessel.lungs.trunk import Trunk, grow_trunk

_REMEDY = "Place it inside the trachea."
_SNAP_MM = 3.0  # The trunk lies slightly inside the lumen.


def trunk_from_seed(chest: Chest, seed_ras: np.ndarray) -> Trunk:
    """The trunk that the search finds if the seed is in it, and otherwise one grown from the seed."""
    _require_air_in_body(chest, seed_ras)
    point = chest.coarse.to_index(seed_ras)
    found = search_trunk(chest)
    if found and found.carina is not None and _holds(chest, found, point):
        return found

    (centre,), (radius_mm,) = measure_circles(chest.coarse, point[None])
    grown = grow_trunk(chest, centre, 2 * float(radius_mm)) if radius_mm else None
    if grown and grown.carina is not None and _holds(chest, grown, point) and leads_into_lungs(chest, grown):
        return grown
    if found and _holds(chest, found, point):
        return found
    if grown is None or not _holds(chest, grown, point):
        raise InputError(f"The seed is in the lung or another space of air, not in a wide airway. {_REMEDY}")
    if found and found.carina is not None:
        raise InputError(
            f"The seed is in air apart from the trachea, like the oesophagus or a small bronchus. {_REMEDY}"
        )
    return grown


def _require_air_in_body(chest: Chest, seed_ras: np.ndarray) -> None:
    if not np.isfinite(seed_ras).all() or not chest.ct.contains(seed_ras):
        raise InputError(f"The seed is outside the volume. {_REMEDY}")
    within_a_millimetre = seed_ras + np.argwhere(np.ones((3, 3, 3))) - 1
    seed_hu = np.median(chest.ct.at(within_a_millimetre))
    if seed_hu > AIR_HU:
        raise InputError(f"The seed is in tissue ({seed_hu:.0f} HU), not in an airway. {_REMEDY}")
    if not chest.blocks.with_voxels(chest.within_body).at(seed_ras):
        raise InputError(f"The seed is in the air outside the body. {_REMEDY}")


def _holds(chest: Chest, trunk: Trunk, point: np.ndarray) -> bool:
    """Whether a point is in the trunk, or beside it with no wall between."""
    coarse = chest.coarse
    apart_mm = np.linalg.norm((trunk.voxels - np.rint(point)) * coarse.spacing_mm, axis=1)
    way = coarse.to_ras(np.linspace(point, trunk.voxels[apart_mm.argmin()], 8))
    return bool(apart_mm.min() <= max(_SNAP_MM, coarse.spacing_mm[0]) and (chest.ct.at(way) < AIR_HU).all())
