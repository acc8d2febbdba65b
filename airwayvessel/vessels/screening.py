"""Which particles are pulmonary vessels, and not a mass, consolidation, a fissure or the pleura."""

import numpy as np

from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.forest import accumulate_up, roots
from airwayvessel.tubes.sections import rings, unit
from airwayvessel.vessels.assembly import Assembly, nearest_hilum

_AERATED_HU = -550
_WIDEST_TIP_MM = 3.0
_SHORTEST_TREE_MM, _SURE_TREE_MM = 30.0, 150.0
_LEAST_OUTWARD = 0.55
_WIDEST_HILAR_MM = 7.0


def fitting_radius_mm(downstream_mm: np.ndarray) -> np.ndarray:
    """By Murray's law, scaled so that one lung's 5 m of arteries are fed by a radius of 11 mm."""
    return 0.365 * downstream_mm**0.4


def is_vessel(ct: Volume, tree: Assembly, in_lung: np.ndarray, hila_ras: np.ndarray) -> np.ndarray:
    """A wide vessel feeds many clean tubes, and a small tree runs outward. All outside the lungs stays."""
    particles, parent = tree.particles, tree.parent
    points, radii = particles.points_ras, particles.radii_mm
    around = rings(ct, points, particles.directions, radii[:, None] + 2.5, 8, 1.5)
    clean = in_lung & ((around > _AERATED_HU).mean(axis=(0, 2, 3)) < 0.3)
    clean_mm = np.minimum(tree.step_mm, 3) * clean
    widest_mm = fitting_radius_mm(accumulate_up(parent, clean_mm)) * 1.15 + _WIDEST_TIP_MM * clean
    kept = ~in_lung | (radii < widest_mm)

    parent = np.where(kept & kept[parent] & in_lung[parent], parent, -1)
    root = roots(parent)
    from_hilum = points - hila_ras[nearest_hilum(points, hila_ras)]
    outward = np.abs(np.einsum("ni,ni->n", unit(from_hilum), particles.directions))
    length_mm, outward_mm = (np.bincount(root, each)[root] for each in (clean_mm, clean_mm * outward))
    is_tree = (length_mm > _SHORTEST_TREE_MM) & (
        (outward_mm > _LEAST_OUTWARD * length_mm) | (length_mm > _SURE_TREE_MM)
    )
    return ~in_lung | kept & is_tree


def hilar(tree: Assembly, side: np.ndarray, from_lung_mm: Volume) -> np.ndarray:
    """The particles outside the lung mask that still touch it, and lead on into its vessels."""
    points, radii = tree.particles.points_ras, tree.particles.radii_mm
    beside = (
        (radii < _WIDEST_HILAR_MM) & (from_lung_mm.at(points) < radii + 2) & from_lung_mm.contains(points)
    )
    parent = np.where(beside | (side > 0), tree.parent, -1)
    return beside & (radii < 1.3 * fitting_radius_mm(accumulate_up(parent, tree.step_mm * (side > 0))))
