"""Coverage, length, leak and width of an airway mask against a reference that misses small airways.

Centrelines here come from scikit-image's thinning, not from the product, so that the product cannot
flatter its own length. docs/benchmarks.md defines each measure.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from airwayvessel.contract.labels import LUMEN
from airwayvessel.imaging.resample import interpolate
from airwayvessel.imaging.volume import bounding_box

MIDLINE_MM = 17
TOP_MM = 25


@dataclass(frozen=True)
class Centreline:
    points: np.ndarray
    lengths: np.ndarray
    """Each point's share of the length."""
    links: sparse.csr_array

    @classmethod
    def of(cls, mask):
        mask = mask.crop(bounding_box(mask.voxels, 1))
        indices = np.argwhere(skeletonize(mask.voxels > 0))
        assert len(indices), "Thinning erased the mask, as it does a straight bar of even width."
        points = mask.to_ras(indices)
        a, b = KDTree(indices).query_pairs(1.8, output_type="ndarray").T
        steps = sparse.coo_array((np.linalg.norm(points[a] - points[b], axis=1), (a, b)), (len(points),) * 2)
        links = sparse.csgraph.minimum_spanning_tree(steps)
        links = sparse.csr_array(links + links.T)
        return cls(points, links.sum(axis=1) / 2, links)

    def walled(self, ct):
        near = KDTree(self.points).query_ball_point(self.points, 2.5)
        tangents = np.array([np.linalg.svd(self.points[n] - self.points[n].mean(axis=0))[2][0] for n in near])
        return walled(ct, self.points, tangents)

    def in_pieces_of(self, chosen, length_mm):
        _, piece = sparse.csgraph.connected_components(self.links[chosen][:, chosen])
        kept = chosen.copy()
        kept[chosen] = (np.bincount(piece, self.lengths[chosen]) >= length_mm)[piece]
        return kept


def walled(ct, points, tangents):
    """Whether nine of twelve rays rise by 60 HU within 3.5 mm, on the image averaged over 3 mm of course."""
    across = np.linalg.svd(tangents[:, None])[2][:, 1:]
    angles = np.arange(12) * np.pi / 6
    rays = np.stack([np.cos(angles), np.sin(angles)], axis=1) @ across
    samples = points[:, None, None] + rays[:, :, None] * np.arange(0, 3.6, 0.25)[:, None]
    shifts = np.linspace(-1.5, 1.5, 5)
    profiles = np.mean(
        [interpolate(ct, samples + shift * tangents[:, None, None]) for shift in shifts], axis=0
    )
    return (profiles.max(axis=2) - profiles[:, :, 0] >= 60).sum(axis=1) >= 9


def distance_to(points, others):
    return (
        KDTree(others).query(points, distance_upper_bound=5)[0]
        if len(others)
        else np.full(len(points), np.inf)
    )


def label_near(labels, points, within_mm=2):
    """The label of the nearest labelled voxel, or 0 if none is near."""
    indices = np.argwhere(labels.voxels)
    _, nearest = KDTree(labels.to_ras(indices)).query(points, distance_upper_bound=within_mm)
    return np.append(labels.voxels[tuple(indices.T)], 0)[nearest]


def joined_to_trachea(labels, reference):
    box = bounding_box(labels.voxels)
    pieces, _ = ndimage.label(labels.voxels[box], np.ones((3, 3, 3)))
    main = np.bincount(pieces[(reference.voxels[box] > 0) & (pieces > 0)]).argmax()
    voxels = np.zeros(labels.shape, np.uint8)
    voxels[box] = labels.voxels[box] * (pieces == main)
    return labels.with_voxels(voxels)


def score_airways(ct, labels, reference):
    """`labels` (1 lumen, 2 bridged) and `reference` are on the grid of `ct`."""
    labels = joined_to_trachea(labels, reference)
    found, known = (each.to_ras(np.argwhere(each.voxels)) for each in (labels, reference))
    top = known[:, 2].max()
    midline = np.median(known[known[:, 2] > top - 60, 0])

    def lateral(points):
        return np.abs(points[:, 0] - midline) > MIDLINE_MM

    theirs, ours = Centreline.of(reference), Centreline.of(labels)
    covered = distance_to(theirs.points, found) <= 1
    has_wall = ours.walled(ct)
    new = (distance_to(ours.points, known) > 2) & lateral(ours.points)
    new_walled_mm = ours.lengths[ours.in_pieces_of(new & has_wall, 3)].sum()
    counted = theirs.lengths * lateral(theirs.points)

    outside = found[distance_to(found, known) > 2]
    unwalled = distance_to(outside, ours.points[has_wall]) > 4
    leaked = np.where(lateral(outside), unwalled, outside[:, 2] < top - TOP_MM)

    lumen = labels.voxels == LUMEN.value
    return {
        "coverage_percent": 100 * theirs.lengths[covered].sum() / theirs.lengths.sum(),
        "length_ratio": (counted[covered].sum() + new_walled_mm) / counted.sum(),
        "leak_percent": 100 * leaked.sum() / len(found),
        "air_held_percent": 100 * lumen[(reference.voxels > 0) & (ct.voxels < -900)].mean(),
        "dense_lumen_percent": 100 * (ct.voxels[lumen] > -500).mean(),
        "reference_mm": counted.sum(),
        "new_walled_mm": new_walled_mm,
        "new_other_mm": ours.lengths[new].sum() - new_walled_mm,
    }


def dice(found, truth):
    return 2 * np.count_nonzero(found & truth) / (np.count_nonzero(found) + np.count_nonzero(truth))
