"""A tree's centreline curves: all in one model, and as many as the user wants as markups.

A markups curve costs a megabyte or more, and slows every view, so hundreds of them are no default.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from airwayvessel.scene.tables import Row

_TO_RAS = {"LPS": (-1, -1, 1), "RAS": (1, 1, 1)}
_COLOUR = (0.9, 0.96, 1.0)  # nothing like the orange of a bridged stretch
_THICKNESS_MM = 0.5


def read_centrelines(path: Path, branches: Sequence[Row]) -> Any:
    """A model that is in no scene yet: a line for each branch, with its `branch_id` and `generation`."""
    curves = {each["name"]: each for each in json.loads(path.read_bytes())["markups"]}
    points, lines = vtk.vtkPoints(), vtk.vtkCellArray()
    for branch in branches:
        curve = curves[branch["branch_id"]]
        places = np.array([each["position"] for each in curve["controlPoints"]])
        ids = [points.InsertNextPoint(at) for at in (places * _TO_RAS[curve["coordinateSystem"]]).tolist()]
        lines.InsertNextCell(len(ids), ids)
    mesh = vtk.vtkPolyData()
    mesh.SetPoints(points)
    mesh.SetLines(lines)
    for name in ("branch_id", "generation"):
        values = numpy_to_vtk(np.array([int(branch[name]) for branch in branches], np.int32), deep=True)
        values.SetName(name)
        mesh.GetCellData().AddArray(values)
    node = slicer.vtkMRMLModelNode()
    node.SetAndObservePolyData(mesh)
    return node


def style_centrelines(model: Any) -> None:
    display = model.GetDisplayNode()
    display.SetColor(_COLOUR)
    display.SetLighting(False)
    display.SetLineWidth(2)


def branches_down_to(model: Any, last_generation: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each branch's id and points."""
    mesh = model.GetPolyData()
    ids, generations = (
        vtk_to_numpy(mesh.GetCellData().GetArray(name)) for name in ("branch_id", "generation")
    )
    for n in np.flatnonzero(generations <= last_generation):
        yield int(ids[n]), vtk_to_numpy(mesh.GetCell(n).GetPoints().GetData()).copy()


def make_curve(points: np.ndarray) -> Any:
    """A locked markups curve that is in no scene yet."""
    node = slicer.vtkMRMLMarkupsCurveNode()
    slicer.util.updateMarkupsControlPointsFromArray(node, points)
    node.SetLocked(True)
    return node


def style_curve(curve: Any) -> None:
    display = curve.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetSelectedColor(_COLOUR)
        display.SetPropertiesLabelVisibility(False)
        display.SetUseGlyphScale(False)
        display.SetGlyphSize(_THICKNESS_MM)
        display.SetLineThickness(1.0)
