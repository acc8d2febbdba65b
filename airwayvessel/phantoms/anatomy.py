"""The shapes of an adult chest, in millimetres from the carina: superior, posterior, left.

A shape is a function of the three coordinates that is positive inside, and near its surface about the
distance to it.
"""

from dataclasses import dataclass, replace

import numpy as np

from airwayvessel.phantoms.trees import TubeTree, alongside, clear_of, fill_space, with_twigs

Coordinate = np.ndarray

# Name: parent, end point, lumen radius.
_BRONCHI = {
    "top": ("top", (125, -12, 0), 8.0),
    "trachea": ("top", (60, -5, 0), 8.6),
    "carina": ("trachea", (0, 0, -2), 8.4),
    "right origin": ("carina", (-7, 0, -8), 7.0),
    "right main": ("right origin", (-19, 1, -20), 6.6),
    "right upper origin": ("right main", (-17, 1, -29), 4.4),
    "right upper": ("right upper origin", (-12, 1, -41), 4.2),
    "intermedius": ("right main", (-29, 3, -25), 5.2),
    "intermedius end": ("intermedius", (-47, 4, -33), 5.0),
    "middle origin": ("intermedius end", (-51, -4, -38), 3.0),
    "middle": ("middle origin", (-58, -17, -48), 2.9),
    "right lower": ("intermedius end", (-62, 14, -42), 4.3),
    "left origin": ("carina", (-7, 1, 7), 6.0),
    "left main": ("left origin", (-29, 7, 38), 5.6),
    "left upper origin": ("left main", (-28, 3, 46), 4.5),
    "left upper": ("left upper origin", (-25, -2, 55), 4.4),
    "left lower": ("left main", (-48, 20, 49), 4.4),
}
_VEINS = [((-38, -12, -38), 5.5), ((-72, 18, -34), 5.5), ((-42, -10, 42), 5.0), ((-70, 24, 38), 5.5)]
_LEFT_ATRIUM = (-60, 0, 2)
_PULMONARY_TRUNK = (-36, -42, 27)
# The trunk and the main arteries: parent, point, radius. The left one arches over its bronchus.
_MAIN_ARTERIES = [
    (0, _PULMONARY_TRUNK, 12.0),
    (0, (-17, -22, 16), 12.0),
    (1, (-24, -17, -8), 9.0),
    (2, (-25, -12, -30), 7.5),
    (1, (-8, -6, 32), 9.0),
    (4, (-13, 11, 46), 7.5),
]
_LUNG_BOUNDS = ((-190, -90, -145), (100, 110, 145))
# Vessels and bronchi end this far short of the pleura, where a scan no longer shows them.
_CLEAR_RIM_MM = 5.0


@dataclass(frozen=True, eq=False)
class Trees:
    bronchi: TubeTree
    wall_mm: np.ndarray
    """At each node of the bronchi."""
    arteries: TubeTree
    veins: TubeTree


def central_bronchi(rng: np.random.Generator) -> TubeTree:
    names = list(_BRONCHI)
    parents, points, radii = zip(*_BRONCHI.values(), strict=True)
    jitter = rng.normal(0, 0.7, (len(names), 3))
    return TubeTree(points + jitter, np.array([names.index(name) for name in parents]), np.array(radii))


def grow_trees(bronchi: TubeTree, rng: np.random.Generator, ends: int = 5000) -> Trees:
    """Continue `bronchi` to about `ends` tips, with an artery beside each and veins in between."""
    bronchi = fill_space(bronchi, _points_in_lungs(ends, rng), rng)
    wall = np.minimum(0.12 + 0.36 * bronchi.radii, 0.9 + 0.12 * bronchi.radii)
    calibre = 0.1 + bronchi.radii * rng.uniform(1.0, 1.35)
    arteries = alongside(bronchi, bronchi.radii + wall * rng.uniform(0.5, 1.1) + calibre, rng)
    # Beside the trachea and main bronchi runs no artery of their size.
    arteries = with_twigs(arteries.with_radii(calibre * (bronchi.radii < 5.5)), 0.2, rng)
    hila, radii = zip(*_VEINS, strict=True)
    veins = TubeTree(np.array([_LEFT_ATRIUM, *hila], float), np.zeros(5, int), np.array([9.0, *radii]))
    return Trees(
        bronchi, wall, arteries, with_twigs(fill_space(veins, _points_in_lungs(ends, rng), rng), 0.2, rng)
    )


def untangled(trees: Trees) -> Trees:
    """With the main arteries, and no vessel that runs through a bronchus or through the other tree."""
    walls = trees.bronchi.with_radii(trees.bronchi.radii + 0.8 * trees.wall_mm)
    arteries = clear_of(_with_main_arteries(trees.arteries), [walls], 0.0)
    return replace(trees, arteries=arteries, veins=clear_of(trees.veins, [walls, arteries], 1.0))


def _with_main_arteries(arteries: TubeTree) -> TubeTree:
    """From the pulmonary trunk to where each of the arteries beside the bronchi starts."""
    parents, points, radii = map(np.array, zip(*_MAIN_ARTERIES, strict=True))
    starts = np.flatnonzero((arteries.radii > 0) & (arteries.radii[arteries.parents] == 0))
    nearest = np.linalg.norm(arteries.points[starts, None] - points, axis=2).argmin(axis=1)
    joined = arteries.parents.copy()
    joined[starts] = len(joined) + nearest
    return replace(arteries, parents=joined).extended(points, parents + len(joined), radii)


def _points_in_lungs(count: int, rng: np.random.Generator) -> np.ndarray:
    points = rng.uniform(*_LUNG_BOUNDS, (8 * count, 3))
    return points[lungs(*points.T) > _CLEAR_RIM_MM][:count]


def _ellipsoid(offsets: tuple[Coordinate, ...], semi_axes: tuple[float, ...], power: float = 2) -> np.ndarray:
    norm = sum(np.abs(offset / axis) ** power for offset, axis in zip(offsets, semi_axes, strict=True))
    return np.asarray((1 - norm ** (1 / power)) * min(semi_axes))


def _rib_cage(z: Coordinate, y: Coordinate, x: Coordinate) -> np.ndarray:
    return _ellipsoid((np.maximum(z + 110, 0), y - 10, x), (215, 95, 138), power=2.5)


def lungs(z: Coordinate, y: Coordinate, x: Coordinate) -> np.ndarray:
    diaphragm = z + 128 + 8 * np.tanh(x / 30) + ((np.abs(x) - 60) ** 2 + (y + 5) ** 2) / 150
    mediastinum = np.abs(x) - 7 - 17 * np.exp(-(((y + 5) / 45) ** 2)) - 0.25 * np.maximum(z - 50, 0)
    hilum = -_ellipsoid((z + 32, y - 2, x), (38, 24, 50))
    spine = -_ellipsoid((np.minimum(y - 55, 0), x), (27, 25))
    inside = np.minimum(np.minimum(_rib_cage(z, y, x), diaphragm), np.minimum(mediastinum, hilum))
    return np.minimum(np.minimum(inside, spine), -heart(z, y, x) - 2)


def heart(z: Coordinate, y: Coordinate, x: Coordinate) -> np.ndarray:
    return _ellipsoid((z + 92, y + 34, x - 17), (55, 46, 60))


def body(z: Coordinate, y: Coordinate, x: Coordinate) -> np.ndarray:
    return _ellipsoid((0 * z, y - 12, x), (999, 118, 162), power=2.6)


def muscle(z: Coordinate, y: Coordinate, x: Coordinate) -> np.ndarray:
    """All but the fat under the skin and in the upper mediastinum."""
    fat = _ellipsoid((z - 25, y + 15, x), (75, 55, 24))
    aorta = _ellipsoid((np.maximum(z - 30, 0), y + 36, x + 4), (15, 15, 15))
    return np.maximum(np.minimum(body(z, y, x) - 10, -fat), aorta)


def bone(z: Coordinate, y: Coordinate, x: Coordinate) -> np.ndarray:
    ribs = _ellipsoid((_rib_cage(z, y, x) + 7, (z - 0.35 * y) % 28 - 14), (4, 7))
    vertebrae = np.minimum(_ellipsoid((y - 54, x), (17, 19)), 11 - np.abs(z % 26 - 13))
    return np.maximum(ribs, vertebrae)


def gas(z: Coordinate, y: Coordinate, x: Coordinate) -> np.ndarray:
    """Air in the oesophagus and the stomach, which is neither airway nor lung."""
    oesophagus = _ellipsoid((z - 35, y - 16, x - 6), (45, 3.5, 6))
    return np.maximum(oesophagus, _ellipsoid((z + 168, y + 5, x - 62), (15, 26, 30)))
