"""A first look at the scan: where the body is, and the spaces of air inside it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from airwayvessel.contract.errors import InputError
from airwayvessel.imaging.grids import coarsen, dilate, erode, with_neighbours
from airwayvessel.imaging.volume import Volume, bounding_box
from airwayvessel.lungs.hounsfield import require_hounsfield

AIR_HU = -500
"""Halfway between air and soft tissue."""

_COARSE_MM = 1.5
_FEWEST_COARSE_COLUMNS = 160  # An infant's small field of view gets finer voxels.
_WIDEST_AIRWAY_MM2 = 1200.0
_SMALL_ADULT_MM2 = 30_000.0  # The section of the body, or of as much as a narrow field of view shows.
_SMALLEST_SCALE = 0.4
_APEX_SHARE = 0.15  # Of the fullest slice's lung.
_GAS_HU = -975
_FAINTEST_WALL_HU = 170  # Above the lung: the trachea's wall can be this faint beside a hyperinflated one.
_IN_PLANE = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))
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
    """Air in an axial section too large for an airway."""
    lung_ml: np.ndarray
    """For each slice of blocks, the volume that is like lung: in the body and aerated, but not pure gas."""
    lung_hu: float
    midline: float
    """The body's centre, as an index along the last axis."""
    scale: float
    """1 for any adult, and down to 0.4 for an infant."""

    def beside_lung(self, points_ras: np.ndarray) -> np.ndarray:
        """Whether each point is at a level with more lung than the apices have."""
        heights = self.blocks.to_index(points_ras)[..., 0]
        lung_ml = np.interp(heights, np.arange(len(self.lung_ml)), self.lung_ml)
        return np.asarray(lung_ml >= _APEX_SHARE * self.lung_ml.max())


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
    brightest = np.where(in_view, coarsen(coarse, 2 * coarse_mm, brightest=True).voxels[box], 0)
    hollow = brightest < AIR_HU
    blocks, body = blocks.crop(box), body[box]
    within_body = _between(body, axis=0) | _between(body, axis=1) | _between(body, axis=2)
    block_mm2 = blocks.spacing_mm[1:].prod()
    body_mm2 = np.count_nonzero(within_body, axis=(1, 2)).max() * block_mm2
    scale = float(np.clip(np.sqrt(body_mm2 / _SMALL_ADULT_MM2), _SMALLEST_SCALE, 1))
    like_lung = _sections_inside(hollow, within_body) & (blocks.voxels > _GAS_HU)
    lung_ml = np.count_nonzero(like_lung, axis=(1, 2)) * blocks.voxel_ml
    lung_hu, lung_peak_hu = (
        np.median(hu[like_lung][::8]) if like_lung.any() else AIR_HU for hu in (blocks.voxels, brightest)
    )
    wall_hu = min(lung_peak_hu + _FAINTEST_WALL_HU, AIR_HU)
    wide_air = _wide_sections(brightest < wall_hu, _WIDEST_AIRWAY_MM2 * scale**2 / block_mm2)
    midline = np.average(np.arange(body.shape[2]), weights=np.count_nonzero(within_body, axis=(0, 1)))
    return Chest(
        ct,
        coarse,
        blocks,
        hollow,
        in_view,
        within_body,
        wide_air,
        lung_ml,
        float(lung_hu),
        float(midline),
        scale,
    )


def _wide_sections(air: np.ndarray, most_blocks: float) -> np.ndarray:
    section = ndimage.label(air, _IN_PLANE)[0][air]
    wide = np.zeros_like(air)
    wide[air] = (np.bincount(section) > most_blocks)[section]
    return wide


def _sections_inside(air: np.ndarray, within_body: np.ndarray) -> np.ndarray:
    """Taken slice by slice, so that the mouth does not join the lungs to the room."""
    section = ndimage.label(air, _IN_PLANE)[0][air]
    inside = np.zeros_like(air)
    inside[air] = (np.bincount(section, within_body[air]) > 0.6 * np.bincount(section))[section]
    return inside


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
