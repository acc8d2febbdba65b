import numpy as np
import pytest

from airwayvessel.airways.corrections import apply_marks
from airwayvessel.airways.marks import Marks
from airwayvessel.airways.tree import AirwayTree
from airwayvessel.contract.errors import InputError
from airwayvessel.contract.labels import BRIDGED, LUMEN
from Testing.unit.tube_shapes import FORK, ras, scan_of, tubes

RIGHT_TIP, LEFT_TIP = FORK[1][1], FORK[2][1]
ON_LEFT = (25, 20, 37.2)


def corrected(found, airway=(), not_airway=(), air=FORK, size_mm=(60, 40, 60)):
    ct, mask = scan_of(tubes(air, size_mm)), tubes(found, size_mm)
    labels = mask.with_voxels(mask.voxels.astype(np.uint8))
    warnings = apply_marks(ct, labels, Marks(ras(*airway), ras(*not_airway)))
    return AirwayTree.of_main_piece(ct, labels), warnings


def test_not_airway_removes_the_branch_from_that_point_on():
    tree, _ = corrected(FORK, not_airway=[ON_LEFT])
    assert tree.labels.at(ras(ON_LEFT, LEFT_TIP, RIGHT_TIP, (35, 20, 30))).tolist() == [0, 0, 1, 1]


def test_not_airway_beside_the_tree_changes_nothing():
    tree, _ = corrected(FORK, not_airway=[(10, 5, 30)])
    assert np.array_equal(tree.labels.voxels, tubes(FORK).voxels)


def test_not_airway_on_a_bump_spares_the_airway_under_it():
    tree, _ = corrected([*FORK, ((48, 20, 30), (48, 25.5, 30), 1.2)], not_airway=[(48, 26, 30)])
    assert tree.labels.at(ras((48, 26, 30), LEFT_TIP, RIGHT_TIP)).tolist() == [0, 1, 1]


def test_not_airway_in_the_trachea_is_refused():
    with pytest.raises(InputError, match="lies in the trachea"):
        corrected(FORK, not_airway=[(50, 20, 30)])


def test_an_airway_point_is_joined_along_the_air_and_not_called_open():
    bend = [((35, 20, 30), (30, 24, 42), 1.2), ((30, 24, 42), (18, 20, 44), 1.2)]
    tree, warnings = corrected(FORK[:2], airway=[(18, 20, 44)], air=[*FORK[:2], *bend])
    path = tree.labels.voxels == BRIDGED.value
    assert not warnings
    assert tree.labels.at(ras((18, 20, 44))) == BRIDGED.value
    assert tubes([(*each[:2], 1.8) for each in bend]).voxels[path].all()


def test_an_airway_point_brings_the_piece_that_it_is_on():
    tree, _ = corrected([*FORK[:2], (ON_LEFT, LEFT_TIP, 2)], airway=[LEFT_TIP])
    assert tree.labels.at(ras(LEFT_TIP)) == LUMEN.value


def test_a_point_out_of_reach_is_named_and_a_row_of_points_reaches_it():
    wide, far = (60, 40, 130), (35, 20, 100)
    tree, warnings = corrected(FORK, airway=[far], size_mm=wide)
    assert not tree.labels.at(ras(far))
    assert "R -100, A -20, S 35" in warnings[0]
    tree, warnings = corrected(FORK, airway=[far, (35, 20, 66)], size_mm=wide)
    assert tree.labels.at(ras(far)) and not warnings
