"""What Apply puts into the scene."""

import numpy as np
import pytest
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from airwayvessel.contract.labels import AIRWAY_LABELS, LUNG_LABELS
from airwayvessel.contract.parameters import AirwayParameters
from airwayvessel.scene import self_test
from airwayvessel.scene.airway_nodes import AIRWAYS, BRANCHES, CENTRELINES, CURVES, LUNGS
from airwayvessel.scene.case import Case
from airwayvessel.scene.segmentations import SURFACE, add_surface, segments
from airwayvessel.scene.shared_worker import WORKER
from airwayvessel.scene.steps import finish, pause
from Testing.slicer_tests.in_host import user


def column(case, name):
    return slicer.util.arrayFromTableColumn(case.node(BRANCHES), name)


def test_segments_have_their_terminology_and_only_the_airways_a_surface(case):
    for role, labels in ((AIRWAYS, AIRWAY_LABELS), (LUNGS, LUNG_LABELS)):
        found = segments(case.node(role).GetSegmentation())
        assert [(each.GetName(), each.GetTerminology()) for each in found] == [
            (label.name, label.terminology) for label in labels
        ]
        assert case.node(role).GetStorageNode() is None
        assert case.node(role).GetSegmentation().ContainsRepresentation(SURFACE) == (role == AIRWAYS)
    assert not user.files_left()


def test_table_centrelines_and_summary_agree(panel, case, chest):
    count = case.node(BRANCHES).GetNumberOfRows()
    assert f"Branches: {count}\n" in panel.summary.text
    assert case.node(BRANCHES).GetCellText(0, 1) == ""  # the trachea has no parent, and that is not 0
    model = case.node(CENTRELINES)
    assert vtk_to_numpy(model.GetPolyData().GetCellData().GetArray("branch_id")).tolist() == [
        *range(1, count + 1)
    ]
    points = slicer.util.arrayFromModelPoints(model)
    ijk = np.rint(np.linalg.solve(chest.ijk_to_ras, np.c_[points, np.ones(len(points))].T)[:3]).astype(int)
    assert user.lumen(case)[tuple(ijk[::-1])].mean() > 0.85
    central = column(case, "generation") <= 2
    lengths = [curve.GetCurveLengthWorld() for curve in case.nodes(CURVES)]
    assert lengths == pytest.approx(column(case, "length_mm")[central].tolist(), rel=0.1)


def test_every_branch_can_be_a_markups_curve(panel, case):
    panel.generation_box.value = 30
    count = case.node(BRANCHES).GetNumberOfRows()
    assert self_test.press(panel, panel.curves_button) == f"Made {count} curves."
    assert len(set(user.names("vtkMRMLMarkupsCurveNode"))) == count
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    assert tree.GetNumberOfItemChildren(tree.GetItemByName("A centrelines as curves")) == count


def test_a_rerun_replaces_its_results_with_the_same_worker(panel, case):
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()

    def content():
        items = tree.GetNumberOfItemChildren(tree.GetSceneItemID(), True)
        return (
            user.names("vtkMRMLStorableNode"),
            slicer.mrmlScene.GetNumberOfNodes(),
            items,
            WORKER.process.pid,
        )

    before, old = content(), case.node(AIRWAYS)
    assert user.apply(panel) == "Done."
    assert content() == before
    assert case.node(AIRWAYS) is not old


def test_the_progress_bar_names_each_step(panel, scan):
    seen = []
    panel.apply_button.click()
    while panel.runner.busy:
        assert panel.apply_button.text == "Stop" and not panel.scan_selector.enabled
        seen.append((panel.progress_bar.format, panel.progress_bar.value))
        pause()
    names, values = zip(*seen, strict=True)
    assert {"Handing the scan over: %p%", "Making the 3D surface: %p%"} < set(names)
    assert len(set(names)) > 7 and values[-1] > 95
    assert panel.apply_button.text == "Apply" and panel.scan_selector.enabled


def test_parameters_reach_the_worker(panel, scan):
    fields = panel.parameter_form.fields
    assert list(fields) == [each.name for each in AirwayParameters.declared()]
    pause()
    fields["max_gap_mm"].value = 0
    assert user.apply(panel) == "Done."
    summary = panel.logic.summary(panel.case())
    assert (summary["max_gap_mm"], summary["occluded_length_mm"]) == (0, 0)


def test_show_table_opens_a_view_of_it(panel, case):
    panel.table_button.click()
    assert slicer.util.getNodesByClass("vtkMRMLTableViewNode")[0].GetTableNode() is case.node(BRANCHES)


def test_results_and_points_line_up_under_a_transform(panel, case, chest):
    plain = user.lumen(case)
    plain_start = np.array(case.nodes(CURVES)[0].GetNthControlPointPositionWorld(0))
    moved = chest.load("B")
    move = user.put_under_transform(moved)
    user.choose(panel.scan_selector, moved)
    user.place(panel.seed_row, move.TransformPoint(chest.in_trachea()))
    assert user.apply(panel) == "Done."
    found = user.lumen(panel.case())
    assert (found & plain).sum() > 0.95 * (found | plain).sum()
    start = panel.case().nodes(CURVES)[0].GetNthControlPointPositionWorld(0)
    assert start == pytest.approx(move.TransformPoint(plain_start), abs=4)
    assert panel.case().node(CENTRELINES).GetParentTransformNode() is moved.GetParentTransformNode()

    length = panel.logic.summary(panel.case())["tree_length_mm"]
    panel.case().node(AIRWAYS).HardenTransform()
    assert self_test.press(panel, panel.measure_button) == "Done."
    assert panel.logic.summary(panel.case())["tree_length_mm"] == pytest.approx(length, rel=0.02)


def test_a_script_can_run_a_scan_of_floats_stored_upside_down(panel, chest):
    flip = np.diag([1.0, 1, -1, 1])
    flip[2, 3] = len(chest.voxels) - 1
    scan = slicer.util.addVolumeFromArray(chest.voxels[::-1].astype(np.float32), chest.ijk_to_ras @ flip)
    assert finish(panel.logic.segment(Case(scan))) == "Done."
    assert user.lumen(Case(scan))[::-1][chest.lumen].mean() > 0.7


def test_the_surface_keeps_a_branch_one_voxel_wide(panel):
    voxels = np.zeros((60, 9, 9), np.uint8)
    voxels[5:55, 4, 4] = 1
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    segment_id = node.GetSegmentation().AddEmptySegment()
    slicer.util.updateSegmentBinaryLabelmapFromArray(
        voxels, node, segment_id, slicer.util.addVolumeFromArray(voxels)
    )

    def volume():
        mass = vtk.vtkMassProperties()
        mass.SetInputData(node.GetClosedSurfaceInternalRepresentation(segment_id))
        return mass.GetVolume()

    node.CreateClosedSurfaceRepresentation()
    by_default = volume()
    node.RemoveClosedSurfaceRepresentation()
    add_surface(node)
    assert by_default < 1 and volume() > 10  # 25 with no smoothing at all
