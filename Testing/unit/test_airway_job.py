"""From files to files, on the phantom."""

import csv
import json

import numpy as np
import pytest
import SimpleITK as sitk

from airwayvessel import __version__
from airwayvessel.contract import jobs as files
from airwayvessel.contract.errors import InputError
from airwayvessel.contract.jobs import AirwayJob
from airwayvessel.imaging.read import read_ct, read_mask
from airwayvessel.imaging.write import write_volume
from airwayvessel.jobs.airways import run_airways
from airwayvessel.jobs.lung_sides import with_true_sides
from Testing.unit.test_markups import point, points_file
from Testing.unit.test_project import MANUAL
from Testing.unit.volumes import assert_same_grid, saved


def branches_in(out):
    with (out / files.BRANCHES_FILE).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def finished(phantom_file, tmp_path_factory):
    out, steps = tmp_path_factory.mktemp("out"), []
    summary = run_airways(AirwayJob(str(phantom_file), str(out)), lambda *step: steps.append(step))
    return out, summary, steps


def test_the_files_agree_with_the_phantom_and_with_each_other(finished, phantom, phantom_file):
    out, summary, _ = finished
    assert json.loads((out / files.SUMMARY_FILE).read_text()) == summary
    assert (summary["version"], summary["format_version"], summary["warnings"]) == (__version__, 1, [])
    airways = read_mask(out / files.AIRWAYS_FILE, read_ct(phantom_file))
    assert (airways.voxels[phantom.airways.voxels == 1] > 0).mean() > 0.8
    for key, value in (("right_lung_volume_ml", 1), ("left_lung_volume_ml", 2)):
        known_ml = np.count_nonzero(phantom.lungs.voxels == value) * phantom.lungs.voxel_ml
        assert summary[key] == pytest.approx(known_ml, rel=0.1)

    rows = branches_in(out)
    assert len(rows) == summary["branch_count"] > 20
    assert sum(float(row["length_mm"]) for row in rows) == pytest.approx(summary["tree_length_mm"], abs=1)
    generations = {"": -1} | {row["branch_id"]: int(row["generation"]) for row in rows}
    assert all(int(row["generation"]) == generations[row["parent_id"]] + 1 for row in rows)
    midpoints = [[float(row[key]) for key in ("r_mm", "a_mm", "s_mm")] for row in rows]
    assert (airways.at(midpoints) > 0).mean() > 0.9
    curves = json.loads((out / files.CENTRELINES_FILE).read_text())["markups"]
    assert [curve["name"] for curve in curves] == [row["branch_id"] for row in rows]


def test_progress_names_its_steps_and_only_advances(finished):
    names, shares = zip(*finished[2], strict=True)
    assert list(shares) == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert len(set(names)) > 4


def test_the_manual_names_every_file_column_and_key(finished):
    out, summary, _ = finished
    names = [each.name for each in out.iterdir()] + list(branches_in(out)[0]) + list(summary)
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


def test_no_result_holds_the_inputs_path(finished, phantom_file):
    assert not any(phantom_file.stem.encode() in each.read_bytes() for each in finished[0].iterdir())


def test_the_same_scan_stored_otherwise_gives_the_same_tree_on_its_own_grid(finished, phantom_file, tmp_path):
    turned = sitk.DICOMOrient(sitk.ReadImage(phantom_file), "IRA")
    run_airways(AirwayJob(str(saved(turned, tmp_path / "ct.nrrd")), str(tmp_path)))
    for name in (files.AIRWAYS_FILE, files.LUNGS_FILE):
        written = sitk.ReadImage(tmp_path / name)
        assert_same_grid(written, turned)
        assert sitk.Hash(sitk.DICOMOrient(written, "LPS")) == sitk.Hash(sitk.ReadImage(finished[0] / name))


def test_an_edited_result_is_described_as_it_is_and_not_lost(finished, phantom_file, tmp_path):
    edited = sitk.ReadImage(finished[0] / files.AIRWAYS_FILE)
    edited[:, :, : edited.GetDepth() // 2] = 0
    path = saved(edited, tmp_path / files.AIRWAYS_FILE)
    before = path.read_bytes()
    summary = run_airways(AirwayJob(str(phantom_file), str(tmp_path), airways=str(path)))
    assert summary["airways_given"]
    assert 0 < summary["tree_length_mm"] < 0.8 * finished[1]["tree_length_mm"]
    assert sitk.Hash(sitk.ReadImage(path)) == sitk.Hash(edited)
    assert (tmp_path / "kept" / "1" / files.AIRWAYS_FILE).read_bytes() == before
    assert any("kept/1/airways.seg.nrrd" in each for each in summary["warnings"])


def test_points_change_the_tree_and_leave_a_classifier_for_later_runs(finished, phantom_file, tmp_path):
    rows = [row for row in branches_in(finished[0]) if row["generation"] == "4"]
    branch = max(rows, key=lambda row: float(row["length_mm"]))
    place = [float(branch[key]) for key in ("r_mm", "a_mm", "s_mm")]
    points = points_file(tmp_path / "p.mrk.json", point("not airway", place), coordinateSystem="RAS")
    run_airways(AirwayJob(str(phantom_file), str(tmp_path), points=str(points)))
    scan = read_ct(phantom_file)
    assert read_mask(finished[0] / files.AIRWAYS_FILE, scan).at(place)
    assert not read_mask(tmp_path / files.AIRWAYS_FILE, scan).at(place)
    later = AirwayJob(str(phantom_file), str(tmp_path / "later"), model=str(tmp_path / files.CLASSIFIER_FILE))
    assert run_airways(later)["branch_count"] > 20


def test_a_lung_that_is_absent_gets_no_number(phantom, phantom_file, finished, tmp_path):
    write_volume(phantom.lungs.with_voxels(phantom.lungs.voxels == 2), tmp_path / "one.nrrd")
    masks = {"lungs": str(tmp_path / "one.nrrd"), "airways": str(finished[0] / files.AIRWAYS_FILE)}
    summary = run_airways(AirwayJob(str(phantom_file), str(tmp_path), **masks))
    assert summary["right_lung_volume_ml"] is None and summary["left_lung_volume_ml"] > 100


@pytest.mark.parametrize(("values", "warned"), [([0, 1, 2], 0), ([0, 2, 1], 1), ([0, 1, 1], 1)])
def test_a_lung_mask_gets_its_true_sides(phantom, values, warned):
    given, warnings = phantom.lungs.with_voxels(np.uint8(values)[phantom.lungs.voxels]), []
    sided = with_true_sides(given, phantom.ct, warnings.append).voxels
    assert np.array_equal(sided > 0, given.voxels > 0) and len(warnings) == warned
    assert np.count_nonzero(sided != phantom.lungs.voxels) < 0.005 * np.count_nonzero(sided)


def test_a_mask_that_lies_on_tissue_is_refused(phantom, phantom_file, tmp_path):
    write_volume(phantom.ct.with_voxels(phantom.ct.voxels > 0), tmp_path / "body.nrrd")
    with pytest.raises(InputError, match="lies on air"):
        run_airways(AirwayJob(str(phantom_file), str(tmp_path), airways=str(tmp_path / "body.nrrd")))
