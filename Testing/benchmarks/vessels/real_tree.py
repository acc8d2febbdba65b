"""CT simulated from a real pair of vessel trees. It has no bronchi, so only two points tell them apart."""

import numpy as np
from scipy import ndimage

from airwayvessel.imaging.grids import close, dilate
from airwayvessel.imaging.resample import resample_block
from airwayvessel.phantoms.chest import FAT_HU, LUNG_HU, TISSUE_HU, scan, smooth_noise
from Testing import shared_data

COARSE_MM = 3.0


def simulated_chest(scanner, rng):
    """The CT, its lungs, the true labels, and a point in the pulmonary trunk and one in the left atrium."""
    truth = shared_data.vessel_trees()
    truth = truth.regridded(np.pad(truth.voxels, ((16, 0), (0, 0), (0, 0))), (-16, 0, 0))
    shape = (np.multiply(truth.shape, truth.spacing_mm) / COARSE_MM).astype(int)

    def coarse(mask):
        return resample_block(truth.with_voxels(mask), 0, shape, COARSE_MM)

    grid = coarse(truth.voxels > 0)
    spacing = grid.spacing_mm
    depths = [ndimage.distance_transform_edt(coarse(truth.voxels == n).voxels > 0.5, spacing) for n in (1, 2)]
    deepest = [np.array(np.unravel_index(depth.argmax(), shape)) for depth in depths]
    centre = dilate(np.maximum(*depths) > 9, 16, spacing)
    off_midline = (np.arange(shape[2]) - deepest[1][2]) * COARSE_MM
    outer = (grid.voxels > 0.03) & ~centre
    lungs = sum(dilate(close(outer & (off_midline * side > 12), 24, spacing), 8, spacing) for side in (-1, 1))
    lungs = (lungs > 0) & ~centre & (np.abs(off_midline) > 6)

    def fine(mask):
        smooth = grid.with_voxels(ndimage.gaussian_filter(mask.astype(np.float32), 1))
        return np.clip(4 * resample_block(smooth, 0, truth.shape, truth.spacing_mm).voxels - 1.5, 0, 1)

    lung = fine(lungs)
    hu = -1000 + fine(dilate(close(lungs, 45, spacing) | centre, 24, spacing)) * np.float32(1000 + FAT_HU)
    hu += fine(dilate(lungs, 12, spacing) & ~close(lungs, 60, spacing)) * (TISSUE_HU - hu)
    hu += lung * (LUNG_HU + 22 * smooth_noise(truth.shape, 1.8 / truth.spacing_mm, rng) - hu)
    hu[truth.voxels > 0] = TISSUE_HU
    sides = np.where(np.arange(truth.shape[2]) * truth.spacing_mm[2] > deepest[1][2] * COARSE_MM, 2, 1)
    lungs = truth.with_voxels((lung > 0.5) * sides.astype(np.uint8))
    return scan(truth.with_voxels(hu), scanner, rng), lungs, truth, grid.to_ras(deepest)
