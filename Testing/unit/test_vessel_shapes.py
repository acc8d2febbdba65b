"""Particles, trees, the cut and the volumes, on a few tubes of known size."""

from itertools import product

import numpy as np
import pytest
from scipy import ndimage

from airwayvessel.contract.labels import ARTERY, UNDECIDED, VEIN
from airwayvessel.pipeline import airways_for_vessels, analyse_airways, prepare_vessels
from airwayvessel.tubes.cut import cut
from airwayvessel.tubes.forest import roots
from airwayvessel.vessels import paper
from airwayvessel.vessels.corrections import VesselMarks
from airwayvessel.vessels.interleaving import Flipper
from Testing.unit.tube_shapes import ras, tubes

SIZE_MM = (100, 70, 90)
WALL_ROWS = 10
ARTERIES = (
    ((95, 30, 45), (60, 30, 45), 2.5),
    ((60, 30, 45), (8, 30, 20), 1.6),
    ((60, 30, 45), (8, 30, 70), 1.6),
)
VEINS = (
    ((95, 60, 45), (65, 45, 45), 2.0),
    ((65, 45, 45), (34, 33.2, 32.5), 1.6),
    ((34, 33.2, 32.5), (8, 42, 32), 1.5),
)
"""The vein touches the artery's right branch, halfway along."""
ON_ARTERY, ON_VEIN = ras((85, 30, 45)), ras((85, 55, 45))


def scan_of(*segments, blood_hu=40, lung_hu=-870):
    """Drawn finely and then blurred, so that a tube's cross-section is its true one."""
    fine = tubes(segments, SIZE_MM, (0.5, 0.35, 0.35))
    share = ndimage.gaussian_filter(fine.voxels.astype(np.float32), (0.9, 1.2, 1.2))[::2, ::2, ::2]
    share[:, :WALL_ROWS] = 1
    noise = np.random.default_rng(0).normal(0, 15, share.shape)
    return fine.regridded(np.int16(lung_hu + share * (blood_hu - lung_hu) + noise), 0, 2)


def separator_of(ct, vessels=None):
    lungs = ct.with_voxels(np.ones(ct.shape, np.uint8))
    lungs.voxels[:, :WALL_ROWS] = 0
    airways = airways_for_vessels(ct, lambda: analyse_airways(ct), lungs, vessels)
    return prepare_vessels(ct, airways, vessels=vessels)


@pytest.fixture(scope="module")
def pair():
    return separator_of(scan_of(*ARTERIES, *VEINS))


def test_the_cut_is_the_cheapest_of_all_labellings():
    rng = np.random.default_rng(0)
    for _ in range(20):
        links = np.array([rng.choice(7, 2, replace=False) for _ in range(10)])
        weights, preference = rng.random(10), rng.normal(size=7)
        labellings = np.array([cut(links, weights, preference), *product([False, True], repeat=7)])
        costs = (
            labellings[:, links[:, 0]] != labellings[:, links[:, 1]]
        ) @ weights + ~labellings @ preference
        assert costs[0] == pytest.approx(costs.min())


@pytest.mark.parametrize("radius_mm", [1.0, 1.5, 3.0])
@pytest.mark.parametrize("lung_hu", [-900, -720])
def test_particles_have_a_tubes_place_direction_and_radius(radius_mm, lung_hu):
    start, end = ras((5, 20, 20), (95, 50, 70))
    graph = separator_of(scan_of(((5, 20, 20), (95, 50, 70), radius_mm), lung_hu=lung_hu)).graph
    axis = (end - start) / np.linalg.norm(end - start)
    assert np.ptp(graph.points_ras @ axis) > 95
    assert np.median(np.linalg.norm(np.cross(graph.points_ras - start, axis), axis=1)) < 0.25
    assert np.median(np.abs(graph.tree.particles.directions @ axis)) > 0.99
    assert np.median(graph.radii_mm) == pytest.approx(radius_mm, rel=0.12)


def test_a_nodule_and_a_fissure_are_no_vessels():
    ct = scan_of(*ARTERIES, ((30, 52, 45), (31, 52, 45), 9))
    ct.voxels[:, 15:17] = -550
    separator = separator_of(ct)
    labels = separator.draw(separator.label()).labels
    assert not labels.voxels[:, :20].any() and not labels.voxels[:, 60:].any()
    assert labels.at(ON_ARTERY)


def test_with_no_bronchi_nothing_is_guessed(pair):
    tree = pair.draw(pair.label())
    assert set(np.unique(tree.labels.voxels)) == {0, UNDECIDED.value}
    assert not tree.labelling.is_sure and "undecided" in tree.labelling.warnings[0]
    assert all(each.confidence is None for each in tree.labelling.subtrees)
    assert tree.volumes_ml["artery_volume_ml"] is None and tree.volumes_ml["vessel_volume_ml"] > 1


@pytest.mark.parametrize("swapped", [False, True])
def test_two_points_part_two_trees_that_touch(pair, swapped):
    marks = VesselMarks(ON_VEIN, ON_ARTERY) if swapped else VesselMarks(ON_ARTERY, ON_VEIN)
    tree = pair.draw(pair.label(marks))
    first, second = (VEIN, ARTERY) if swapped else (ARTERY, VEIN)
    assert (tree.labels.at(ras((21, 30, 26.25), (21, 30, 63.75))) == first.value).all()
    assert (tree.labels.at(ras((50, 39.3, 39), (16, 39.3, 32.2))) == second.value).all()
    assert not tree.labelling.is_sure and all(each.confidence < 0.8 for each in tree.labelling.subtrees)


@pytest.mark.parametrize(("section", "radius_mm"), [("under_5", 1.0), ("5_to_10", 1.55), ("over_10", 3.0)])
def test_a_tubes_volume_counts_under_its_cross_section(section, radius_mm):
    separator = separator_of(scan_of(((95, 30, 33), (5, 40, 45), radius_mm)))
    volumes = separator.draw(separator.label()).volumes_ml
    true_ml = np.pi * radius_mm**2 * 91.3 / 1000
    assert volumes[f"right_lung_vessel_{section}_mm2_volume_ml"] == pytest.approx(true_ml, rel=0.15)
    assert volumes["left_lung_vessel_volume_ml"] is None


def test_points_that_cannot_count_are_named(pair):
    assert "on no vessel" in pair.label(VesselMarks(ras((50, 15, 5)))).warnings[0]
    assert "as artery and as vein" in pair.label(VesselMarks(ON_ARTERY, ON_ARTERY)).warnings[0]
    grid = pair.draw(pair.label()).labels
    paint = grid.with_voxels(np.full(grid.shape, VEIN.value, np.uint8))
    assert "lies on paint" in pair.label(VesselMarks(ON_ARTERY), paint).warnings[0]


def test_with_all_erased_nothing_is_listed_or_measured(pair):
    before = pair.draw(pair.label())
    tree = pair.draw(pair.label(painted=before.labels.with_voxels(np.full(before.labels.shape, np.uint8(3)))))
    assert tree.volumes_ml == dict.fromkeys(before.volumes_ml) and not tree.labelling.subtrees


def test_a_mask_of_both_trees_comes_back_voxel_for_voxel():
    ct = scan_of(*ARTERIES, *VEINS)
    arteries, veins = (tubes(each, SIZE_MM).voxels for each in (ARTERIES, VEINS))
    given = np.select([arteries, veins], [ARTERY.value, VEIN.value]).astype(np.uint8)
    ct = ct.crop(tuple(map(slice, given.shape)))
    separator = separator_of(ct, ct.with_voxels(given))
    tree = separator.draw(separator.label())
    assert np.array_equal(tree.labels.voxels, given) and tree.labelling.is_sure
    assert tree.volumes_ml["artery_volume_ml"] == pytest.approx(arteries.sum() * ct.voxel_ml)


@pytest.mark.parametrize("drawn_mm", [1.2, 2.0, 2.8])
def test_a_given_vessels_width_is_that_of_the_image(drawn_mm):
    ends = (95, 30, 33), (5, 40, 45)
    mask = tubes([(*ends, drawn_mm)], SIZE_MM).voxels * np.uint8(UNDECIDED.value)
    ct = scan_of((*ends, 2.0)).crop(tuple(map(slice, mask.shape)))
    assert np.median(separator_of(ct, ct.with_voxels(mask)).graph.radii_mm) == pytest.approx(2.0, rel=0.12)


def test_the_papers_links_stay_in_a_cylinder_and_its_refinement_joins_all(pair):
    particles = pair.graph.tree.particles
    links = paper.neighbour_links(particles)
    spans = np.subtract(*particles.points_ras[links.T])
    off_axis = np.linalg.norm(np.cross(spans, particles.directions[links.T]), axis=2).min(axis=0)
    assert len(links) > len(particles) and np.linalg.norm(spans, axis=1).max() <= 3 and off_axis.max() < 1.5
    preference = np.zeros(len(particles))
    preference[0] = 1e3
    assert (paper.PaperCut(pair.graph).solve(preference) == 1).all()
    assert (paper.PaperCut(pair.graph).solve(-preference) == -1).all()


def test_the_stated_cost_of_a_flip_is_its_true_cost(pair):
    rng, tree = np.random.default_rng(0), pair.graph.tree
    count = len(tree.parent)
    pairs, weights = rng.integers(count, size=(300, 2)), rng.normal(size=300)
    signs, preference = rng.choice([-1, 1], count), rng.normal(size=count)

    def cost(signs):
        return weights @ (signs[pairs[:, 0]] != signs[pairs[:, 1]]) - preference @ signs / 2

    rises = Flipper(tree, pairs, weights).rises(signs, preference)
    for row in rng.integers(count, size=20):
        beyond = roots(np.where(np.arange(count) == row, -1, tree.parent)) == row
        assert rises[row] == pytest.approx(cost(np.where(beyond, -signs, signs)) - cost(signs))
