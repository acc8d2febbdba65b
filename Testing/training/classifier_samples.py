"""Labelled points for the airway classifier: the places that growth would ask about, in a scan with a reference.

No classifier takes part in choosing them, so the samples of one scan hold nothing of another.
"""

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.airways.classical.directional_tubes import STEP_MM, steps_ahead
from airwayvessel.airways.classical.growth import best_apart
from airwayvessel.airways.classical.patches import patches_around
from airwayvessel.airways.classical.rings import cast_rays
from airwayvessel.imaging.volume import Volume, bounding_box
from airwayvessel.tubes.centreline import trace_centrelines
from airwayvessel.tubes.paths import voxel_indices

OUTSIDE_MM = 1.5
"""Nearer to the reference than this, a point may be lumen: the reference is no guide to width."""
NEAR_TIP_MM = 6.0
WALL_HU = 50.0


def labelled_points(ct: Volume, reference: Volume, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """RAS points, and whether each is airway."""
    branches = trace_centrelines(reference)
    forks = {branch.parent for branch in branches}
    tips = KDTree([branch.points_ras[-1] for n, branch in enumerate(branches) if n not in forks])
    inside = reference.to_ras(voxel_indices(reference.voxels))
    to_reference = KDTree(inside)
    axis = _spread_out(np.vstack([branch.points_ras for branch in branches]), 2.5, rng)
    air = _spread_out(rng.permutation(inside[ct.at(inside) < -900])[:3000], 5.0, rng)

    beside, headings = _step(ct, np.vstack([axis, air]), rng)
    off = to_reference.query(beside)[0] > OUTSIDE_MM
    leaked, leaked_headings = _step(ct, beside[off][:600], rng, headings[off][:600])
    afar, afar_headings = _step(ct, _in_lungs(ct, reference, rng), rng)
    points, headings = (
        np.vstack([beside, leaked, afar]),
        np.vstack([headings, leaked_headings, afar_headings]),
    )

    airway = points[reference.at(points)]
    off = to_reference.query(points)[0] > OUTSIDE_MM
    points, headings = points[off], headings[off]
    # The reference misses small airways. What may be one is left out, rather than called a leak.
    walls_hu = _wall_heights_hu(ct, points)
    may_be_airway = (walls_hu > WALL_HU / 2) & (tips.query(points)[0] < NEAR_TIP_MM)
    walled = np.flatnonzero(walls_hu > WALL_HU)
    may_be_airway[walled] |= _stays_walled(ct, points[walled], headings[walled], to_reference)
    airway = np.vstack([_spread_out(airway, 1.5, rng), axis[::2]])
    leaks = points[~may_be_airway]
    return np.vstack([airway, leaks]), np.arange(len(airway) + len(leaks)) < len(airway)


def _step(ct, points, rng, headings=None):
    steps = steps_ahead(ct, points, np.zeros_like(points) if headings is None else headings)
    chosen = best_apart(steps.ends_ras, rng.random(len(steps.sources)), 1.0)
    return steps.ends_ras[chosen], (steps.ends_ras - points[steps.sources])[chosen] / STEP_MM


def _spread_out(points, distance_mm, rng):
    return points[best_apart(points, rng.random(len(points)), distance_mm)]


def _in_lungs(ct, reference, rng):
    box = ct.crop(bounding_box(reference.voxels))
    points = box.to_ras(rng.random((20_000, 3)) * box.shape)
    return points[box.at(points) < -400][:400]


def _wall_heights_hu(ct, points):
    """The rise that five sixths of the rays across a point's course reach."""
    return np.concatenate([np.sort(cast_rays(stack).rises_hu)[:, 2] for stack in patches_around(ct, points)])


def _stays_walled(ct, points, headings, to_reference):
    """Whether two more steps lead on from each point, outside the reference and with walls."""
    origins = np.arange(len(points))
    stays = np.zeros(len(points), bool)
    for _ in range(2):
        steps = steps_ahead(ct, points, headings)
        good = (_wall_heights_hu(ct, steps.ends_ras) > WALL_HU) & (steps.barriers_hu < WALL_HU)
        good &= to_reference.query(steps.ends_ras)[0] > OUTSIDE_MM
        headings = (steps.ends_ras - points[steps.sources])[good] / STEP_MM
        points, origins = steps.ends_ras[good], origins[steps.sources[good]]
    stays[origins] = True
    return stays
