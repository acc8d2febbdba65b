"""Training patches from simulated chests: exact truth, and diseases that the real scans lack."""

from dataclasses import replace

import numpy as np

from airwayvessel.phantoms import anatomy
from airwayvessel.phantoms.painting import Canvas
from Testing import shared_data
from Testing.real_trees import tubes_of
from Testing.training.network.imaging import CUT, cut, field, random_scan, sheet, to_tile

CHEST_MM = 0.55
# The narrowest airway that is asked for. It is drawn a little wider, so that it is a connected line.
MIN_RADIUS_MM = 0.5
LINE_RADIUS_MM = 0.65
_FIRST, _LAST = np.array([(-170, -85, -135), (100, 105, 135)], float)


class SimulatedChest:
    def __init__(self, tree_name, rng):
        if tree_name:
            bronchi, _ = tubes_of(shared_data.tree(tree_name))
            bronchi = bronchi.with_radii(np.maximum(bronchi.radii, rng.uniform(0.55, 0.75)))
        else:
            bronchi = anatomy.central_bronchi(rng)
        trees = anatomy.grow_trees(bronchi, rng, ends=9000)
        bronchi = trees.bronchi
        # Whole regions dilate or narrow, and single nodes are stenosed or plugged.
        radii = bronchi.radii * np.exp(
            0.22 * _regional(bronchi.points, rng) + rng.normal(0, 0.07, len(bronchi.radii))
        )
        walls = trees.wall_mm * np.exp(0.25 * _regional(bronchi.points, rng) - 0.1)
        outer = (radii + walls) * (radii > 0.3)
        stenosed = (rng.random(len(radii)) < 0.015) & (radii > 0.9)
        radii = np.where(stenosed, np.maximum(radii * rng.uniform(0.2, 0.6, len(radii)), 0.55), radii)
        radii *= (rng.random(len(radii)) > 0.004) & (radii > 0.3)

        canvas = Canvas(tuple(((_LAST - _FIRST) / CHEST_MM).astype(int)), np.full(3, CHEST_MM), _FIRST)
        self.channels = np.empty((*canvas.shape, 4), np.uint8)
        # An artery keeps its bronchus company, but does not always touch it.
        drift = np.stack([_regional(trees.arteries.points, rng) for _ in range(3)], axis=1)
        arteries = replace(trees.arteries, points=trees.arteries.points + rng.uniform(0.3, 1.3) * drift)
        tissue = np.maximum(canvas.tubes(arteries, trees.veins), 1 - canvas.solid(anatomy.lungs))
        self.channels[..., 0] = 255 * (tissue * (1 - canvas.solid(anatomy.gas)))
        self.channels[..., 1] = 255 * canvas.tubes(bronchi.with_radii(outer))
        self.channels[..., 2] = 255 * canvas.tubes(bronchi.with_radii(radii))
        wanted = np.maximum(radii, LINE_RADIUS_MM) * (radii >= MIN_RADIUS_MM)
        self.channels[..., 3] = 255 * canvas.tubes(bronchi.with_radii(wanted))

        lengths = np.linalg.norm(bronchi.points - bronchi.points[bronchi.parents], axis=1)
        inside = ((bronchi.points > _FIRST) & (bronchi.points < _LAST)).all(axis=1)
        chance = lengths * inside * np.where(radii >= MIN_RADIUS_MM, np.minimum(radii, 3) ** 1.5, 0.01)
        self.centres = (rng.choice(bronchi.points, 50000, p=chance / chance.sum()) - _FIRST) / CHEST_MM

    def patch(self, rng):
        """Hounsfield units, the share of each voxel that is airway, and where that is known."""
        centre = self.centres[rng.integers(len(self.centres))] + rng.normal(0, 4 / CHEST_MM, 3)
        cube = cut(self.channels, CHEST_MM, centre, rng.uniform(0.85, 1.3), rng)
        tissue, outer, lumen, target = cube / 255
        if rng.random() < 0.1:
            tissue = np.maximum(tissue, _beyond(rng) * np.clip(field(12, rng) + 2, 0, 1))
            tissue = np.maximum(tissue, _beyond(rng) * rng.integers(2))
        density = rng.uniform(0.28, 1.1) * (1 + 0.18 * field(2.5, rng))
        wall = np.maximum(outer - lumen, 0) * np.clip(density, 0.15, 1)
        if lumen.mean() > 0.012 and rng.random() < 0.2:
            filled = _secretion(rng)
            wall, lumen, target = wall + lumen * filled, lumen * (1 - filled), target * (1 - filled)
        solid = np.maximum(np.minimum(tissue, 1 - lumen), wall)
        hu = diseased(rng.uniform(-930, -760) + rng.uniform(3, 30) * field(1.2, rng), rng)
        hu += solid * (rng.uniform(-60, 60) - hu) + lumen * (rng.uniform(-1005, -950) - hu)
        hu += (rng.random() < 0.25) * rng.uniform(0, 300) * np.maximum(tissue - outer, 0) ** 2
        if rng.random() < 0.12:
            hu, lumen = _moved(hu, lumen, rng)
        across = rng.uniform(0.27, 0.65)
        along = rng.uniform(0.27, 0.75) if rng.random() < 0.93 else rng.uniform(0.75, 1.1)
        tile = random_scan(hu, (along, across, across), 5 * 10 ** rng.random(), rng)
        target = to_tile(target)
        return tile, target, (to_tile(lumen) < 0.06) | (target > 0.02)


def _beyond(rng):
    """The side of a surface that is away from the middle, mostly. Two make the wedge of a pleural recess."""
    distance = sheet(rng)
    return np.clip(0.5 - distance * np.sign(distance.mean()) / 0.6, 0, 1)


def _secretion(rng):
    """Fluid or froth that partly fills a wide airway."""
    level = np.clip(0.5 + (sheet(rng) + rng.uniform(0, 1) * field(2.5, rng)) / 0.6, 0, 1)
    return level * np.clip(rng.uniform(0.6, 1.3) + 0.2 * field(1.2, rng), 0.5, 1)


def _moved(hu, lumen, rng):
    """The heart's beat doubles each vessel, and the dark line between the two is no airway."""
    shift, share = rng.integers(-5, 6, 2), rng.uniform(0.25, 0.5)

    def ghost(cube):
        return np.pad(cube, ((0, 0), (5, 5), (5, 5)), "edge")[:, *(slice(5 + s, 5 + s + CUT) for s in shift)]

    return hu + share * (ghost(hu) - hu), np.maximum(lumen, ghost(lumen))


def _regional(points, rng):
    return np.sin(points @ rng.normal(0, 0.06, (3, 3)) + rng.uniform(0, 7, 3)).sum(axis=1) / 1.2


def diseased(lung_hu, rng):
    """Parenchyma with, by chance, ground glass, consolidation, emphysema, a fissure or a septum."""
    lung_hu += rng.uniform(0, 20) * field(5, rng)
    chance = rng.random()
    if chance < 0.14:
        dense = np.clip(field(12, rng) + 0.4 * field(2.5, rng) + rng.uniform(-0.5, 1.5), 0, 1)
        lung_hu += dense * (rng.uniform(-600, 100) - lung_hu)
    elif chance < 0.32:
        holes = np.clip(3 * (field(rng.choice([2.5, 5, 12]), rng) + rng.uniform(-1, 1)), 0, 1)
        lung_hu += holes * (rng.uniform(-1000, -965) - lung_hu)
    if rng.random() < 0.2:
        lung_hu += np.clip(1 - np.abs(sheet(rng)) / 0.6, 0, 1) * rng.uniform(60, 500)
    return np.minimum(lung_hu, 40)
