"""How often the tree is found again behind a plug that is painted into a real scan."""

import numpy as np
from scipy import ndimage

from airwayvessel.contract.labels import BRIDGED, LUMEN
from airwayvessel.imaging.read import read_ct
from airwayvessel.imaging.volume import bounding_box
from airwayvessel.tubes.centreline import trace_centrelines
from airwayvessel.tubes.drawing import widened
from airwayvessel.tubes.paths import voxel_indices
from Testing import shared_data
from Testing.benchmarks.models import analyse_unseen
from Testing.benchmarks.scoring import distance_to

KINDS = [(place, length_mm) for place in ("in a branch", "at a fork") for length_mm in (5, 12)]
PLUGS_PER_SCAN = 6
LEAST_BEYOND_MM = 40
MUCUS_HU = 10
BLUR_MM = 0.5


def plugged_scans():
    results = {kind: [] for kind in KINDS}
    for name in shared_data.SCANS:
        clean = read_ct(shared_data.scan_folder(name)).volume
        branches = trace_centrelines(shared_data.reference(name))
        for place, length in KINDS:
            ct = clean.with_voxels(clean.voxels.copy())
            plugs = list(_places(branches, place, length, np.random.default_rng(length)))
            for course_ras, radius_mm, _ in plugs:
                _fill(ct, course_ras, radius_mm)
            labels = analyse_unseen(name, ct).tree.labels
            found_ras = labels.to_ras(voxel_indices(labels.voxels))
            for course_ras, _, beyond_ras in plugs:
                reached = np.mean(distance_to(beyond_ras, found_ras) <= 1) > 0.5
                middle = labels.at(course_ras[len(course_ras) // 2])
                results[place, length].append((reached, middle == BRIDGED.value, middle == LUMEN.value))
    for (place, length), outcomes in results.items():
        counts = zip(
            ("passed", "called_bridged", "called_open"), np.sum(outcomes, axis=0).tolist(), strict=True
        )
        yield {"place": place, "plug_mm": length, "plugs": len(outcomes), **dict(counts)}


def _places(branches, place, length_mm, rng):
    """The course and radius of each plug, and the centreline beyond it. None lies behind another."""
    family = [{n} for n in range(len(branches))]
    for n in reversed(range(len(branches))):
        if branches[n].parent is not None:
            family[branches[n].parent] |= family[n]
    taken, count = set(), 0
    for n in rng.permutation(len(branches)):
        branch, beyond = branches[n], [branches[each] for each in family[n] - {n}]
        fits = branch.generation > 2 and branch.length_mm > length_mm + 4 and not taken & family[n]
        if fits and count < PLUGS_PER_SCAN and sum(each.length_mm for each in beyond) > LEAST_BEYOND_MM:
            taken, count = taken | family[n], count + 1
            start_mm = branch.radii_mm[0] + 1 if place == "at a fork" else (branch.length_mm - length_mm) / 2
            along = start_mm + np.linspace(0, length_mm, 4 * length_mm + 1)
            beyond_ras = np.concatenate([each.points_ras for each in beyond])
            yield branch.points_at(along), float(np.median(branch.radii_mm)) + 0.6, beyond_ras


def _fill(ct, course_ras, radius_mm):
    indices = widened(ct, np.rint(ct.to_index(course_ras)), radius_mm)
    points_ras = ct.to_ras(indices)
    heading = course_ras[-1] - course_ras[0]
    between = ((points_ras - course_ras[0]) @ heading >= 0) & ((points_ras - course_ras[-1]) @ heading <= 0)
    plug = np.zeros(ct.shape, bool)
    plug[tuple(indices[between].T)] = True
    box = bounding_box(plug, 4)
    share = ndimage.gaussian_filter(plug[box].astype(float), BLUR_MM / ct.spacing_mm)
    ct.voxels[box] = ct.voxels[box] + share * (MUCUS_HU - ct.voxels[box])
