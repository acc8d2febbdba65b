"""Taking the user to a node, in Slicer's views and modules."""

from typing import Any

import slicer


def show_scan(scan: Any) -> None:
    """Points are placed on what the slice views show, so that must be the chosen scan."""
    shown = (
        each.GetBackgroundVolumeID() for each in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    )
    if scan.GetID() not in shown:
        logic = slicer.app.applicationLogic()
        logic.GetSelectionNode().SetActiveVolumeID(scan.GetID())
        logic.PropagateBackgroundVolumeSelection()


def centre_3d_views() -> None:
    slicer.util.resetThreeDViews()


def show_table(table: Any) -> None:
    layouts = slicer.app.layoutManager()
    layouts.setLayout(slicer.vtkSlicerTablesLogic.GetLayoutWithTable(layouts.layout))
    logic = slicer.app.applicationLogic()
    logic.GetSelectionNode().SetActiveTableID(table.GetID())
    logic.PropagateTableSelection()


def open_in_segment_editor(segmentation: Any, scan: Any) -> None:
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    slicer.util.selectModule("SegmentEditor")
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(scan)
    editor.setCurrentSegmentID(segmentation.GetSegmentation().GetNthSegmentID(0))
