"""Where growth starts on the first tree, and where it may go."""

import numpy as np

from airwayvessel.airways.classical.directional_tubes import STEP_MM
from airwayvessel.airways.classical.growth import best_apart
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.centreline import trace_centrelines
from airwayvessel.tubes.morphology import dilate
from airwayvessel.tubes.paths import voxel_indices

_NECK_RADIUS_MM = 25.0


def seeds_of(ct: Volume, first: Volume, root_ras: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points and unit directions: each branch's end, and places all over the surface, with no direction.

    The surface's seeds find side branches whose mouths the threshold did not enter.
    """
    branches = trace_centrelines(first, root_ras)
    forks = {branch.parent for branch in branches}
    last_steps = [
        branch.points_at(branch.length_mm - np.array([STEP_MM, 0]))
        for place, branch in enumerate(branches)
        if place not in forks
    ]
    before, ends = np.reshape(last_steps, (-1, 2, 3)).swapaxes(0, 1)
    outside = dilate(~first.voxels, ct.spacing_mm, ct.spacing_mm.max())
    surface = first.to_ras(voxel_indices(first.voxels & outside))
    points = np.vstack([ends, surface])
    directions = np.vstack([(ends - before) / STEP_MM, np.zeros_like(surface)])
    chosen = best_apart(points, np.concatenate([np.full(len(ends), np.inf), -ct.at(surface)]), STEP_MM)
    return points[chosen], directions[chosen]


def is_open(points_ras: np.ndarray, ct: Volume, first: Volume, root_ras: np.ndarray) -> np.ndarray:
    """Whether each point is in the scan, not yet in the tree, and not up the neck from the root."""
    offsets = points_ras - root_ras
    in_neck = (offsets[:, 2] > -STEP_MM) & (np.linalg.norm(offsets[:, :2], axis=1) < _NECK_RADIUS_MM)
    return ct.contains(points_ras) & ~in_neck & ~(first.contains(points_ras) & first.at(points_ras))
