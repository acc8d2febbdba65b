"""A user's edits are used, and never lost."""

import numpy as np
import slicer

from airwayvessel.scene import self_test
from airwayvessel.scene.airway_nodes import AIRWAYS, BRANCHES, CENTRELINES, CURVES, LUNGS
from airwayvessel.scene.steps import pause
from Testing.slicer_tests.in_host import user


def test_edit_then_update_measures_the_edited_segment(panel, case):
    airways, before = case.node(AIRWAYS), panel.logic.summary(case)
    panel.edit_button.click()
    editor = slicer.util.getModuleWidget("SegmentEditor").editor.mrmlSegmentEditorNode()
    assert slicer.util.selectedModule() == "SegmentEditor"
    assert (editor.GetSegmentationNode(), editor.GetSourceVolumeNode()) == (airways, case.scan)
    assert editor.GetSelectedSegmentID() == airways.GetSegmentation().GetNthSegmentID(0)
    edited = user.erase_left_half(airways, case.scan)
    airways.GetSegmentation().GetNthSegment(0).SetName("My tree")

    slicer.util.selectModule("AirwaySegmentation")
    assert "Update from edits" in panel.warnings.text and not panel.summary.text
    assert self_test.press(panel, panel.measure_button) == "Done."
    count = case.node(BRANCHES).GetNumberOfRows()
    assert 0.3 * before["branch_count"] < count < 0.8 * before["branch_count"]
    assert case.node(CENTRELINES).GetPolyData().GetNumberOfLines() == count
    assert f"Branches: {count}\n" in panel.summary.text and "Update" not in panel.warnings.text
    assert case.node(AIRWAYS) is airways and np.array_equal(user.lumen(case), edited)

    assert "Your edits are kept" in user.apply(panel)


def test_a_rerun_keeps_edits_even_those_made_while_it_runs(panel, case):
    airways, whole = case.node(AIRWAYS), user.lumen(case)
    user.start_and_reach_the_worker(panel)
    edited = user.erase_left_half(airways, case.scan)
    assert user.wait(panel) == 'Done. Your edits are kept in "A airways (edited)".'
    assert np.array_equal(self_test.lumen(airways, case.scan), edited) and not airways.GetDisplayVisibility()
    assert np.array_equal(user.lumen(case), whole)

    user.choose(panel.airway_selector, airways)
    assert airways.GetDisplayVisibility() and "Update from edits" in panel.warnings.text
    assert self_test.press(panel, panel.measure_button) == "Done."
    assert np.array_equal(user.lumen(case), edited)


def test_a_new_segment_a_table_note_and_a_moved_curve_are_edits_too(panel, case):
    case.node(AIRWAYS).GetSegmentation().AddEmptySegment("", "Tumour")
    case.node(BRANCHES).SetCellText(0, 3, "trachea")
    case.nodes(CURVES)[0].SetNthControlPointPosition(0, 1, 2, 3)
    user.apply(panel)
    kept = [name for name in user.names("vtkMRMLStorableNode") if "edited" in name]
    assert kept == ["A airways (edited)", "A branch 1 (edited)", "A branches (edited)"]


def test_edited_lungs_are_the_mask_of_the_next_run(panel, case):
    lungs, before = case.node(LUNGS), panel.logic.summary(case)
    user.erase_left_half(lungs, case.scan, 1)
    assert user.apply(panel) == "Done."
    after = panel.logic.summary(case)
    assert case.node(LUNGS) is lungs
    assert after["right_lung_volume_ml"] == before["right_lung_volume_ml"]
    assert after["left_lung_volume_ml"] < 0.9 * before["left_lung_volume_ml"]


def test_a_chosen_lung_mask_is_used_and_an_empty_one_is_named(panel, case):
    mask = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", "Mine")
    user.choose(panel.lung_selector, mask)
    assert '"Mine" has no segments' in user.apply(panel)
    mask.GetSegmentation().AddEmptySegment()
    assert '"Mine" is empty' in user.apply(panel)
    mask.GetSegmentation().DeepCopy(case.node(LUNGS).GetSegmentation())
    mask.GetSegmentation().RemoveSegment(mask.GetSegmentation().GetNthSegmentID(1))
    assert user.apply(panel) == "Done."
    assert "Right lung" in panel.summary.text and "Left lung" not in panel.summary.text


def test_a_reopened_scene_is_ready_for_more_corrections(panel, chest, tmp_path):
    chest.load("Other", chest.voxels + 1)
    scan = chest.load("A")
    move = user.put_under_transform(scan)
    user.choose(panel.scan_selector, scan)
    panel.parameter_form.fields["sensitivity"].value = 0.6
    user.place(panel.airway_row, move.TransformPoint(chest.in_trachea()))
    assert user.apply(panel) == "Done."
    shown, nodes = panel.summary.text, user.names("vtkMRMLDisplayableNode")

    user.save_and_reopen(tmp_path)
    case = panel.case()
    assert case.scan.GetName() == "A"
    assert (panel.summary.text, panel.airway_row.count.text) == (shown, "1 point")
    assert panel.parameter_form.fields["sensitivity"].value == 0.6
    assert "retrained" in panel.classifier_state.text
    assert case.node(AIRWAYS).GetSegmentation().GetConversionParameter("Smoothing factor") != "0.5"
    assert user.apply(panel) == "Done."  # so nothing was taken for an edit
    assert (panel.summary.text, user.names("vtkMRMLDisplayableNode")) == (shown, nodes)

    edited = user.erase_left_half(case.node(AIRWAYS), case.scan)
    user.save_and_reopen(tmp_path)
    assert "Your edits are kept" in user.apply(panel)
    assert np.array_equal(
        self_test.lumen(slicer.util.getNode("A airways (edited)"), panel.case().scan), edited
    )


def test_a_scene_from_a_newer_version_is_left_alone(panel, case):
    case.set_text("FormatVersion", "2")
    pause()
    assert "newer AirwayVessel" in user.apply(panel)
    assert user.names("vtkMRMLSegmentationNode") == ["A airways", "A lobes", "A lungs"]
