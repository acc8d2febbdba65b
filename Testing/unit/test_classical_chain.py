"""The classical chain and its steps, on drawn airways and on the chest phantom."""

import numpy as np
import pytest
from scipy import ndimage

from airwayvessel.airways.classical.chain import grow_classically
from airwayvessel.airways.classical.classifier import AirwayClassifier
from airwayvessel.airways.classical.directional_tubes import Steps, steps_from
from airwayvessel.airways.classical.enhancement import enhanced_around
from airwayvessel.airways.classical.first_tree import grow_first_tree
from airwayvessel.airways.classical.growth import Paths, grow_paths, worth_keeping
from airwayvessel.airways.classical.lumen import paint_lumen
from airwayvessel.airways.marks import Marks
from airwayvessel.contract.errors import InputError
from airwayvessel.contract.labels import LUMEN
from airwayvessel.lungs import find_trachea
from Testing.benchmarks.scoring import dice
from Testing.unit.drawn_airways import drawn, line, places_of

ROOT, FORK = np.zeros(3), np.array([0, 0, -22.0])
TRACHEA, WIDE, NARROW = (ROOT, FORK, 5.0), (FORK, (-14, 0, -52), 2.5), (FORK, (15, 4, -52), 0.9)
APART = ((0, 14, -28), (-8, 14, -55), 1.5)
IN_WIDE, IN_NARROW, IN_APART = (line(*airway[:2])[4:-1] for airway in (WIDE, NARROW, APART))


@pytest.fixture(scope="module")
def fork():
    """A CT, its lumen and its trunk."""
    ct, lumen = drawn([TRACHEA, WIDE, NARROW, APART])
    return ct, lumen, drawn([(ROOT, FORK, 3.5)])[1]


def holds(mask, points_ras):
    """Whether the mask is within a voxel of each point."""
    return mask.with_voxels(ndimage.binary_dilation(mask.voxels)).at(points_ras) & mask.contains(points_ras)


def grown_along_a_line(evidence, barrier_hu=0.0):
    """How many steps are taken, and how many kept, where step n meets `evidence[n]`."""

    def step_from(start):
        points_ras = start + np.outer([0, 1.5, 3], [1, 0, 0])
        return Steps(np.zeros(1, int), points_ras[None], np.ones(1), np.full(1, barrier_hu))

    def look(points_ras):
        return np.array([evidence[round(points_ras[0, 0] / 3) - 1]]), step_from(points_ras[0])

    paths = grow_paths(step_from(ROOT), look, lambda steps: steps.ends_ras[:, 0] < 3 * len(evidence) + 1)
    return len(paths.parents), worth_keeping(paths).sum()


def test_the_first_tree_holds_the_wide_airways_and_no_lung(fork):
    ct, lumen, trunk = fork
    first = grow_first_tree(ct, trunk, ROOT)
    assert holds(first, IN_WIDE).all()
    assert not holds(first, IN_NARROW).any()
    assert lumen.at(first.to_ras(np.argwhere(first.voxels))).mean() > 0.99


def test_the_first_tree_stops_short_of_emphysema_behind_a_broken_wall(fork):
    ct, lumen = drawn([TRACHEA, WIDE], lung_hu=-950)
    hole = np.linalg.norm(places_of(ct) - IN_WIDE[2], axis=-1) < 6
    ct.voxels[hole & (ct.voxels > -950)] = -950
    first = grow_first_tree(ct, fork[2], ROOT)
    assert lumen.at(first.to_ras(np.argwhere(first.voxels))).mean() > 0.97


def test_a_trunk_with_no_air_is_refused(fork):
    ct, _, trunk = fork
    with pytest.raises(InputError, match="holds no air"):
        grow_first_tree(ct.with_voxels(np.zeros_like(ct.voxels)), trunk, ROOT)


def test_every_filter_is_higher_in_a_narrow_airway_than_in_lung(fork):
    (maps,) = enhanced_around(fork[0], np.array([IN_NARROW[2], (10, -12, -40)]))
    for response in (maps.top_hat_hu, maps.vesselness, maps.hef, maps.pit_depth_hu):
        airway, lung = response[5, 5, 5]
        assert airway > 4 * lung


def test_the_most_promising_way_on_follows_a_narrow_airway(fork):
    course = (IN_NARROW[-1] - FORK) / np.linalg.norm(IN_NARROW[-1] - FORK)
    steps = steps_from(fork[0], IN_NARROW[1:2]).ahead(course[None])
    best = steps.promise.argmax()
    assert steps.directions_ras[best] @ course > 0.85
    assert steps.barriers_hu[best] < 60
    assert (steps.directions_ras @ course > -0.7).all()


def test_a_doubtful_step_is_crossed_and_a_doubtful_end_is_pruned():
    assert grown_along_a_line([1, 1, -0.8, 1, 1, -0.3, -0.3]) == (7, 5)


def test_a_leak_stops_at_once_however_good_the_path_before_it():
    assert grown_along_a_line([5] * 20 + [-0.6] * 2 + [5] * 5) == (21, 20)


def test_a_wall_across_the_way_stops_growth():
    assert grown_along_a_line([1] * 5, barrier_hu=400) == (0, 0)


def test_a_side_branch_must_earn_more_than_an_end_does():
    paths = Paths(np.zeros((5, 3, 3)), np.array([-1, 0, 0, 0, 1]), np.array([1, 1, 0.3, 0.9, 0.3]))
    assert worth_keeping(paths).tolist() == [True, True, False, True, True]


def test_a_bush_of_good_steps_is_a_leak_and_its_stem_stays():
    stem = np.outer(np.arange(-20, 0), [3.0, 0, 0])
    ends = np.vstack([stem, np.random.default_rng(0).uniform(0, 10, (100, 3))])
    kept = worth_keeping(Paths(np.stack([ends] * 3, axis=1), np.arange(-1, 119), np.ones(120)))
    assert kept[:15].all() and not kept[20:].any()


def test_a_step_through_open_lung_is_drawn_thin(fork):
    ct = fork[0]
    mask = np.zeros(ct.shape, bool)
    paint_lumen(mask, ct, line((10, -12, -40), (10, -12, -43), 3)[None])
    assert 0 < mask.sum() * ct.voxel_ml < 0.02


def test_the_chain_follows_the_narrow_airway_and_leaves_the_unjoined_one(fork):
    ct, lumen, trunk = fork
    shares = []
    mask = grow_classically(
        ct, trunk, ROOT, AirwayClassifier.shipped(), 0.5, lambda _, done: shares.append(done)
    )
    assert (mask.shape, mask.voxels.dtype) == (ct.shape, bool)
    assert holds(mask, np.vstack([IN_WIDE, IN_NARROW])).all()
    assert not holds(mask, IN_APART).any()
    assert ndimage.label(mask.voxels, np.ones((3, 3, 3)))[1] == 1
    assert dice(mask.voxels, lumen.voxels) > 0.85
    assert shares == sorted(shares)


def test_retraining_removes_a_marked_branch_and_brings_it_back(fork):
    ct, _, trunk = fork
    marked = line(*NARROW[:2])[3:7]
    against = AirwayClassifier.shipped().retrained(ct, Marks(not_airway_ras=marked))
    mask = grow_classically(ct, trunk, ROOT, against)
    assert not holds(mask, IN_NARROW).any()
    assert holds(mask, IN_WIDE).all()
    again = against.retrained(ct, Marks(airway_ras=marked))
    assert holds(grow_classically(ct, trunk, ROOT, again), IN_NARROW).all()


def test_the_phantoms_tree_is_found_and_grows_with_sensitivity(phantom):
    trachea = find_trachea(phantom.ct)
    low, usual, high = (
        grow_classically(phantom.ct, trachea.trunk, trachea.top_ras, AirwayClassifier.shipped(), level).voxels
        for level in (0.0, 0.5, 1.0)
    )
    assert dice(usual, phantom.airways.voxels == LUMEN.value) > 0.8
    assert low.sum() < usual.sum() < high.sum()
