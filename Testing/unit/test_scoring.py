"""The benchmark's measures can tell a good mask from a bad one."""

import numpy as np
import pytest

from Testing.benchmarks.scoring import score_airways
from Testing.unit.tube_shapes import scan_of, tubes

SIZE_MM = (120, 30, 130)
TRACHEA = ((119, 15, 30), (45, 15, 30), 5)
KNOWN, BEYOND = ((45, 15, 30), (45, 15, 87), 2), ((45, 15, 87), (45, 15, 109), 1.5)


def score(*found):
    ct = scan_of(tubes([TRACHEA, KNOWN, BEYOND], SIZE_MM), around_hu=-800)
    labels = tubes([TRACHEA, *found], SIZE_MM)
    labels = labels.with_voxels(labels.voxels.astype(np.uint8))
    return score_airways(ct, labels, tubes([TRACHEA, KNOWN], SIZE_MM))


def test_the_reference_scores_as_itself():
    result = score(KNOWN)
    assert (result["coverage_percent"], result["leak_percent"]) == (pytest.approx(100), 0)
    assert result["length_ratio"] == pytest.approx(1)


def test_a_missed_half_lowers_coverage_and_length():
    result = score(((45, 15, 30), (45, 15, 65), 2))
    assert result["coverage_percent"] < 88
    assert result["length_ratio"] == pytest.approx(0.5, abs=0.08)


def test_a_new_airway_with_a_wall_adds_length_and_no_leak():
    result = score(KNOWN, BEYOND)
    assert result["length_ratio"] == pytest.approx(1.45, abs=0.1)
    assert result["leak_percent"] == 0


def test_a_leak_adds_no_length():
    result = score(KNOWN, ((45, 15, 70), (10, 15, 70), 3))
    assert result["length_ratio"] == pytest.approx(1)
    assert result["leak_percent"] > 8


def test_a_piece_apart_from_the_tree_does_not_count():
    stump = ((45, 15, 30), (45, 15, 42), 2)
    assert score(stump, ((45, 15, 52), (45, 15, 87), 2))["length_ratio"] == 0
