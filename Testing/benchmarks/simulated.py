"""Lumen Dice on CT simulated from real trees that no model was trained on."""

import numpy as np
from scipy import ndimage

from airwayvessel.contract.labels import LUMEN
from airwayvessel.imaging.resample import resample_block
from airwayvessel.imaging.volume import Volume, bounding_box
from airwayvessel.phantoms import anatomy
from airwayvessel.phantoms.chest import FIELD_MM, Scanner, attenuation, scan
from airwayvessel.phantoms.painting import Canvas
from airwayvessel.pipeline import analyse_airways
from Testing import shared_data
from Testing.benchmarks.scoring import Centreline, dice, distance_to
from Testing.real_trees import tubes_of

SPACING_MM = np.array([1.0, 0.7, 0.7])
SCANNERS = {"smooth": Scanner((1.4, 1.2, 1.2), 12.0), "sharp": Scanner((0.8, 0.6, 0.6), 60.0)}
THINNEST_WALL_MM = 0.5
CENTRAL_RADIUS_MM = 3.0


def simulated_trees():
    for name in shared_data.LEFT_OUT_TREES:
        rng = np.random.default_rng(0)
        ideal, truth = _chest_around(shared_data.tree(name), rng)
        centreline = Centreline.of(ideal.with_voxels(truth))
        box = bounding_box(truth, 4)
        deep = ndimage.distance_transform_edt(truth[box], SPACING_MM) > CENTRAL_RADIUS_MM
        peripheral = ndimage.distance_transform_edt(~deep, SPACING_MM) > 2 * CENTRAL_RADIUS_MM
        for kernel, scanner in SCANNERS.items():
            labels = analyse_airways(scan(ideal, scanner, rng)).tree.labels
            lumen = labels.voxels == LUMEN.value
            covered = distance_to(centreline.points, labels.to_ras(np.argwhere(labels.voxels))) <= 1
            yield {
                "tree": name,
                "scanner": kernel,
                "lumen_dice": dice(lumen, truth),
                "peripheral_dice": dice(lumen[box] & peripheral, truth[box] & peripheral),
                "coverage_percent": 100 * np.average(covered, weights=centreline.lengths),
            }


def _chest_around(mask, rng):
    """Unblurred Hounsfield units of a chest whose airway lumen is the mask itself, and that lumen."""
    tubes, first_voxel = tubes_of(mask)
    first, last = np.array(FIELD_MM, float)
    last[0] = min(last[0], tubes.points[:, 0].max() - 3)  # The scan ends within the trachea, as real ones do.
    canvas = Canvas(tuple(((last - first) / SPACING_MM).astype(int)), SPACING_MM, first)
    padded = mask.regridded(np.pad(mask.voxels, 3), -3)
    start = (first - first_voxel) / mask.spacing_mm + 3
    lumen = np.clip(resample_block(padded, start, canvas.shape, SPACING_MM).voxels, 0, 1)
    truth = lumen >= 0.5

    trees = anatomy.grow_trees(tubes, rng, ends=3000)
    walls = tubes.with_radii(tubes.radii + trees.wall_mm[: len(tubes.radii)])
    parenchyma = canvas.solid(anatomy.lungs) * (1 - canvas.tubes(walls, trees.arteries, trees.veins))
    box = bounding_box(truth, 4)
    outside_mm = ndimage.distance_transform_edt(~truth[box], SPACING_MM)
    parenchyma[box] *= np.clip((outside_mm - THINNEST_WALL_MM) / SPACING_MM[1], 0, 1)
    return Volume.upright(attenuation(canvas, parenchyma, lumen, rng), SPACING_MM), truth
