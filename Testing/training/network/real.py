"""Training patches from real scans.

A reference misses small airways, and is no guide to width. So a network that has seen only simulated
chests goes over the scan first: what it finds beyond the reference is taught where it has a wall, and left
out of the loss where it has none.
"""

import numpy as np
from scipy import ndimage

from airwayvessel.airways.learned.search import LumenSearch, encode
from airwayvessel.imaging.read import read_ct
from airwayvessel.imaging.volume import bounding_box
from airwayvessel.lungs import survey
from airwayvessel.pipeline import analyse_airways
from airwayvessel.tubes.centreline import trace_centrelines
from airwayvessel.tubes.drawing import voxels_along, voxels_in_cells, widened
from airwayvessel.tubes.paths import voxel_indices
from Testing import shared_data
from Testing.benchmarks.scoring import Centreline, distance_to
from Testing.training.network.imaging import cut, random_scan, to_tile

SURELY_AIR_HU, SURELY_WALL_HU = -720, -450
WIDEST_NEW_RADIUS_MM = 1.6
DOUBTFUL_ODDS = -2.5
MARGIN_MM = 45


class RealChest:
    def __init__(self, name, teacher):
        whole = read_ct(shared_data.scan_folder(name)).volume
        reference = shared_data.reference(name)
        analysis = analyse_airways(whole, network=teacher)
        box = bounding_box(reference.voxels, MARGIN_MM / whole.spacing_mm)
        ct, reference = whole.crop(box), reference.crop(box)
        ct = ct.with_voxels(np.ascontiguousarray(ct.voxels))
        in_lung = analysis.lungs.voxels[box] > 0
        found = analysis.tree.labels.crop(box)
        smooth = ndimage.gaussian_filter(ct.voxels, 0.4 / ct.spacing_mm)

        known_ras = np.concatenate([each.points_ras for each in trace_centrelines(reference)])
        new_ras = _new_and_walled(ct, found, reference, analysis.tree.branches)
        line = _mask(ct, voxels_along(ct, *[np.vstack([known_ras, new_ras])] * 2))
        beside_new = _mask(ct, widened(ct, np.rint(ct.to_index(new_ras)), WIDEST_NEW_RADIUS_MM))
        airway = reference.voxels & (smooth < SURELY_AIR_HU) | line | beside_new & (found.voxels == 1)
        rim = ndimage.binary_dilation(reference.voxels | airway) & (smooth < SURELY_WALL_HU)
        known = airway | ~(rim | _doubtful(whole, ct, found, teacher) & in_lung)

        self.spacing_mm = ct.spacing_mm
        self.channels = np.stack([ct.voxels, airway, line, known], axis=-1, dtype=np.int16)
        missed_ras = known_ras[distance_to(known_ras, found.to_ras(voxel_indices(found.voxels))) > 1]
        other_air = (smooth < -700) & ~ndimage.binary_dilation(in_lung | reference.voxels, iterations=3)
        other_air = voxel_indices(other_air[::2, ::2, ::2]) * 2
        chest = survey(whole)
        other_air = other_air[chest.blocks.with_voxels(chest.within_body).at(ct.to_ras(other_air))]
        self.places = [
            (0.58, ct.to_index(known_ras)),
            (0.08, ct.to_index(np.vstack([missed_ras, known_ras[::100]]))),
            (0.12, ct.to_index(new_ras)),
            (0.06, voxel_indices((found.voxels > 0) & known & ~airway)),
            (0.13, voxel_indices(in_lung[::4, ::4, ::4]) * 4),
            (0.03, other_air),
        ]

    def patch(self, rng):
        """Hounsfield units, the share of each voxel that is airway, and where that is known."""
        shares, places = zip(*self.places, strict=True)
        places = places[rng.choice(len(places), p=shares)]
        centre = places[rng.integers(len(places))] + rng.normal(0, 4, 3) / self.spacing_mm
        # Shrinking an airway that the reference has shows what one beyond its reach looks like.
        magnification = rng.uniform(0.62, 1.15)
        hu, airway, line, known = cut(self.channels, self.spacing_mm, centre, magnification, rng)
        blur_mm = np.hypot(0.22, rng.uniform(0, 0.5 if magnification < 0.85 else 0.25, 2))[[0, 1, 1]]
        tile = random_scan(hu, blur_mm, 2 * 18 ** rng.random(), rng)
        # A line one voxel wide would fade away as it is resampled.
        target = np.minimum(np.maximum(to_tile(airway) * 1.15, to_tile(line) * 2 / magnification**2), 1)
        return tile, target, (to_tile(known) > 0.8) & (target < 0.3) | (target > 0.6)


def _mask(grid, indices):
    mask = np.zeros(grid.shape, bool)
    mask[tuple(indices.T)] = True
    return mask


def _new_and_walled(ct, found, reference, branches):
    """Points of thin airways beyond the reference. Wide ones that it lacks are more often artefacts."""
    centreline = Centreline.of(found)
    points = centreline.points
    thin_ras = np.concatenate([each.points_ras[each.radii_mm < WIDEST_NEW_RADIUS_MM] for each in branches])
    new = distance_to(points, reference.to_ras(voxel_indices(reference.voxels))) > 1
    chosen = new & centreline.walled(ct) & (distance_to(points, thin_ras) < 1) & (found.at(points) == 1)
    return points[centreline.in_pieces_of(chosen, 4)]


def _doubtful(whole, ct, found, teacher):
    """Where the teacher sees any sign of an airway, in the tiles along its tree."""
    search = LumenSearch(whole, ct.with_voxels(np.ones(ct.shape, bool)), teacher)
    search.follow(found.to_ras(voxel_indices(found.voxels)))
    cells = voxel_indices(search.odds.voxels > encode(DOUBTFUL_ODDS))
    return _mask(ct, voxels_in_cells(ct, cells, search.odds))
