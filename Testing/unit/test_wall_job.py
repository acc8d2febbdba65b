"""`airwayvessel walls`, from files to files."""

import csv
import json

import numpy as np
import pytest
import SimpleITK as sitk

from airwayvessel.cli.main import main
from airwayvessel.imaging.write import write_volume
from Testing.simulated_tubes import Tube, scan_tubes


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def run(ct, out, *options):
    assert main(["walls", str(ct), "-o", str(out), *map(str, options)]) == 0
    return json.loads((out / "summary.json").read_text())


@pytest.fixture(scope="module")
def out(phantom_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("walls")
    run(phantom_file, folder)
    return folder


def test_the_tables_and_the_summary_agree(out):
    summary, branches = json.loads((out / "summary.json").read_text()), rows(out / "branches.csv")
    measured = [row for row in branches if row["wall_thickness_mm"]]
    assert summary["measured_branch_count"] == len(measured) > 10
    assert all(float(row["outer_diameter_mm"]) > float(row["lumen_diameter_mm"]) for row in measured)
    qualities = [row["quality"] for row in rows(out / "sections.csv")]
    assert (
        qualities.count("measured")
        == summary["sections_measured"]
        == sum(int(row["sections_measured"]) for row in branches)
    )
    assert qualities.count("too small") == summary["sections_too_small"] > 0
    regions = {row["region"]: row for row in rows(out / "regions.csv")}
    assert int(regions["RLL"]["measured_branch_count"]) == sum(row["lobe"] == "RLL" for row in measured)
    third = [float(row["wall_thickness_mm"]) for row in measured if row["generation"] == "3"]
    mean = next(
        row for row in rows(out / "generations.csv") if (row["region"], row["generation"]) == ("scan", "3")
    )
    assert float(mean["wall_thickness_mm"]) == pytest.approx(np.mean(third), abs=0.002)
    assert summary["rul_volume_ml"] + summary["rml_volume_ml"] + summary["rll_volume_ml"] == pytest.approx(
        summary["right_lung_volume_ml"], abs=0.3
    )


def test_a_point_renames_a_branch_and_given_lobes_are_kept(out, phantom_file, tmp_path):
    middle = next(row for row in rows(out / "branches.csv") if row["name"] == "RB2")
    point = {"label": "rb10-1", "position": [float(middle[name]) for name in ("r_mm", "a_mm", "s_mm")]}
    (tmp_path / "p.mrk.json").write_text(
        json.dumps({"markups": [{"coordinateSystem": "RAS", "controlPoints": [point]}]})
    )
    masks = [
        word for name in ("airways", "lungs", "lobes") for word in (f"--{name}", out / f"{name}.seg.nrrd")
    ]
    assert run(phantom_file, tmp_path, *masks, "--points", tmp_path / "p.mrk.json")["lobes_given"]
    assert [row["branch_id"] for row in rows(tmp_path / "branches.csv") if row["name"] == "RB10"] == [
        middle["branch_id"]
    ]
    before, after = (
        sitk.GetArrayFromImage(sitk.ReadImage(each / "lobes.seg.nrrd")) for each in (out, tmp_path)
    )
    assert np.array_equal(before, after) and before.max() == 5


def test_separate_tubes_with_no_chest_are_measured(tmp_path):
    tubes = [Tube(3 + 0.3 * n, 0.6 + 0.05 * n, (1, 0.1 * n, 0)) for n in range(11)]
    ct, rods, _ = scan_tubes(tubes)
    write_volume(ct, tmp_path / "ct.nrrd")
    write_volume(rods, tmp_path / "rods.nrrd")
    summary = run(tmp_path / "ct.nrrd", tmp_path / "out", "--airways", tmp_path / "rods.nrrd")
    found = sorted(
        (float(row["lumen_diameter_mm"]), float(row["wall_thickness_mm"]))
        for row in rows(tmp_path / "out" / "branches.csv")
    )
    assert np.array(found) == pytest.approx(
        np.array([(each.lumen_mm, each.wall_mm) for each in tubes]), abs=0.08
    )
    assert summary["pi10_mm"] == pytest.approx(2.75, abs=0.1) and summary["pi10_fwhm_mm"] > 3.5
    assert summary["rul_pi10_mm"] is None and not (tmp_path / "out" / "lobes.seg.nrrd").exists()
