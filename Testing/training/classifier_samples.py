"""Labelled points for the airway classifier: the places that growth would ask about, given a reference.

No classifier takes part in choosing them, so the samples of one scan hold nothing of another.
"""

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.airways.classical.directional_tubes import steps_from
from airwayvessel.airways.classical.growth import best_apart
from airwayvessel.airways.classical.patches import patches_around
from airwayvessel.airways.classical.rings import cast_rays
from airwayvessel.imaging.volume import bounding_box
from airwayvessel.tubes.centreline import trace_centrelines
from airwayvessel.tubes.morphology import close
from airwayvessel.tubes.paths import voxel_indices

OUTSIDE_MM = 1.5
"""Nearer to the reference than this, a point may be lumen: the reference is no guide to width."""
NEAR_TIP_MM = 6.0
WALL_HU = 50.0
SOLID_WALL_HU = 500.0
RECESS_MM = 4.0
LEAST_PROMISE = 0.25
"""What growth asks about at the highest sensitivity."""


def labelled_points(ct, reference, rng):
    """RAS points, and whether each is airway."""
    branches = trace_centrelines(reference)
    forks = {branch.parent for branch in branches}
    tips = KDTree([branch.points_ras[-1] for n, branch in enumerate(branches) if n not in forks])
    inside = reference.to_ras(voxel_indices(reference.voxels))
    to_reference = KDTree(inside)
    axis = _spread_out(np.vstack([branch.points_ras for branch in branches]), 2.5, rng)
    air = _spread_out(rng.permutation(inside[ct.at(inside) < -900])[:3000], 5.0, rng)
    around = ct.crop(bounding_box(reference.voxels))

    beside, headings = _step(ct, np.vstack([axis, air]), rng)
    off = to_reference.query(beside)[0] > OUTSIDE_MM
    leaked, leaked_headings = _step(ct, beside[off][:600], rng, headings[off][:600])
    afar, afar_headings = _step(ct, _in_lungs(around, rng), rng)
    points = np.vstack([beside, leaked, afar])
    headings = np.vstack([headings, leaked_headings, afar_headings])

    airway = points[reference.at(points)]
    off = to_reference.query(points)[0] > OUTSIDE_MM
    points, headings = points[off], headings[off]
    # The reference misses small airways. What may be one is left out, rather than called a leak.
    walls_hu = _wall_heights_hu(ct, points)
    may_be_airway = (walls_hu > WALL_HU / 2) & (tips.query(points)[0] < NEAR_TIP_MM)
    walled = np.flatnonzero(walls_hu > WALL_HU)
    may_be_airway[walled] |= _stays_walled(ct, points[walled], headings[walled], to_reference)
    airway = np.vstack([_spread_out(airway, 1.5, rng), axis[::2]])
    leaks = np.vstack([points[~may_be_airway], _in_recesses(ct, around, to_reference, rng)])
    return np.vstack([airway, leaks]), np.arange(len(airway) + len(leaks)) < len(airway)


def _step(ct, points, rng, headings=None):
    steps = steps_from(ct, points).ahead(np.zeros_like(points) if headings is None else headings)
    steps = steps[steps.promise > LEAST_PROMISE]
    steps = steps[best_apart(steps.ends_ras, rng.random(len(steps.sources)), 1.0)]
    return steps.ends_ras, steps.directions_ras


def _spread_out(points, distance_mm, rng):
    return points[best_apart(points, rng.random(len(points)), distance_mm)]


def _in_lungs(around, rng):
    points = around.to_ras(rng.random((20_000, 3)) * around.shape)
    return points[around.at(points) < -400][:400]


def _in_recesses(ct, around, to_reference, rng):
    """Lung squeezed between the heart, the great vessels and the spine. It looks walled, and runs on."""
    bulk = ~close(around.voxels < -400, ct.spacing_mm, RECESS_MM)
    recesses = around.with_voxels(close(bulk, ct.spacing_mm, RECESS_MM) & (around.voxels < -600))
    starts = rng.permutation(around.to_ras(voxel_indices(recesses.voxels)))[:3000]
    starts = starts[to_reference.query(starts)[0] > RECESS_MM]
    ends, _ = _step(ct, _spread_out(starts, 3.0, rng)[:500], rng)
    ends = ends[(KDTree(starts).query(ends)[0] < 2.0) & (to_reference.query(ends)[0] > RECESS_MM)]
    # The oesophagus is truly a tube of air, and only its place tells it from an airway.
    return ends[_wall_heights_hu(ct, ends) < SOLID_WALL_HU]


def _wall_heights_hu(ct, points):
    """The rise that five sixths of the rays across a point's course reach."""
    heights = [np.sort(cast_rays(stack).rises_hu)[:, 2] for stack in patches_around(ct, points)]
    return np.concatenate([[], *heights])


def _stays_walled(ct, points, headings, to_reference):
    """Whether two more steps lead on from each point, outside the reference and with walls."""
    origins = np.arange(len(points))
    stays = np.zeros(len(points), bool)
    for _ in range(2):
        steps = steps_from(ct, points).ahead(headings)
        good = (_wall_heights_hu(ct, steps.ends_ras) > WALL_HU) & (steps.barriers_hu < WALL_HU)
        steps = steps[good & (to_reference.query(steps.ends_ras)[0] > OUTSIDE_MM)]
        points, headings, origins = steps.ends_ras, steps.directions_ras, origins[steps.sources]
    stays[origins] = True
    return stays
