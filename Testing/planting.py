"""Bronchiectasis of known size, painted into a real scan."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from airwayvessel.tubes.sections import unit

SHAPES = {
    "cylindrical": lambda along, length: np.clip(np.minimum(along, length - along) / 3, 0, 1),
    "varicose": lambda along, length: (
        np.clip(np.minimum(along, length - along) / 3, 0, 1)
        * (0.75 + 0.25 * np.cos((along - length / 2) * 2 * np.pi / 10))
    ),
    "cystic": lambda along, length: np.sqrt(
        np.clip(1 - ((along - length / 2) / min(length / 2, 8)) ** 2, 0, 1)
    ),
}
"""The share of the full widening, along a branch."""


@dataclass(frozen=True)
class Planted:
    axis_ras: np.ndarray
    radii_mm: np.ndarray
    ratio: float
    """Of the widest lumen, to the artery as it measures on the unaltered scan."""
    lobe: str
    shape: str
    is_plugged: bool

    def holds(self, point_ras):
        return bool((np.linalg.norm(self.axis_ras - point_ras, axis=1) < self.radii_mm + 1).any())


def plant(ct, tree, pair, ratio, shape, is_plugged, rng):
    """Widens a branch away from its artery, which stays as it is. A plug fills its first 5 mm with mucus."""
    branch, blur = tree.bronchi.branches[pair.branch_id - 1], tree.bronchi.blur
    along = np.arange(0, branch.length_mm, 0.25)
    start = 5.0 * is_plugged
    added = (
        (ratio * pair.artery_diameter_mm - pair.lumen_diameter_mm)
        / 2
        * SHAPES[shape](along - start, branch.length_mm - start)
    )
    stations, radii = tree.bronchi.stations, pair.lumen_diameter_mm / 2 + added
    wall, own = min(0.45 + 0.2 * radii.max(), 1.6), stations.branch[tree.rows] == pair.branch_id - 1
    offsets = unit(tree.sections.planes.centres_ras - tree.sections.arteries.planes.centres_ras)[own]
    away = unit(np.exp(-0.5 * ((along[:, None] - stations.along_mm[tree.rows[own]]) / 4) ** 2) @ offsets)
    thickening = (wall - (pair.wall_thickness_mm or wall)) * np.minimum(2 * added, 1)
    axis = branch.points_at(along) + (added + thickening)[:, None] * away
    places, reach = ct.to_index(axis), (radii.max() + wall + 3) / ct.spacing_mm
    box = tuple(
        slice(max(int(low), 0), int(high) + 1)
        for low, high in zip(places.min(0) - reach, places.max(0) + reach, strict=True)
    )
    part = ct.crop(box)
    # Drawn on half voxels.
    fine = part.to_ras((np.moveaxis(np.indices(np.multiply(part.shape, 2)), 0, -1) - 0.5) / 2)
    distances, nearest = KDTree(axis).query(fine, distance_upper_bound=radii.max() + wall + 1)
    nearest = np.minimum(nearest, len(axis) - 1)
    is_new = (added[nearest] > 0.05) | (along[nearest] < start) & (along[nearest] > 1)
    whole, lumen = (
        np.clip((radii[nearest] + each - distances) / 0.4 + 0.5, 0, 1) * is_new for each in (wall, 0)
    )
    lumen *= along[nearest] >= start
    sigma = blur.fwhm_mm[[1, 0, 0]] / 2.355 / ct.spacing_mm

    def scanned(values):
        smooth = ndimage.gaussian_filter(values, np.sqrt(np.maximum((2 * sigma) ** 2 - 0.33, 0)))
        return smooth.reshape(part.shape[0], 2, part.shape[1], 2, part.shape[2], 2).mean(axis=(1, 3, 5))

    cover, noise = scanned(whole), ndimage.gaussian_filter(rng.normal(size=part.shape), 0.7 * sigma)
    noise_hu = 1.5 * np.median(np.abs(part.voxels - ndimage.uniform_filter(part.voxels, 3)))
    hu = part.voxels * (1 - cover) + 20 * cover - 1020 * scanned(lumen)
    part.voxels[:] = np.rint(
        hu + noise * noise_hu / noise.std() * np.sqrt(np.clip(cover * (2 - cover), 0, 1))
    ).clip(-1024)
    return Planted(axis[added > 0.05], radii[added > 0.05], ratio, pair.lobe, shape, is_plugged)
