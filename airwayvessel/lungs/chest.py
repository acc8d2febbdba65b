"""A first look at the scan: where the body is, and the spaces of air inside it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from airwayvessel.contract.errors import InputError
from airwayvessel.imaging.volume import Volume, bounding_box
from airwayvessel.lungs.grids import coarsen, dilate, erode, with_neighbours
from airwayvessel.lungs.hounsfield import require_hounsfield

AIR_HU = -500
"""Halfway between air and soft tissue."""
NO_LUNGS = "No lungs were found: the volume does not look like a chest CT. Give a scan of the whole chest."

_COARSE_MM = 1.5
_FEWEST_COARSE_COLUMNS = 160  # An infant's small field of view gets finer voxels.
_WIDEST_AIRWAY_MM2 = 1200.0
_GAS_HU = -975
_TISSUE_HU = -250
_TABLE_SHELL_MM = 4.5  # Half the thickness below which a structure is table, cable or blanket.


@dataclass(frozen=True, eq=False)
class Chest:
    """What the trachea and the lungs both start from. The masks are on the grid of `blocks`."""

    ct: Volume
    coarse: Volume
    """Mean HU in voxels of about 1.5 mm."""
    blocks: Volume
    """Mean HU in voxels of about 3 mm, cropped to the body."""
    hollow: np.ndarray
    """Blocks of the field of view with no wall through them, however thin."""
    in_view: np.ndarray
    """The columns of blocks that are not padding."""
    within_body: np.ndarray
    """Blocks with the body on two opposite sides."""
    wide_air: np.ndarray
    """Hollow blocks in an axial section too large for an airway."""
    lung_ml: np.ndarray
    """For each slice of blocks, the volume that is like lung: in the body and aerated, but not pure gas."""
    midline: float
    """The body's centre, as an index along the last axis."""


def survey(ct: Volume | Chest) -> Chest:
    """Check that a volume is a CT of a body, and make the coarse copies that the search works on."""
    if isinstance(ct, Chest):
        return ct
    require_hounsfield(ct)
    coarse_mm = np.clip(ct.shape[2] * ct.spacing_mm[2] / _FEWEST_COARSE_COLUMNS, _COARSE_MM / 2, _COARSE_MM)
    coarse = coarsen(ct, coarse_mm)
    blocks = coarsen(coarse, 2 * coarse_mm)
    body = _body(blocks)
    box = bounding_box(body, 3)
    in_view = _in_view(blocks.voxels)[box[1:]]
    hollow = (coarsen(coarse, 2 * coarse_mm, brightest=True).voxels[box] < AIR_HU) & in_view
    blocks, body = blocks.crop(box), body[box]
    within_body = _between(body, axis=0) | _between(body, axis=1) | _between(body, axis=2)
    wide_air, lung_ml = _axial_air(blocks, hollow, within_body)
    midline = np.average(np.arange(body.shape[2]), weights=np.count_nonzero(within_body, axis=(0, 1)))
    return Chest(ct, coarse, blocks, hollow, in_view, within_body, wide_air, lung_ml, float(midline))


def _axial_air(blocks: Volume, hollow: np.ndarray, within_body: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Chest.wide_air` and `Chest.lung_ml`. Slice by slice, the mouth does not join the lungs to the room."""
    in_plane = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))
    section = ndimage.label(hollow, in_plane)[0][hollow]
    size = np.bincount(section)
    wide, like_lung = np.zeros_like(hollow), np.zeros_like(hollow)
    wide[hollow] = (size * blocks.spacing_mm[1:].prod() > _WIDEST_AIRWAY_MM2)[section]
    like_lung[hollow] = (np.bincount(section, within_body[hollow]) > 0.6 * size)[section]
    like_lung &= blocks.voxels > _GAS_HU
    return wide, np.count_nonzero(like_lung, axis=(1, 2)) * blocks.voxel_ml


def _body(blocks: Volume) -> np.ndarray:
    solid = erode(blocks.voxels > _TISSUE_HU, _TABLE_SHELL_MM, blocks.spacing_mm)
    pieces, count = ndimage.label(solid)
    if not count:
        raise InputError("The volume shows no body, only noise or thin structures. Give a chest CT.")
    sizes = np.bincount(pieces[solid])
    solid[solid] = (sizes >= 0.2 * sizes.max())[pieces[solid]]
    # Reaching farther back than the erosion went regains a thin chest wall beside the solid parts.
    return dilate(solid, 2 * _TABLE_SHELL_MM, blocks.spacing_mm) & (blocks.voxels > _TISSUE_HU)


def _in_view(blocks: np.ndarray) -> np.ndarray:
    """Padding looks like air, and would join the room to a lung that the field of view cuts."""
    never_tissue = blocks.max(axis=0) < AIR_HU
    return ~with_neighbours(~ndimage.binary_fill_holes(~never_tissue))


def _between(mask: np.ndarray, axis: int) -> np.ndarray:
    """The voxels from the mask's first to its last along an axis."""
    size = mask.shape[axis]
    first = mask.argmax(axis, keepdims=True).astype(np.int16)
    end = (size - np.flip(mask, axis).argmax(axis, keepdims=True)).astype(np.int16)
    position = np.arange(size, dtype=np.int16).reshape([-1 if a == axis else 1 for a in range(mask.ndim)])
    return (position >= first) & (position < end * mask.any(axis, keepdims=True))
