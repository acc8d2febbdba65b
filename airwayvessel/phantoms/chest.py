"""A chest CT whose lungs and airways are known exactly."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from airwayvessel.contract.labels import ARTERY, BRIDGED, LEFT_LUNG, LUMEN, RIGHT_LUNG, VEIN
from airwayvessel.imaging.resample import resample_block
from airwayvessel.imaging.volume import Volume
from airwayvessel.phantoms import anatomy
from airwayvessel.phantoms.painting import Canvas
from airwayvessel.phantoms.trees import TubeTree

AIR_HU, LUNG_HU, FAT_HU, TISSUE_HU, BONE_HU = -1000, -870, -100, 35, 450
FIELD_MM = ((-195, -115, -170), (118, 138, 170))
# Narrower bronchi are drawn, but lie under a scanner's resolution and are left out of the truth.
MIN_TRUE_RADIUS_MM = 0.7


@dataclass(frozen=True)
class Scanner:
    blur_fwhm_mm: tuple[float, float, float] = (1.0, 0.9, 0.9)
    """Beyond the blur of the voxels' own size."""
    noise_hu: float = 20.0


@dataclass(frozen=True, eq=False)
class ChestPhantom:
    ct: Volume
    airways: Volume
    """Labelled as a result is: the mucus plug is BRIDGED."""
    lungs: Volume
    vessels: Volume
    """Labelled as a result is. Where the two trees overlap, it is the artery."""
    trees: anatomy.Trees
    """In the anatomy's millimetres: times `scale`, they are S, -A and -R."""


def chest_phantom(
    seed: int = 0,
    spacing_mm: tuple[float, float, float] = (1.0, 0.7, 0.7),
    scale: float = 1.0,
    thickening_mm: float = 0.0,
) -> ChestPhantom:
    """An adult's chest, or at a smaller `scale` a child's, with a mucus plug in one bronchus."""
    rng = np.random.default_rng(seed)
    trees = anatomy.untangled(anatomy.grow_trees(anatomy.central_bronchi(rng), rng, round(3000 * scale**2)))
    trees = replace(trees, wall_mm=trees.wall_mm + thickening_mm / scale)
    first, last = np.array(FIELD_MM, float)
    spacing = np.array(spacing_mm) / scale
    canvas = Canvas(tuple(((last - first) / spacing).astype(int)), spacing, first)

    bronchi = trees.bronchi
    lumen = canvas.tubes(bronchi)
    airways = (
        canvas.tubes(bronchi.with_radii(bronchi.radii * (bronchi.radii * scale >= MIN_TRUE_RADIUS_MM))) >= 0.5
    )
    plug = canvas.tubes(_mucus_plug(bronchi))
    labels = airways * np.where(plug >= 0.5, np.uint8(BRIDGED.value), np.uint8(LUMEN.value))
    lumen *= 1 - plug
    del plug

    lung = canvas.solid(anatomy.lungs)
    left = canvas.first[2] + spacing[2] * np.arange(canvas.shape[2]) > 0
    lungs = (lung >= 0.5) * np.where(left, LEFT_LUNG.value, RIGHT_LUNG.value).astype(np.uint8)
    lung *= 1 - canvas.tubes(bronchi.with_radii(bronchi.radii + trees.wall_mm), trees.arteries, trees.veins)
    hu = attenuation(canvas, lung, lumen, rng)
    del lung
    vessels = _add_central_vessels(hu, canvas, trees, lumen, lungs)
    ct = Volume.upright(hu, spacing_mm, first[::-1] * (-scale, -scale, scale))
    masks = ct.with_voxels(labels), ct.with_voxels(lungs), ct.with_voxels(vessels)
    return ChestPhantom(scan(ct, Scanner(), rng), *masks, trees)


def _add_central_vessels(
    hu: np.ndarray, canvas: Canvas, trees: anatomy.Trees, lumen: np.ndarray, lungs: np.ndarray
) -> np.ndarray:
    """Draw the vessels outside the lungs, in a sheath of fat. Returns the labels of all vessels."""
    both = {VEIN: trees.veins, ARTERY: trees.arteries}
    wide = [tree.with_radii(tree.radii * (tree.radii > 2)) for tree in both.values()]
    sheath = canvas.tubes(*(tree.with_radii(tree.radii + 2 * np.sign(tree.radii)) for tree in wide))
    hu[(sheath > 0.5) & (lungs == 0) & (hu > FAT_HU)] = FAT_HU
    walls = trees.bronchi.with_radii(trees.bronchi.radii + trees.wall_mm)
    free = 1 - canvas.tubes(walls.with_radii(walls.radii * (walls.radii > 2.5)))
    hu += canvas.tubes(*wide) * free * (1 - lumen) * (TISSUE_HU - hu)
    labels = np.zeros(hu.shape, np.uint8)
    for label, tree in both.items():
        labels[(canvas.tubes(tree) >= 0.5) & (free > 0.5) & (lumen < 0.5)] = label.value
    return labels


def _mucus_plug(bronchi: TubeTree) -> TubeTree:
    """In the longest straight stretch of a segmental bronchus."""
    previous = bronchi.parents
    lengths = np.linalg.norm(bronchi.points - bronchi.points[previous], axis=1)
    fits = (bronchi.radii == bronchi.radii[previous[previous]]) & (np.abs(bronchi.radii - 1.7) < 0.3)
    nodes = [previous[np.argmax(lengths * fits)]]
    nodes.append(previous[nodes[0]])
    return TubeTree(bronchi.points[nodes], np.zeros(2, int), bronchi.radii[nodes] + 1.0)


def attenuation(
    canvas: Canvas, parenchyma: np.ndarray, lumen: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Hounsfield units of a body, given the share of each voxel that is aerated lung and airway lumen."""
    hu = canvas.solid(anatomy.body) * np.float32(FAT_HU - AIR_HU) + np.float32(AIR_HU)
    for shape, value in ((anatomy.muscle, TISSUE_HU), (anatomy.bone, BONE_HU), (anatomy.gas, AIR_HU)):
        hu += canvas.solid(shape) * (value - hu)
    texture = LUNG_HU + 22 * smooth_noise(canvas.shape, 1.8 / canvas.spacing, rng)
    hu += parenchyma * (texture - hu) + lumen * (AIR_HU - hu)
    return np.maximum(hu, AIR_HU, out=hu)


def smooth_noise(shape: tuple[int, ...], grain: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random field of about unit spread, whose features are `grain` voxels apart."""
    coarse = rng.standard_normal((np.divide(shape, grain) + 3).astype(int), np.float32)
    return resample_block(Volume.upright(coarse, grain), rng.random(3), shape, 1.0).voxels


def scan(ideal: Volume, scanner: Scanner, rng: np.random.Generator) -> Volume:
    """Blur and noise. The noise passes through the kernel too, so it has a scanner's grain."""
    sigma = np.array(scanner.blur_fwhm_mm) / 2.355 / ideal.spacing_mm
    impulse = np.zeros((15, 15, 15))
    impulse[7, 7, 7] = 1
    gain = np.linalg.norm(ndimage.gaussian_filter(impulse, sigma))
    hu = rng.standard_normal(ideal.shape, np.float32)
    hu *= scanner.noise_hu / gain
    hu += ideal.voxels
    ndimage.gaussian_filter(hu, sigma, output=hu, truncate=3)
    return ideal.with_voxels(np.rint(np.maximum(hu, -1024, out=hu), out=hu).astype(np.int16))
