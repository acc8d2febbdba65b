"""The two lungs as a label map on the scan's own grid."""

from contextlib import suppress

import numpy as np
from scipy import ndimage

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.labels import LEFT_LUNG, RIGHT_LUNG
from airwayvessel.imaging.grids import close, nearest_on
from airwayvessel.imaging.volume import Volume, bounding_box
from airwayvessel.lungs.aerated import aerated_lung
from airwayvessel.lungs.chest import Chest, survey
from airwayvessel.lungs.mediastinum import dividing_sheet
from airwayvessel.lungs.pleura import paint_lung
from airwayvessel.lungs.trachea import Trachea, find_trachea

# Radii of closing, for an adult.
_VESSEL_MM = 8.0
_LESION_MM = 24.0
_ADULT_WIDTH_MM = 260.0
_BONE_HU = 200


def find_lungs(ct: Volume | Chest, trachea: Trachea | None = None) -> Volume:
    """Labels 1 right and 2 left. Given no trachea, it looks for one, and does without if there is none."""
    chest = survey(ct)
    blocks = chest.blocks
    if trachea is None:
        with suppress(InputError):
            trachea = find_trachea(chest)
    airway = nearest_on(trachea.trunk, blocks) if trachea else np.zeros(blocks.shape, bool)
    lung, other_air = aerated_lung(chest, airway)
    midline_ras = trachea.seed_ras if trachea else blocks.to_ras([0, 0, chest.midline])
    sheet = dividing_sheet(chest.coarse, blocks.with_voxels(lung), midline_ras)
    on_left = np.arange(blocks.shape[2]) >= _columns_of(sheet, chest.coarse, blocks)[:, :, None]
    boundary = _columns_of(sheet, chest.coarse, chest.ct)
    scale = min(np.ptp(np.flatnonzero(lung.any(axis=(0, 1)))) * blocks.spacing_mm[2] / _ADULT_WIDTH_MM, 1)

    labels = np.zeros(chest.ct.shape, np.uint8)
    for label, side in [(RIGHT_LUNG, lung & ~on_left), (LEFT_LUNG, lung & on_left)]:
        if np.count_nonzero(side) < 0.005 * np.count_nonzero(lung):
            continue
        is_left = label is LEFT_LUNG
        box = bounding_box(side, _LESION_MM / blocks.spacing_mm + 1)
        whole = _filled(side[box], blocks.crop(box), is_left, max(scale, 0.4))
        paint_lung(labels, chest.ct, blocks.crop(box).with_voxels(whole), other_air[box], boundary, label)
    return chest.ct.with_voxels(labels)


def _columns_of(sheet: Volume, coarse: Volume, grid: Volume) -> np.ndarray:
    """For each row of `grid`, the continuous column where the sheet crosses it."""
    first = sheet.to_index(grid.to_ras([0, 0, 0]))
    step = grid.spacing_mm / sheet.spacing_mm
    columns = ndimage.affine_transform(
        sheet.voxels[:, :, 0], np.diag(step[:2]), first[:2], grid.shape[:2], order=1, mode="nearest"
    )
    return np.asarray((columns - coarse.to_index(grid.to_ras([0, 0, 0]))[2]) / step[2], np.float32)


def _filled(aerated: np.ndarray, blocks: Volume, is_left: bool, scale: float) -> np.ndarray:
    """One lung with its vessels, and with the dense disease that aerated lung partly surrounds."""
    spacing = blocks.spacing_mm
    margin = np.ceil(_LESION_MM * scale / spacing).astype(int) + 1
    tight = bounding_box(aerated)
    padding = [
        (max(m - s.start, 0), max(m - n + s.stop, 0))
        for m, s, n in zip(margin, tight, aerated.shape, strict=True)
    ]
    unpad = tuple(slice(before, before + n) for (before, _), n in zip(padding, aerated.shape, strict=True))
    padded = np.pad(aerated, padding)
    lung = close(padded, _VESSEL_MM * scale, spacing)[unpad]
    # Only hollows with lung between them and the mediastinum: the others hold the hilum, heart and aorta.
    outwards = np.s_[:, :, :: 1 if is_left else -1]
    beyond_lung = np.logical_or.accumulate(aerated[outwards], axis=2)[outwards]
    lung |= close(padded, _LESION_MM * scale, spacing)[unpad] & beyond_lung & (blocks.voxels < _BONE_HU)
    tight = bounding_box(lung, 1)
    gaps, _ = ndimage.label(~np.pad(lung[tight], 1))
    lung[tight] = gaps[1:-1, 1:-1, 1:-1] != gaps[0, 0, 0]
    return lung
