"""Pairs of known size, on volumes."""

import numpy as np
import pytest

from airwayvessel.bronchiectasis.signs import lacks_tapering, near_costal_pleura
from airwayvessel.pipeline import analyse_airways, analyse_pairs, analyse_walls
from airwayvessel.tubes.branch import Branch
from airwayvessel.tubes.stations import Stations
from Testing.simulated_tubes import KERNELS, Tube, artery_rods, scan_tubes


def pairs_of(tubes, kernel="smooth", vessel_label=1, traced=None):
    ct, rods, centres = scan_tubes(tubes, KERNELS[kernel])
    if traced:
        rods.voxels[..., ct.shape[2] * traced // len(tubes) :] = 0
    airways, vessels = analyse_airways(ct, airways=rods), artery_rods(ct, tubes, centres)
    found = analyse_pairs(
        ct, airways, analyse_walls(ct, airways), vessels.with_voxels(vessels.voxels * vessel_label)
    )
    return sorted((each for each in found.pairs if each.counts), key=lambda each: -each.centre_ras[0])


@pytest.mark.parametrize(("kernel", "blood_hu"), [("smooth", 40), ("edge-enhancing", 250)])
def test_ratios_and_grades_are_true(kernel, blood_hu):
    sizes = [(3, 5), (4.5, 3), (6, 2.4), (7.5, 2.2)]
    tubes = [
        Tube(lumen, 0.8, (1, n / 2, 0.3), artery, n, blood_hu=blood_hu)
        for n, (lumen, artery) in enumerate(sizes)
    ]
    pairs = [each for each in pairs_of(tubes, kernel) if each.branch_id]  # the tubes outrun their rods
    assert [each.inner_ratio for each in pairs] == pytest.approx([a / b for a, b in sizes], rel=0.06)
    assert [each.severity for each in pairs] == [0, 1, 2, 3]
    assert pairs[1].row(1)["outer_ratio"] == pytest.approx(6.1 / 3, rel=0.06)


def test_a_vein_is_no_partner():
    assert not pairs_of([Tube(7, 1, artery_mm=3)], vessel_label=2)


@pytest.mark.parametrize("direction", [(1, 0, 0), (0, 1, 0.2)])
def test_a_dilated_bronchus_that_the_tree_lacks_is_added(direction):
    first, second = pairs_of([Tube(3, 0.7, artery_mm=4), Tube(8, 1.2, direction, 3.2)], traced=1)
    assert (first.branch_id, second.branch_id, second.severity) == (1, None, 2)


def test_tapering_is_judged_over_two_centimetres_and_through_a_fork():
    line = np.linspace((0, 0, 0), (0, 0, -40), 81)
    branches = [Branch(None, 0, line[:51], np.ones(51)), Branch(0, 1, line[50:], np.ones(31))]
    stations = Stations.along(branches)
    narrowing = np.linspace(5, 3, len(stations.branch))
    assert [lacks_tapering(35, each, stations, branches) for each in (narrowing, narrowing[::-1])] == [
        False,
        True,
    ]
    assert lacks_tapering(10, narrowing, stations, branches) is None


def test_only_the_costal_pleura_counts(phantom):
    k, j = phantom.ct.to_index([0, -10, -15]).astype(int)[:2]
    right = np.flatnonzero(phantom.lungs.voxels[k, j] == 1)
    places = [(k, j, i) for i in (right[0] + 6, right[len(right) // 2], right[-1] - 3)]
    assert list(near_costal_pleura(phantom.ct.to_ras(places), phantom.lungs)) == [True, False, False]


def test_a_wider_vein_does_not_hide_a_bronchus_that_the_tree_lacks():
    tubes = [Tube(3, 0.7, artery_mm=4), Tube(8, 1.2, artery_mm=3.2)]
    with_vein = [tubes[0], Tube(8, 1.2, artery_mm=5, artery_angle=np.pi)]
    (ct, rods, centres), (other, *_) = (
        scan_tubes([*each, Tube(10, 1, artery_mm=6)], noise_hu=5) for each in (tubes, with_vein)
    )
    rods.voxels[..., ct.shape[2] // 3 :] = 0
    labels = artery_rods(ct, tubes, centres[:2]).voxels + 2 * (other.voxels - ct.voxels > 400).astype(
        np.uint8
    )
    ct = ct.with_voxels(np.maximum(ct.voxels, other.voxels))
    airways = analyse_airways(ct, airways=rods)
    pairs = analyse_pairs(ct, airways, analyse_walls(ct, airways), ct.with_voxels(labels)).pairs
    added = [each for each in pairs if each.counts and abs(each.centre_ras[0] - centres[1][0]) < 2]
    assert [each.inner_ratio for each in added] == pytest.approx([2.5], rel=0.1)
