"""Bronchi's names in the views: those that were found, and the points with which a user corrects them."""

from collections.abc import Callable, Sequence
from typing import Any

import qt
import slicer

from airwayvessel.contract.names import NAME_MARKS
from airwayvessel.scene.case import Case
from airwayvessel.scene.points_row import PointKind, PointsRow
from airwayvessel.scene.tables import Row, position_of

NAME_POINTS = PointKind(
    "NamePoints", "name", (1.0, 0.6, 0.1), "Click in the bronchus that has this name.", is_labelled=True
)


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
