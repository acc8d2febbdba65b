"""Where on some slices a bronchus may be, and the paper's way of finding such places."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from airwayvessel.imaging.volume import Volume

_SPECK_MM2 = 2.4
_LARGEST_LUMEN_MM2 = 300.0
_VESSEL_SIGMA_MM = 1.0


@dataclass(frozen=True, eq=False)
class Proposals:
    centres_ras: np.ndarray
    chances: np.ndarray
    """The network's, or else 0."""
    vessels: Volume
    """On the same slices: from 0 to 1, highest in the middle of a vessel."""


def by_threshold(stack: Volume, threshold_hu: float, gap_mm: float) -> Proposals:
    """Dark regions that bright ones enclose. One stops growing at a break in its wall of up to `gap_mm`."""
    pixel_mm, centres = stack.spacing_mm[1:], []
    for k, hu in enumerate(stack.voxels):
        pieces, _ = ndimage.label(hu > threshold_hu, np.ones((3, 3)))
        is_dark = (pieces == 0) | (np.bincount(pieces.ravel()) * pixel_mm.prod() < _SPECK_MM2)[pieces]
        depth = ndimage.distance_transform_edt(is_dark, pixel_mm)
        regions, _ = ndimage.label(depth > (gap_mm + pixel_mm.mean()) / 2)
        sizes = np.bincount(regions.ravel())
        small = np.flatnonzero(sizes[1:] * pixel_mm.prod() < _LARGEST_LUMEN_MM2) + 1
        middles = [
            np.bincount(regions.ravel(), axis.ravel())[small] / sizes[small] for axis in np.indices(hu.shape)
        ]
        centres.append(np.column_stack([np.full(len(small), k), *middles]))
    blood = np.clip((stack.voxels + np.float32(900)) / 950, 0, 1)
    vessels = stack.with_voxels(ndimage.gaussian_filter(blood, (0, *_VESSEL_SIGMA_MM / pixel_mm)))
    return Proposals(stack.to_ras(np.concatenate(centres)), np.zeros(sum(map(len, centres))), vessels)
