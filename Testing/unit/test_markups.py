import json

import pytest

from airwayvessel.contract.errors import InputError
from airwayvessel.imaging import markups
from airwayvessel.imaging.markups import read_points

KINDS = ("airway", "not airway")


def point(label, position=(1, 2, 3), **fields):
    return {"label": label, "position": position, **fields}


def points_file(path, *points, encoding="utf-8", **fields):
    path.write_text(json.dumps({"markups": [{"controlPoints": points, **fields}]}), encoding=encoding)
    return path


def read(path):
    return {kind: points.tolist() for kind, points in read_points(path, KINDS).items()}


@pytest.mark.parametrize(
    ("fields", "ras"),
    [
        ({}, [-1, -2, 3]),
        ({"coordinateSystem": "RAS"}, [1, 2, 3]),
        ({"coordinateUnits": ["um", "UCUM", "micrometer"]}, [-0.001, -0.002, 0.003]),
        ({"encoding": "utf-8-sig"}, [-1, -2, 3]),
    ],
)
def test_points_come_in_ras_millimetres(tmp_path, fields, ras):
    path = points_file(tmp_path / "p.mrk.json", point("airway-1"), **fields)
    assert read(path) == {"airway": [ras], "not airway": []}


@pytest.mark.parametrize("label", ["not airway", "Not_Airway-12", "NotAirway_1-3", "not airway (vessel)"])
def test_a_label_may_be_spelt_as_slicer_or_a_user_would(tmp_path, label):
    assert read(points_file(tmp_path / "p.mrk.json", point(label))) == {
        "airway": [],
        "not airway": [[-1, -2, 3]],
    }


def test_a_point_with_a_default_label_takes_its_lists_name(tmp_path):
    path = points_file(tmp_path / "Not airway.mrk.json", point("F-1"), point("airway", (4, 5, 6)))
    assert read(path) == {"airway": [[-4, -5, 6]], "not airway": [[-1, -2, 3]]}


def test_points_that_are_not_placed_do_not_count(tmp_path):
    path = points_file(tmp_path / "p.mrk.json", point("airway", "", positionStatus="undefined"))
    assert read(path) == {"airway": [], "not airway": []}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (point("F-1"), "labelled 'F-1'"),
        (point("airway", (1, 2)), "damaged"),
        (point("airway", (1, 2, float("nan"))), "damaged"),
        ("airway", "damaged"),
    ],
)
def test_a_point_that_cannot_be_used_is_refused(tmp_path, bad, cause):
    with pytest.raises(InputError, match=cause):
        read(points_file(tmp_path / "p.mrk.json", bad))


@pytest.mark.parametrize("content", [b"r,a,s\n1,2,3", b"[]", b"{}", b"\xff\xfe\0"])
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "p.mrk.json").write_bytes(content)
    with pytest.raises(InputError, match="no markups file"):
        read(tmp_path / "p.mrk.json")


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(markups, "MAX_MARKUPS_BYTES", 10)
    with pytest.raises(InputError, match="is over"):
        read(points_file(tmp_path / "p.mrk.json", point("airway")))
