"""Which of the upright tubes of air is the trachea."""

from collections.abc import Iterator

import numpy as np

from airwayvessel.lungs.chest import Chest
from airwayvessel.lungs.circles import Tube, upright_tubes
from airwayvessel.lungs.trunk import Trunk, grow_trunk

LEAST_LUNG_ML = 15.0
"""A newborn has several times this."""
_TUBES_TRIED = 6


def search_trunk(chest: Chest) -> Trunk | None:
    """The first tube that forks between the lungs.

    Where a main bronchus is closed, none does. The trachea is then the foremost of the tubes that
    descend into the lungs, since the oesophagus runs behind it.
    """
    unforked = []
    for tube in upright_tubes(chest)[:_TUBES_TRIED]:
        for trunk in _trunks_of(chest, tube):
            if trunk.carina is not None:
                return trunk
            unforked.append(trunk)
    return min(unforked, key=lambda trunk: (trunk.start[1], -len(trunk.voxels)), default=None)


def _trunks_of(chest: Chest, tube: Tube) -> Iterator[Trunk]:
    for point in tube.trial_points:
        trunk = grow_trunk(chest, point, 2 * tube.radius_mm)
        if trunk and leads_into_lungs(chest, trunk):
            yield trunk


def leads_into_lungs(chest: Chest, trunk: Trunk) -> bool:
    """Whether the trunk starts above most of the lungs, and runs a long way between them."""
    ends = chest.coarse.to_ras([trunk.voxels[trunk.voxels[:, 0].argmin()], trunk.top])
    lung_ml = chest.lung_ml
    bottom, top = np.rint(chest.blocks.to_index(ends)[:, 0]).astype(int).clip(0, len(lung_ml) - 1)
    diameters = (top - bottom) * chest.blocks.spacing_mm[0] / trunk.diameter_mm
    enough_ml = max(LEAST_LUNG_ML, 0.03 * trunk.diameter_mm**3)
    if lung_ml[bottom:top].sum() < enough_ml / 3 or lung_ml[:top].sum() < enough_ml:
        return False
    if trunk.carina is not None:
        return bool(diameters > 1.5 and lung_ml[top + 1 :].sum() < 0.4 * lung_ml.sum())
    # With no fork to vouch for it, it must come from the neck: a lone bronchus does not.
    return bool(diameters > 3 and lung_ml[top:].max() < 0.5 * lung_ml.max())
