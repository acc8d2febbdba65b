"""The wall step's charts."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import slicer
from vtk.util.numpy_support import numpy_to_vtk

from airwayvessel.scene.case import Case
from airwayvessel.scene.tables import Row
from airwayvessel.scene.wall_sections import Sections

PATH_CHART, PI10_CHART = "PathChart", "Pi10Chart"
COLOURS = {"Lumen": (0.0, 0.75, 1.0), "Outer": (1.0, 0.6, 0.0), "Wall": (0.8, 0.2, 0.5)}
_BLACK = (0.0, 0.0, 0.0)


class Series(NamedTuple):
    x: Sequence[float] | np.ndarray
    y: Sequence[float] | np.ndarray
    colour: tuple[float, float, float]
    is_line: bool = False


def plot_path(case: Case, sections: Sections, branches: Mapping[int, Row], row: int) -> Any:
    """Sizes from the trachea to the end of a section's branch, with a line at that section."""
    path = [branches[int(sections.branch_id[row])]]
    while path[0]["parent_id"]:
        path.insert(0, branches[int(path[0]["parent_id"])])
    parts = [sections.of_branch(int(each["branch_id"])) for each in path]
    starts = np.cumsum([0.0, *(float(each["length_mm"]) for each in path[:-1])])
    along = np.concatenate(
        [start + sections.along_mm[rows] for start, rows in zip(starts, parts, strict=True)]
    )
    sizes = sections.sizes_mm(np.concatenate(parts))
    series = {name: Series(along, size, COLOURS[name]) for name, size in sizes.items()}
    highest = np.nan_to_num(list(sizes.values())).max()
    series["This section"] = Series([starts[-1] + sections.along_mm[row]] * 2, [0, highest], _BLACK, True)
    return _plot(case, PATH_CHART, ("Size along the path", "From the top of the tree (mm)", "mm"), series)


def plot_pi10(case: Case, branches: Sequence[Row], summary: Mapping[str, Any]) -> Any:
    names = ("inner_perimeter_mm", "wall_area_mm2")
    perimeters, areas = (np.array([float(each[name] or "nan") for each in branches]) for name in names)
    ends = np.array([6.0, 20.0] if summary["pi10_mm"] else [])
    line = ends * (summary["pi10_slope"] or 0) + (summary["pi10_intercept_mm"] or 0)
    series = {
        "Branches": Series(perimeters, np.sqrt(areas), COLOURS["Wall"]),
        "Regression": Series(ends, line, _BLACK, True),
    }
    return _plot(case, PI10_CHART, ("Pi10", "Inner perimeter (mm)", "Root of wall area (mm)"), series)


def _plot(case: Case, role: str, titles: tuple[str, str, str], series: Mapping[str, Series]) -> Any:
    """The nodes are made once and filled anew. A point with no number is left out."""
    chart = _node(case, role, slicer.vtkMRMLPlotChartNode, titles[0])
    chart.SetTitle(titles[0])
    chart.SetXAxisTitle(titles[1])
    chart.SetYAxisTitle(titles[2])
    for n, (name, (x, y, colour, is_line)) in enumerate(series.items()):
        table = _node(case, f"{role}Table{n}", slicer.vtkMRMLTableNode, f"{titles[0]}: {name.lower()}")
        with slicer.util.NodeModify(table):
            table.RemoveAllColumns()
            for column, values in (("x", x), ("y", y)):
                array = numpy_to_vtk(np.asarray(values, float)[np.isfinite(y)], deep=True)
                array.SetName(column)
                table.AddColumn(array)
        line = _node(case, f"{role}Series{n}", slicer.vtkMRMLPlotSeriesNode, name)
        with slicer.util.NodeModify(line):
            line.SetAndObserveTableNodeID(table.GetID())
            line.SetXColumnName("x")
            line.SetYColumnName("y")
            line.SetPlotType(line.PlotTypeScatter)
            line.SetColor(colour)
            line.SetLineStyle(line.LineStyleSolid if is_line else line.LineStyleNone)
            line.SetMarkerStyle(line.MarkerStyleNone if is_line else line.MarkerStyleCircle)
            line.SetMarkerSize(4)
        if not chart.HasPlotSeriesNodeID(line.GetID()):
            chart.AddAndObservePlotSeriesNodeID(line.GetID())
    return chart


def _node(case: Case, role: str, kind: type, name: str) -> Any:
    if case.node(role) is None:
        case.add_new(role, kind(), name)
    return case.node(role)
