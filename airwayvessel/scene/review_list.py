"""The least certain large subtrees, for a user to check one by one."""

from collections.abc import Callable
from typing import Any

import qt

from airwayvessel.scene import export, tables, vessel_points, views, widgets
from airwayvessel.scene.case import Case
from airwayvessel.scene.points_row import PointKind
from airwayvessel.scene.vessel_logic import SUBTREES

_LEAST_LENGTH_MM = 40.0
_LISTED = 12


class ReviewList:
    def __init__(self, form: Any, change: Callable[[Callable[[Case], object]], None]) -> None:
        self._change = change
        self._rows: list[tables.Row] = []
        self.list = qt.QListWidget()
        self.list.maximumHeight = 130
        self.list.toolTip = "Choose one to see it in the slice views."
        self.list.connect("currentRowChanged(int)", lambda: change(self._jump))
        self.artery_button = self._button(vessel_points.ARTERY_POINTS)
        self.vein_button = self._button(vessel_points.VEIN_POINTS)
        form.addRow("Least certain:", self.list)
        form.addRow("", widgets.row(self.artery_button, self.vein_button))

    def show(self, case: Case | None) -> None:
        table = case.node(SUBTREES) if case else None
        rows = sorted(
            filter(_is_listed, tables.rows_of(table) if table else []),
            key=lambda row: float(row["confidence"]),
        )
        if rows[:_LISTED] != self._rows:
            self._rows = rows[:_LISTED]
            self.list.clear()
            self.list.addItems([_described(row) for row in self._rows])
        self.artery_button.enabled = self.vein_button.enabled = self.list.currentRow >= 0

    def _button(self, kind: PointKind) -> Any:
        def mark(case: Case) -> None:
            vessel_points.add(case, kind, self._point_ras())

        tip = "Put a point of this kind on the chosen subtree."
        return widgets.button(f"It is {kind.label}", tip, lambda: self._change(mark))

    def _jump(self, case: Case) -> None:
        if self.list.currentRow >= 0:
            views.show_scan(case.scan)
            views.point_at(export.to_world(case.scan, self._point_ras()))

    def _point_ras(self) -> list[float]:
        return tables.position_of(self._rows[self.list.currentRow])


def _is_listed(row: tables.Row) -> bool:
    """A user may have typed into the table."""
    try:
        numbers = [float(row[name]) for name in ("length_mm", "confidence", "r_mm", "a_mm", "s_mm")]
    except (KeyError, ValueError):
        return False
    return numbers[0] >= _LEAST_LENGTH_MM


def _described(row: tables.Row) -> str:
    place = f", {row['lung']} lung" if row.get("lung") else ""
    return f"{float(row['confidence']):.0%} {row.get('label', '')}{place}, {float(row['length_mm']):.0f} mm"
