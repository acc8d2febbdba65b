"""Both trees as one coloured model. It is made in a moment, where a segmentation's surface takes seconds."""

from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray

from airwayvessel.contract.labels import VESSEL_LABELS

COLOURS = "RGB"
_SIDES = 10


def read_tubes(path: Path) -> Any:
    """A model that is in no scene yet."""
    with np.load(path) as arrays:
        points_ras, parent, radii, labels = (
            arrays[name] for name in ("points_ras", "parent", "radii_mm", "labels")
        )
    runs = _runs(parent, radii, labels)
    nodes = np.concatenate(runs)
    starts = np.cumsum([0, *map(len, runs)])
    # A run starts on its parent's axis, but with its own width and colour.
    own = nodes.copy()
    own[starts[:-1]] = nodes[starts[:-1] + 1]
    palette = np.array([(0, 0, 0), *(label.colour for label in VESSEL_LABELS)], np.uint8)
    lines, points, cells = vtk.vtkPolyData(), vtk.vtkPoints(), vtk.vtkCellArray()
    points.SetData(numpy_to_vtk(points_ras[nodes].astype(np.float32), deep=True))
    cells.SetData(
        *(
            numpy_to_vtkIdTypeArray(each.astype(np.int64), deep=True)
            for each in (starts, np.arange(len(nodes)))
        )
    )
    lines.SetPoints(points)
    lines.SetLines(cells)
    for name, values in (("radius_mm", radii[own]), ("label", labels[own]), (COLOURS, palette[labels[own]])):
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        lines.GetPointData().AddArray(array)
    lines.GetPointData().SetActiveScalars("radius_mm")
    tubes = vtk.vtkTubeFilter()
    tubes.SetInputData(lines)
    tubes.SetVaryRadiusToVaryRadiusByAbsoluteScalar()
    tubes.SetNumberOfSides(_SIDES)
    tubes.CappingOn()
    tubes.Update()
    node = slicer.vtkMRMLModelNode()
    node.SetAndObservePolyData(tubes.GetOutput())
    return node


def style_tubes(model: Any) -> None:
    display = model.GetDisplayNode()
    display.SetActiveScalar(COLOURS, vtk.vtkAssignAttribute.POINT_DATA)
    display.SetScalarRangeFlag(display.UseDirectMapping)
    display.SetScalarVisibility(True)


def _runs(parent: np.ndarray, radii: np.ndarray, labels: np.ndarray) -> list[list[int]]:
    """Lines that follow the widest child at each fork, so that a bend has no gap."""
    rows = np.flatnonzero((labels > 0) & (parent >= 0))
    rows = rows[np.argsort(radii[rows])]
    rows_on = rows[(labels[rows] == labels[parent[rows]]) & (radii[rows] > 0.6 * radii[parent[rows]])]
    onward = np.full(len(parent), -1)
    onward[parent[rows_on]] = rows_on
    following = onward.tolist()
    runs = []
    for row in rows[(onward[parent[rows]] != rows) | (parent[parent[rows]] < 0)].tolist():
        runs.append([int(parent[row]), row])
        while following[runs[-1][-1]] >= 0:
            runs[-1].append(following[runs[-1][-1]])
    return runs
