"""The measured branches as a table, and the way from a row or a point to its cross-section."""

from collections.abc import Callable
from typing import Any

import numpy as np
import qt
import slicer

from airwayvessel.contract.pairs import OUTLINE_COLOURS
from airwayvessel.scene import cross_section, edits, export, tables, wall_plots, widgets
from airwayvessel.scene.case import Case
from airwayvessel.scene.cross_section import Outline
from airwayvessel.scene.points_row import PointKind, PointsRow
from airwayvessel.scene.wall_logic import WALL_SIZES
from airwayvessel.scene.wall_sections import sections_of

PROBE = PointKind(
    "WallProbe", "probe", (0.3, 1.0, 0.5), "Click on a bronchus, in any view.", single=True, is_passing=True
)
_COLUMNS = {
    "branch_id": "Id",
    "name": "Name",
    "lobe": "Lobe",
    "generation": "Gen.",
    "lumen_diameter_mm": "Lumen",
    "wall_thickness_mm": "Wall",
    "wall_area_percent": "Wall %",
}
_DECIMALS = {"lumen_diameter_mm": 2, "wall_thickness_mm": 2, "wall_area_percent": 0}
_AROUND_MM = 12.0


class BranchBrowser:
    section: int | None = None
    """The row of the sections that the views show."""

    def __init__(
        self, form: Any, change: Callable[[Callable[[Case], object]], None], refresh: Callable[..., None]
    ) -> None:
        self.branches: dict[int, tables.Row] = {}
        self._shown: object = None
        self.table = widgets.RowTable(list(_COLUMNS.values()), lambda: change(self._follow_table))
        self.slider = qt.QSlider(qt.Qt.Horizontal)
        self.slider.toolTip = "Move along the branch."
        self.slider.connect("valueChanged(int)", lambda: change(self._follow_slider))
        self.sizes = widgets.label()
        form.addRow(self.table.widget)
        form.addRow("Section:", self.slider)
        form.addRow(self.sizes)

        def on_probe(*event: object) -> None:
            change(self._follow_probe)
            refresh()

        self.probe_row = PointsRow(form, PROBE, on_probe)
        self._is_moving = False

    def show(self, case: Case | None) -> None:
        self.probe_row.show(case)
        node = case.node(WALL_SIZES) if case else None
        if (shown := node and (node.GetID(), edits.first_fingerprint(node))) != self._shown:
            # A table that was typed into no longer says which sections are whose.
            rows = tables.rows_of(node) if node and edits.is_as_made(node) else []
            rows.sort(key=lambda row: (not row["name"], int(row["branch_id"])))
            self.branches, self._shown, self.section = (
                {int(row["branch_id"]): row for row in rows},
                shown,
                None,
            )
            self.table.fill([[_cell(row, name) for name in _COLUMNS] for row in rows])
            widgets.say(self.sizes, "")

    def set_enabled(self, is_current: bool) -> None:
        self.table.widget.enabled = self.sizes.enabled = is_current
        self.slider.enabled = is_current and self.section is not None

    def _follow_table(self, case: Case) -> None:
        if self.table.row >= 0 and (sections := sections_of(case)):
            self._go_to(case, sections.best_of(list(self.branches)[self.table.row]))

    def _follow_slider(self, case: Case) -> None:
        if self.section is not None and (sections := sections_of(case)):
            self._go_to(
                case, int(sections.of_branch(sections.branch_id[self.section])[0] + self.slider.value)
            )

    def _follow_probe(self, case: Case) -> None:
        points = export.placed_points(case.node(PROBE.role), case.scan)
        if points and self.branches and (sections := sections_of(case)):
            self._go_to(case, sections.nearest(points[0]))

    def _go_to(self, case: Case, row: int) -> None:
        sections = sections_of(case)
        if self._is_moving or sections is None:
            return
        branch_id = int(sections.branch_id[row])
        rows, self.section, self._is_moving = sections.of_branch(branch_id), row, True
        try:
            self.table.choose(list(self.branches).index(branch_id))
            self.slider.maximum = len(rows) - 1
            self.slider.value = int(row - rows[0])
        finally:
            self._is_moving = False
        contours = {"lumen": sections.inner_mm[row], "outer": sections.outer_mm[row]}
        outlines = {
            name: Outline(sections.points(row, radii), OUTLINE_COLOURS[name])
            for name, radii in contours.items()
        }
        width_mm = 4 * np.median(sections.mask_radii_mm[rows]) + _AROUND_MM
        with slicer.util.RenderBlocker():
            cross_section.show_section(
                case, sections.centres_ras[row], sections.axes[row], width_mm, outlines
            )
            slicer.modules.plots.logic().ShowChartInLayout(
                wall_plots.plot_path(case, sections, self.branches, row)
            )
        widgets.say(self.sizes, sections.described(row))


def _cell(row: tables.Row, name: str) -> str:
    return f"{float(row[name]):.{_DECIMALS[name]}f}" if name in _DECIMALS and row[name] else row[name]
