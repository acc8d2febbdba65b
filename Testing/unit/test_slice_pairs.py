"""The slice detector, its learners, and `airwayvessel bronchiectasis` on sparse slices."""

import csv
import json
from itertools import islice

import numpy as np
import pytest
from scipy.spatial import KDTree

from airwayvessel.bronchiectasis.slices.features import NAMES
from airwayvessel.bronchiectasis.slices.foil import Rules
from airwayvessel.bronchiectasis.slices.views import co_train
from airwayvessel.cli.main import main
from airwayvessel.imaging.write import write_volume
from Testing.simulated_slices import sparse_scan


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    ct, known = sparse_scan(7, count=6)
    path = tmp_path_factory.mktemp("sparse") / "ct.nrrd"
    write_volume(ct, path)
    return path, known


def run(ct, out, *options):
    assert main(["bronchiectasis", str(ct), "-o", str(out), *map(str, options)]) == 0
    with (out / "pairs.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    places = np.array([[row[name] for name in ("r_mm", "a_mm", "s_mm")] for row in rows], float).reshape(
        -1, 3
    )
    return json.loads((out / "summary.json").read_text()), rows, places


@pytest.mark.parametrize(("method", "least"), [("network", 0.85), ("paper", 0.65)])
def test_pairs_are_found_and_graded_among_cysts_and_lone_vessels(sparse, tmp_path, method, least):
    summary, rows, places = run(sparse[0], tmp_path, "--slice-method", method)
    distances, nearest = KDTree([centre for _, centre in sparse[1]]).query(places)
    assert np.mean(distances < 2) > least and np.sum(distances < 2) > least * len(sparse[1])
    true = np.array([sparse[1][n][0].ratio for n in nearest])
    assert np.median(np.abs([float(row["inner_ratio"]) for row in rows] / true - 1)) < 0.06
    assert np.mean([int(row["severity"]) for row in rows] == np.searchsorted([1, 2, 3], true)) > 0.8
    assert summary["bronchiectasis_present"] and "assumed to be 1 mm thick" in summary["warnings"][0]
    assert summary["slice_rules"][0].startswith("pair(Pair) :- ")


def test_thick_slices_cannot_be_assessed(sparse, tmp_path):
    summary, rows, _ = run(sparse[0], tmp_path, "--slice-thickness-mm", 5)
    assert (summary["bronchiectasis_present"], rows) == (None, []) and "5 mm thick" in summary["warnings"][0]


def test_answers_count_at_once_and_retrain_a_detector_for_other_runs(sparse, tmp_path):
    _, rows, places = run(sparse[0], tmp_path / "first")
    is_wide = np.array([float(row["lumen_diameter_mm"]) > 7 for row in rows])
    points = [
        {"label": "reject" if wide else "accept", "position": list(at)}
        for wide, at in zip(is_wide, places, strict=True)
    ]
    (tmp_path / "p.mrk.json").write_text(
        json.dumps({"markups": [{"coordinateSystem": "RAS", "controlPoints": points}]})
    )
    summary, left, _ = run(sparse[0], tmp_path / "second", "--points", tmp_path / "p.mrk.json")
    assert max(float(row["lumen_diameter_mm"]) for row in left) <= 7 and len(summary["warnings"]) == 1
    assert len(left) == np.sum(~is_wide)
    _, taught, _ = run(sparse[0], tmp_path / "third", "--model", tmp_path / "second" / "pair_detector.npz")
    assert sum(float(row["lumen_diameter_mm"]) > 7 for row in taught) < is_wide.sum() / 2
    assert sum(float(row["lumen_diameter_mm"]) <= 7 for row in taught) > 0.9 * np.sum(~is_wide)


def test_a_file_that_is_no_detector_is_refused(sparse, tmp_path, capsys):
    assert main(["bronchiectasis", str(sparse[0]), "-o", str(tmp_path), "--model", str(sparse[0])]) == 2
    assert "is no pair detector" in capsys.readouterr().err


def test_foil_learns_a_rule_with_two_clauses_and_says_it_in_words():
    values = np.random.default_rng(0).uniform(0, 1, (2000, 8)) * (1, 1, 1, 1, 100, 1, 1, 1)
    truth = (values[:, 0] > 0.62) & (values[:, 4] < 54) | (values[:, 3] < 0.2)
    rules = Rules.learned(values, truth, np.ones(len(truth)))
    assert np.mean(rules.cover(values) == truth) > 0.96
    assert "adjacent_to(Wall, Vessel, 0.2" in rules.in_words()[0]
    assert (
        "circularity(Bronchus) > 0.6" in rules.in_words()[1] and ", near_hilum(Pair, 5" in rules.in_words()[1]
    )


def test_co_training_asks_only_where_the_views_disagree_and_learns_from_it():
    rng, asked = np.random.default_rng(0), []
    truth = np.arange(1500) % 2 == 0
    values = rng.normal(size=(len(truth), len(NAMES))) + 1.2 * truth[:, None]

    def ask(rows):
        asked.append(rows)
        return truth[rows]

    known = np.arange(len(truth)) < 10
    rounds = list(islice(co_train(values, truth & known, known, ask, 30), 6))
    assert all(views.disagree(values[rows]).all() for views, rows in zip(rounds, asked[1:], strict=False))
    assert len(np.unique(np.concatenate(asked))) == 180
    assert np.mean((rounds[-1].together(values) > 0) == truth) > 0.88
