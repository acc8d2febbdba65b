"""The search, bridges and pruning, with a stand-in for the network that calls all air lumen."""

import numpy as np
import pytest

from airwayvessel.airways.learned.chain import follow_airways
from airwayvessel.airways.tree import AirwayTree
from airwayvessel.contract.labels import BRIDGED, LUMEN
from airwayvessel.contract.parameters import AirwayParameters
from Testing.unit.tube_shapes import ras, scan_of, tubes

SIZE_MM = (140, 60, 90)
TRUNK = ((139, 30, 30), (110, 30, 30), 5)
ABOVE = ((110, 30, 30), (80, 30, 30), 2)


class AirIsLumen:
    def __init__(self):
        self.tiles = 0

    def log_odds(self, tile_hu):
        self.tiles += 1
        return (-500 - tile_hu) / 80


def chest(*segments):
    return scan_of(tubes([TRUNK, *segments], SIZE_MM))


def follow(ct, network=None, wanted=(), opinion=None, **parameters):
    trunk, body = tubes([(*TRUNK[:2], 3)], SIZE_MM), ct.with_voxels(np.ones(ct.shape, bool))
    settings = network or AirIsLumen(), AirwayParameters(**parameters), ras(*wanted), opinion
    return follow_airways(ct, trunk, ras(TRUNK[0])[0], body, *settings)


def below(top):
    return ((top, 30, 30), (20, 30, 30), 2)


def test_the_lumen_is_drawn_where_it_is():
    ct = chest(ABOVE, ((80, 30, 30), (30, 45, 70), 1.5))
    lumen, air = follow(ct).voxels == LUMEN.value, ct.voxels < -500
    assert 2 * (lumen & air).sum() / (lumen.sum() + air.sum()) > 0.95


def test_the_network_runs_only_along_the_tree():
    network = AirIsLumen()
    follow(chest(ABOVE, below(80)), network)
    assert network.tiles < 20  # The scan would take 200.


@pytest.mark.parametrize("plug_mm", [3, 8, 16])
def test_a_plug_is_bridged_and_not_called_open(plug_mm):
    ct = chest(ABOVE, below(76 - plug_mm))
    tree = AirwayTree.of_main_piece(ct, follow(ct))
    assert tree.labels.at(ras((78 - plug_mm / 2, 30, 30), (25, 30, 30))).tolist() == [
        BRIDGED.value,
        LUMEN.value,
    ]
    assert sum(tree.occluded_mm) == pytest.approx(plug_mm, abs=1.5)


@pytest.mark.parametrize(("plug_mm", "max_gap_mm"), [(3, 0), (12, 8), (28, 20)])
def test_a_gap_past_the_limit_is_not_bridged(plug_mm, max_gap_mm):
    labels = follow(chest(ABOVE, below(76 - plug_mm)), max_gap_mm=max_gap_mm)
    assert not labels.voxels[:76].any()
    assert not (labels.voxels == BRIDGED.value).any()


@pytest.mark.parametrize(
    "stranger",
    [
        pytest.param(((72, 30, 5), (72, 30, 80), 2), id="a tube that crosses ahead"),
        pytest.param(((135, 41, 30), (90, 41, 30), 3), id="the oesophagus"),
        pytest.param(((66, 30, 30), (63, 30, 30), 1.5), id="a bubble shorter than the gap"),
    ],
)
def test_other_air_is_not_joined(stranger):
    assert not follow(chest(ABOVE, stranger)).at(ras(stranger[0], stranger[1])).any()


def test_a_cavity_is_not_explored():
    ct, network = chest(ABOVE), AirIsLumen()
    ct.voxels[:74] = -1000
    assert not follow(ct, network).voxels[:70].any()
    assert network.tiles < 40


def test_a_doubted_branch_goes_and_its_sister_stays():
    ct = chest(ABOVE, ((80, 30, 30), (40, 30, 10), 2), ((80, 30, 30), (40, 30, 60), 2))
    labels = follow(ct, opinion=lambda points_ras: -20.0 * (points_ras[:, 0] < -40))
    assert labels.at(ras((40, 30, 10), (40, 30, 60))).tolist() == [LUMEN.value, 0]


def test_a_doubted_stretch_stays_if_more_lies_beyond_it():
    labels = follow(
        chest(ABOVE, below(80)), opinion=lambda points_ras: -20.0 * (abs(points_ras[:, 2] - 70) < 5)
    )
    assert labels.at(ras((25, 30, 30))) == LUMEN.value


def test_sensitivity_decides_a_faint_end():
    ct = chest(ABOVE, below(80))
    ct.voxels[:50][ct.voxels[:50] < -500] = -560
    assert [follow(ct, sensitivity=each).at(ras((30, 30, 30)))[0] for each in (0.1, 0.5)] == [0, LUMEN.value]


def test_a_wanted_point_keeps_a_piece_that_no_bridge_reaches():
    ct = chest(ABOVE, ((60, 30, 70), (20, 30, 70), 2))
    assert follow(ct, wanted=[(55, 30, 70)]).at(ras((22, 30, 70))) == LUMEN.value
