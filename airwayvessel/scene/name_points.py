"""Bronchi's names in the views: those that were found, and the points with which a user corrects them."""

from collections.abc import Callable, Sequence
from typing import Any

import qt
import slicer

from airwayvessel.contract.names import NAME_MARKS
from airwayvessel.scene import export
from airwayvessel.scene.case import Case
from airwayvessel.scene.points_row import PointKind, PointsRow, point_list
from airwayvessel.scene.tables import Row, position_of

NAME_POINTS = PointKind(
    "NamePoints", "name", (1.0, 0.6, 0.1), "Click in the bronchus that has this name.", is_labelled=True
)


def current(case: Case) -> dict[str, list[list[float]]]:
    """By label, in the scan's own space."""
    found: dict[str, list[list[float]]] = {}
    for label, point in export.labelled_points(case.node(NAME_POINTS.role), case.scan).values():
        found.setdefault(label, []).append([round(each, 2) for each in point])
    return found


def give(case: Case, name: str, point_ras: Sequence[float], is_replaced: Callable[[str, Any], bool]) -> None:
    """`is_replaced` says, from its label and its place, whether an earlier point gives way to this one."""
    node = point_list(case, NAME_POINTS)
    for n, (label, point) in reversed(export.labelled_points(node, case.scan).items()):
        if is_replaced(label, point):
            node.RemoveNthControlPoint(n)
    node.SetNthControlPointLabel(node.AddControlPointWorld(*export.to_world(case.scan, point_ras)), name)


class NameRow(PointsRow):
    def __init__(self, form: Any, on_change: Callable[..., None]) -> None:
        self.choice = qt.QComboBox()
        self.choice.addItems(list(NAME_MARKS))
        self.choice.connect("currentIndexChanged(int)", lambda: self._label_next())
        super().__init__(form, NAME_POINTS, on_change, self.choice)

    def show(self, case: Case | None) -> None:
        super().show(case)
        self._label_next()

    def _label_next(self) -> None:
        if self._node is not None:
            self._node.SetControlPointLabelFormat(self.choice.currentText)


def make_labels(branches: Sequence[Row]) -> Any:
    """A locked point on each named branch, in a list that is in no scene yet."""
    node = slicer.vtkMRMLMarkupsFiducialNode()
    for branch in branches:
        if branch["name"]:
            node.AddControlPoint(position_of(branch), branch["name"])
    node.SetLocked(True)
    return node


def style_labels(node: Any) -> None:
    display = node.GetDisplayNode()
    display.SetSelectedColor(1.0, 1.0, 1.0)
    display.SetGlyphScale(0.5)
    display.SetTextScale(2.0)
    display.SetOccludedVisibility(True)  # each lies within its bronchus
    display.SetOccludedOpacity(1.0)
