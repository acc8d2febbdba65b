"""CT simulated from a real pair of vessel trees. It has no bronchi, so only two points tell them apart."""

from functools import partial

import numpy as np
from scipy import ndimage

from airwayvessel.imaging.grids import close, dilate
from airwayvessel.imaging.resample import resample_block
from airwayvessel.phantoms.chest import FAT_HU, LUNG_HU, TISSUE_HU, Scanner, scan, smooth_noise
from airwayvessel.pipeline import airways_for_vessels, analyse_airways, prepare_vessels
from airwayvessel.vessels.corrections import VesselMarks
from Testing import shared_data
from Testing.benchmarks.scoring import Centreline, label_near
from Testing.benchmarks.simulated import SCANNERS

COARSE_MM = 3.0


def two_points():
    for kernel, scanner in (SCANNERS | {"middling": Scanner()}).items():
        ct, truth, (trunk_ras, atrium_ras) = simulated_chest(scanner, np.random.default_rng(1))
        airways = airways_for_vessels(ct, partial(analyse_airways, ct), None, None)
        separator = prepare_vessels(ct, airways)
        labels = separator.draw(separator.label(VesselMarks(trunk_ras[None], atrium_ras[None]))).labels
        right = missed = total = 0
        for value in (1, 2):
            line = Centreline.of(truth.with_voxels(np.isin(truth.voxels, (value, 3))))
            found, lengths = label_near(labels, line.points), line.lengths * (truth.at(line.points) == value)
            right, missed, total = (
                right + lengths @ (found == value),
                missed + lengths @ (found == 0),
                total + lengths.sum(),
            )
        yield {
            "scanner": kernel,
            "centreline_mm": total,
            "right_percent": 100 * right / total,
            "missed_percent": 100 * missed / total,
        }


def simulated_chest(scanner, rng):
    """The CT, the true labels, and a point in the pulmonary trunk and one in the left atrium."""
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
    return scan(truth.with_voxels(hu), scanner, rng), truth, grid.to_ras(deepest)
