"""The sections' contours, joined into an inner and an outer surface."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray

from airwayvessel.scene.case import Case
from airwayvessel.scene.tables import Row
from airwayvessel.scene.wall_sections import Sections

THICKNESS = "wall_thickness_mm"
_COLOURS = "WallColours"
_THIN_TO_THICK = ((0.1, 0.1, 0.7), (0.1, 0.6, 0.9), (0.3, 0.8, 0.4), (1.0, 0.85, 0.1), (0.9, 0.15, 0.1))
_THICKEST_SHOWN_MM = 1.5
_EVERY_OTHER_RAY = slice(None, None, 2)


def make_surfaces(sections: Sections, branches: Sequence[Row]) -> tuple[Any, Any]:
    """Two models that are in no scene yet: every branch's lumen, and the outside of those that are measured.

    A section that was left out gets a circle of its branch's size, or of the mask's if that is less.
    """
    lumen, wall = (
        np.array([float(each[name] or "nan") for each in branches])[sections.branch_id - 1, None]
        for name in ("lumen_diameter_mm", THICKNESS)
    )
    circles = np.fmin(lumen / 2, sections.mask_radii_mm[:, None] + 0.5)
    inner = np.where(np.isnan(sections.inner_mm), circles, sections.inner_mm)
    outer = np.where(np.isnan(sections.outer_mm), inner + wall, sections.outer_mm)
    last_rows = np.flatnonzero(np.diff(sections.branch_id, append=0))
    parents = np.array([int(each["parent_id"] or 0) - 1 for each in branches])
    before = np.arange(len(inner)) - 1
    before[np.r_[0, last_rows[:-1] + 1]] = np.where(parents < 0, -1, last_rows[parents])
    measured = np.flatnonzero(np.isfinite(wall))
    coloured = _loft(
        sections, outer, measured, before, {THICKNESS: wall[:, 0], "branch_id": sections.branch_id}
    )
    return _loft(sections, inner, np.arange(len(inner)), before, {"branch_id": sections.branch_id}), coloured


def _loft(
    sections: Sections, radii: np.ndarray, rows: np.ndarray, before: np.ndarray, values: dict[str, np.ndarray]
) -> Any:
    """A band from each section back to the one before it. At a fork, a branch keeps its own size."""
    rows = rows[before[rows] >= 0]
    rings, last = sections.points(rows, radii[rows, _EVERY_OTHER_RAY]), before[rows]
    is_first = (sections.branch_id[last] != sections.branch_id[rows])[:, None, None]
    moved = rings + (sections.centres_ras[last] - sections.centres_ras[rows])[:, None]
    behind = np.where(is_first, moved, sections.points(last, radii[last, _EVERY_OTHER_RAY]))
    count = rings.shape[1]
    # Neighbouring sections need not start their rays on the same side.
    turns = np.einsum(
        "nrx,nx->nr", behind - behind.mean(axis=1, keepdims=True), sections.axes[rows, 0]
    ).argmax(axis=1)
    behind = np.take_along_axis(behind, ((np.arange(count) + turns[:, None]) % count)[..., None], 1)
    here, onward = np.arange(count), np.roll(np.arange(count), -1)
    quads = (
        np.stack([here, onward, onward + count, here + count], 1)
        + 2 * count * np.arange(len(rows))[:, None, None]
    )
    bands = np.stack([behind, rings], axis=1).astype(np.float32)
    mesh, points, cells = vtk.vtkPolyData(), vtk.vtkPoints(), vtk.vtkCellArray()
    points.SetData(numpy_to_vtk(bands.reshape(-1, 3), deep=True))
    cells.SetData(4, numpy_to_vtkIdTypeArray(quads.ravel().astype(np.int64), deep=True))
    mesh.SetPoints(points)
    mesh.SetPolys(cells)
    outward = (bands - bands.mean(axis=2, keepdims=True)).reshape(-1, 3)
    mesh.GetPointData().SetNormals(
        numpy_to_vtk(outward / np.linalg.norm(outward, axis=1, keepdims=True), deep=True)
    )
    for name, column in values.items():
        array = numpy_to_vtk(column[rows].repeat(2 * count).astype(np.float32), deep=True)
        array.SetName(name)
        mesh.GetPointData().AddArray(array)
    node = slicer.vtkMRMLModelNode()
    node.SetAndObservePolyData(mesh)
    return node


def style_surfaces(case: Case, lumen: Any, walls: Any) -> None:
    if case.node(_COLOURS) is None:
        colours = slicer.vtkMRMLProceduralColorNode()
        colours.SetTypeToUser()
        for place, colour in enumerate(_THIN_TO_THICK):
            colours.GetColorTransferFunction().AddRGBPoint(place, *colour)
        case.add_new(_COLOURS, colours, "Wall thickness")
    lumen.GetDisplayNode().SetColor(0.7, 0.7, 0.7)
    display = walls.GetDisplayNode()
    display.SetActiveScalar(THICKNESS, vtk.vtkAssignAttribute.POINT_DATA)
    display.SetAndObserveColorNodeID(case.node(_COLOURS).GetID())
    display.SetScalarRangeFlag(display.UseManualScalarRange)
    display.SetScalarRange(0, _THICKEST_SHOWN_MM)
    display.SetScalarVisibility(True)
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(walls)
    legend.SetTitleText("Wall (mm)")
    legend.SetSize(0.08, 0.35)
    legend.SetVisibility2D(False)
