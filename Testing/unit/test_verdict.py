"""From pairs and answers to scores and a verdict."""

from dataclasses import replace

import pytest

from airwayvessel.contract.pairs import Pair, answered, grade_cut_offs
from airwayvessel.contract.parameters import BronchiectasisParameters
from airwayvessel.contract.verdict import region_rows, verdict

ADULT, CHILD = BronchiectasisParameters(), BronchiectasisParameters(patient="child")


def pairs_of(*found, normal=20):
    """A finding is a ratio, a lobe and any other fields. Arteries are 5 mm wide, and pairs 20 mm apart."""
    usual = [(0.8, "RLL" if n % 2 else "LLL", {}) for n in range(normal)]
    return [
        replace(
            Pair(
                [20.0 * n, 0, 0], [], {}, 5 * ratio, 5, 1, sum(ratio > each for each in (1, 2, 3)), n, n, lobe
            ),
            **{"lung": "right" if lobe[0] == "R" else "left"} | rest,
        )
        for n, (ratio, lobe, rest) in enumerate([*found, *usual], 1)
    ]


@pytest.mark.parametrize(
    ("found", "present"),
    [
        ([], False),
        ([(1.3, "RUL", {})] * 5, False),
        ([(1.8, "RUL", {})], False),
        ([(1.8, "RUL", {}), (1.8, "LUL", {})], False),
        ([(1.8, "RUL", {})] * 2, True),
        ([(1.8, "RUL", {"group": 0})] * 2, False),
        ([(1.3, "RUL", {"no_tapering": True}), (1.3, "RUL", {"near_pleura": True})], True),
        ([(2.3, "RUL", {})], True),
        ([(2.3, "RUL", {"is_doubtful": True})], False),
        ([(1.7, "RUL", {"lumen_diameter_mm": 2.6, "artery_diameter_mm": 1.5})] * 2, False),
    ],
)
def test_the_rule(found, present):
    assert verdict(pairs_of(*found), ADULT)["bronchiectasis_present"] is present


def test_too_few_pairs_never_give_absent():
    assert verdict(pairs_of(normal=19), ADULT)["bronchiectasis_verdict"] == "cannot be assessed"
    assert verdict(pairs_of(*[(0.8, "RUL", {})] * 30, normal=4), ADULT)["bronchiectasis_present"] is None
    assert verdict(pairs_of((3.5, "RUL", {}), normal=0), ADULT)["bronchiectasis_evidence"] == [
        "RUL: pair 1 (ratio 3.50)"
    ]


def test_a_child_has_lower_cut_offs():
    assert grade_cut_offs(CHILD) == pytest.approx([0.8, 1.6, 2.4])
    assert verdict(pairs_of(*[(1.4, "RUL", {})] * 2), CHILD)["bronchiectasis_present"]


def test_a_lobe_gets_its_extent_and_worst_grade_and_an_empty_one_no_number():
    rows = {row["region"]: row for row in region_rows(pairs_of((2.5, "RLL", {}), normal=6), ADULT)}
    assert (rows["RLL"]["extent_percent"], rows["RLL"]["worst_grade"], rows["LLL"]["worst_grade"]) == (
        25,
        2,
        0,
    )
    assert rows["RML"]["extent_percent"] is rows["RML"]["present"] is None


@pytest.mark.parametrize(
    ("finding", "answer", "present"),
    [
        ((2.5, "RUL", {}), "reject", False),
        ((2.5, "RUL", {}), "normal", False),
        ((2.5, "RUL", {"is_doubtful": True}), "accept", True),
        ((1.2, "RUL", {}), "severe", True),
        ((2.05, "RUL", {}), "moderate", True),
    ],
)
def test_the_verdict_follows_an_answer(finding, answer, present):
    pairs, warnings = answered(pairs_of(finding), {answer: [[21, 1, 0], [0, 99, 0]]})
    assert verdict(pairs, ADULT)["bronchiectasis_present"] is present
    assert warnings == ["Answers that lie on no pair, and were left out: 1."]
