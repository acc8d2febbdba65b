"""Finding the trachea, by itself or from a user's point."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from airwayvessel.contract.errors import InputError
from airwayvessel.imaging.volume import Volume
from airwayvessel.lungs.chest import NO_LUNGS, Chest, survey
from airwayvessel.lungs.circles import upright_tubes
from airwayvessel.lungs.seed import trunk_from_seed
from airwayvessel.lungs.trunk import Trunk, grow_trunk

_TUBES_TRIED = 6
_LEAST_LUNG_ML = 15.0  # A newborn has several times this.


@dataclass(frozen=True, eq=False)
class Trachea:
    seed_ras: np.ndarray
    """A point well inside the lumen."""
    top_ras: np.ndarray
    """The centre of the lumen at the trunk's upper end: the root of the tree."""
    trunk: Volume
    """Bool, on the coarse grid: larynx, trachea and central bronchi, slightly inside their lumen."""
    diameter_mm: float
    """A rough figure that gives the patient's scale; not a measurement."""


def find_trachea(ct: Volume | Chest, seed_ras: ArrayLike | None = None) -> Trachea:
    """The trachea that the search finds, or the one that the airway at `seed_ras` leads to."""
    chest = survey(ct)
    trunk = _search(chest) if seed_ras is None else _from_seed(chest, np.asarray(seed_ras, float))
    if trunk is None:
        if _lung_ml(chest).sum() < max(_LEAST_LUNG_ML, 0.03 * chest.within_body.sum() * chest.blocks.voxel_ml):
            raise InputError(NO_LUNGS)
        raise InputError(
            "No trachea was found. If the scan covers the chest, give a seed point inside the trachea."
        )
    mask = np.zeros(chest.coarse.shape, bool)
    mask[tuple(trunk.voxels.T)] = True
    start, top = chest.coarse.to_ras([trunk.start, trunk.top])
    return Trachea(start, top, chest.coarse.with_voxels(mask), trunk.diameter_mm)


def _from_seed(chest: Chest, seed_ras: np.ndarray) -> Trunk:
    trunk = trunk_from_seed(chest, seed_ras)
    if trunk.carina is None and (found := _search(chest)) and found.carina is not None:
        if (found.voxels == trunk.start).all(axis=1).any():
            return found
        raise InputError(
            "The seed is in air that is not joined to the airways, such as the oesophagus or the bowel. "
            "Move it into the trachea, or leave it out."
        )
    return trunk


def _search(chest: Chest) -> Trunk | None:
    """The first tube that forks between lungs; failing that, the first that descends into them."""
    lung_ml = _lung_ml(chest)
    unforked = None
    for tube in upright_tubes(chest)[:_TUBES_TRIED]:
        wide = tube.centres[tube.radii_mm > 0.8 * tube.radius_mm]
        point = wide[len(wide) // 2]
        trunk = grow_trunk(chest.coarse, point, 2 * tube.radius_mm)
        if trunk is None or not _leads_into_lungs(chest, trunk, lung_ml):
            continue
        if trunk.carina is not None:
            return trunk
        unforked = unforked or trunk
    return unforked


def _lung_ml(chest: Chest) -> np.ndarray:
    """Per slice of blocks, the volume inside the body that is like lung: aerated, but not pure gas."""
    like_lung = chest.hollow & chest.within_body & (chest.blocks.voxels > -975)
    return np.asarray(np.count_nonzero(like_lung, axis=(1, 2)) * chest.blocks.voxel_ml)


def _leads_into_lungs(chest: Chest, trunk: Trunk, lung_ml: np.ndarray) -> bool:
    """Whether the trunk is long, starts above most of the lungs, and ends at their level."""
    lowest = trunk.voxels[trunk.voxels[:, 0].argmin()]
    bottom, top = np.rint(chest.blocks.to_index(chest.coarse.to_ras([lowest, trunk.top]))[:, 0]).astype(int)
    bottom, top = max(bottom, 0), max(top, 0)
    length_mm = (top - bottom) * chest.blocks.spacing_mm[0]
    enough_ml = max(_LEAST_LUNG_ML, 0.03 * trunk.diameter_mm**3)
    forks = trunk.carina is not None
    return bool(
        length_mm > (2 if forks else 4) * trunk.diameter_mm
        and lung_ml[bottom:top].sum() > enough_ml / 3
        and lung_ml[: bottom + 1 if not forks else top].sum() > enough_ml
        and lung_ml[top + 1 :].sum() < (0.4 if forks else 0.1) * lung_ml.sum()
    )
