"""The classifier's features, its support vector machine, its file and its retraining."""

import io
import subprocess
import sys

import numpy as np
import pytest
from sklearn.svm import SVC

from airwayvessel.airways.classical.classifier import SHIPPED_PATH, AirwayClassifier
from airwayvessel.airways.classical.features import FEATURE_COUNT, describe_points
from airwayvessel.airways.classical.svm import Svm
from airwayvessel.airways.classical.texture import TEXTURE_NAMES, texture
from airwayvessel.airways.marks import Marks
from airwayvessel.contract.errors import InputError
from Testing.unit.drawn_airways import drawn, line

WIDE, NARROW = ((-9, 0, 0), (-9, 3, -60), 2.5), ((6, -8, 0), (12, 8, -60), 1.1)
IN_WIDE, IN_NARROW = (line(*airway[:2])[2:-2] for airway in (WIDE, NARROW))
IN_LUNG = line((0, 12, -10), (0, -12, -50))


@pytest.fixture(scope="module")
def ct():
    return drawn([WIDE, NARROW])[0]


def stored(**changes):
    file = io.BytesIO()
    np.savez(file, **{**np.load(SHIPPED_PATH), **changes})
    file.seek(0)
    return file


def test_texture_of_stripes_is_what_counting_gives():
    stripes = np.broadcast_to(np.array([-1024, -864] * 2, np.float32)[:, None, None, None], (4, 4, 4, 1))
    # Grey levels 0 and 10. Across the stripes lie 64 runs of one voxel, and along them 32 runs of four.
    expected = {
        **{"mean": -944, "deviation": 80, "skewness": 0, "kurtosis": 1, "energy": 0.5, "entropy": 1},
        **{"gradient_mean": 160 / 0.7, "gradient_deviation": 0},
        **{"short_runs": (64 + 32 / 16) / 96, "long_runs": (64 + 32 * 16) / 96, "run_percentage": 0.5},
        **{"low_grey_runs": (1 + 1 / 36) / 2, "high_grey_runs": (1 + 36) / 2},
        **{"angular_second_moment": 2 / 9 + 2 / 36, "contrast": 100 / 3, "correlation": 1 / 3},
        **{"inverse_difference_moment": 2 / 3 + 1 / 303, "pair_entropy": np.log2(3) + 1 / 3},
    }
    found = dict(zip(TEXTURE_NAMES, texture(stripes)[0], strict=True))
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-3)


def test_moments_of_a_uniform_cube_are_those_of_three_equal_axes():
    variance = np.var([-0.5, 0, 0.5])
    moments = texture(np.zeros((3, 3, 3, 1), np.float32))[0, -3:]
    assert moments == pytest.approx([3 * variance, 3 * variance**2, variance**3], rel=1e-4)


def test_a_points_features_do_not_depend_on_the_other_points(ct):
    points = line((-15, -15, -5), (15, 15, -55), 40)
    np.testing.assert_allclose(
        describe_points(ct, points)[35], describe_points(ct, points[35])[0], 0.02, 0.02
    )


def test_no_points_and_points_at_the_scans_edge_can_be_described(ct):
    assert describe_points(ct, np.empty((0, 3))).shape == (0, FEATURE_COUNT)
    assert AirwayClassifier.shipped().decide(ct, np.empty((0, 3))).shape == (0,)
    assert np.isfinite(describe_points(ct, ct.to_ras([(0, 0, 0), np.subtract(ct.shape, 1)]))).all()


def test_the_shipped_classifier_tells_airways_from_lung(ct):
    assert (AirwayClassifier.shipped().decide(ct, np.vstack([IN_WIDE, IN_NARROW])) > 0).all()
    assert (AirwayClassifier.shipped().decide(ct, IN_LUNG) < 0).all()


def test_the_plain_arrays_decide_as_libsvm_does():
    samples = np.random.default_rng(0).normal(size=(700, 2)).astype(np.float16)
    inside = np.linalg.norm(samples, axis=1) < 1
    expected = SVC(C=2, gamma=1).fit(samples, inside).decision_function(samples)
    assert Svm.fit(samples, np.where(inside, 2.0, -2.0)).decision(samples) == pytest.approx(
        expected, abs=0.03
    )


def test_fitting_in_parts_learns_what_only_the_last_part_shows(monkeypatch):
    monkeypatch.setattr("airwayvessel.airways.classical.svm._PART", 200)
    samples = np.random.default_rng(0).normal(size=(600, 2))
    samples[400:] += 8
    inside = np.linalg.norm(samples - 8 * (np.arange(600) >= 400)[:, None], axis=1) < 1
    svm = Svm.fit_in_parts(samples, np.where(inside, 2.0, -2.0))
    assert np.sign(svm.decision(np.array([[0, 0], [2, 0], [8, 8], [10, 8]]))).tolist() == [1, -1, 1, -1]
    assert len(svm.samples) < 300


def test_marks_turn_the_decision_where_they_are_and_leave_unlike_places(ct):
    shipped = AirwayClassifier.shipped()
    taught = shipped.retrained(ct, Marks(not_airway_ras=IN_NARROW[::2]))
    assert (taught.decide(ct, IN_NARROW[::2]) < 0).all()
    assert (taught.decide(ct, IN_WIDE) > 0).all()
    assert (shipped.retrained(ct, Marks(airway_ras=IN_LUNG[:2])).decide(ct, IN_LUNG[:2]) > 0).all()
    assert shipped.retrained(ct, Marks()) is shipped


def test_a_saved_classifier_decides_the_same_under_any_file_name(ct, tmp_path):
    taught = AirwayClassifier.shipped().retrained(ct, Marks(not_airway_ras=IN_NARROW[:1]))
    taught.save(tmp_path / "mine")
    loaded = AirwayClassifier.load(tmp_path / "mine")
    np.testing.assert_array_equal(loaded.decide(ct, IN_NARROW), taught.decide(ct, IN_NARROW))
    assert "CC BY 3.0" in loaded.provenance


@pytest.mark.parametrize(
    ("points", "cause"), [(np.array([[0, 0, 500.0]]), "outside the scan"), (np.zeros((2000, 3)), "Use fewer")]
)
def test_marks_that_cannot_be_learnt_are_refused(ct, points, cause):
    with pytest.raises(InputError, match=cause):
        AirwayClassifier.shipped().retrained(ct, Marks(airway_ras=points))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 99}, "version 99"),
        ({"format": "another program's"}, "no airway classifier"),
        ({"means": np.zeros(3)}, "damaged"),
        ({"intercept": np.nan}, "damaged"),
        ({"deviations": np.zeros(FEATURE_COUNT)}, "damaged"),
        ({"provenance": np.array({}, object)}, "damaged"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        AirwayClassifier.load(stored(**changes))


def test_a_cut_or_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        AirwayClassifier.load(io.BytesIO(SHIPPED_PATH.read_bytes()[:5000]))
    with pytest.raises(InputError, match="Check its path"):
        AirwayClassifier.load(tmp_path / "absent.npz")


def test_deciding_does_not_import_scikit_learn():
    code = (
        "import sys, numpy; from airwayvessel.airways.classical.chain import AirwayClassifier as A; "
        f"A.shipped().decision(numpy.zeros((1, {FEATURE_COUNT}))); print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
