"""The findings as small pictures, and answering them with one key."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import qt
import slicer

from airwayvessel.contract.pairs import (
    ACCEPT,
    GALLERY_COLUMNS,
    GRADES,
    OUTLINE_COLOURS,
    REJECT,
    TILE_PX,
    Pair,
)
from airwayvessel.scene import cross_section, pair_answers, widgets
from airwayvessel.scene.case import Case
from airwayvessel.scene.cross_section import Outline
from airwayvessel.scene.points_row import PointKind, PointsRow
from airwayvessel.scene.stored_file import StoredFile

PROBE = PointKind(
    "PairProbe", "probe", (0.3, 1.0, 0.5), "Click on any pair, in any view.", single=True, is_passing=True
)
KEYS = {"A": ACCEPT, "R": REJECT, **{str(n): words for n, words in enumerate(GRADES)}, "U": ""}
_ICON_PX = 112
_AROUND_MM = 14.0


class PairGallery:
    place: int | None = None
    """Of the pair that the views show."""

    def __init__(
        self, form: Any, change: Callable[[Callable[[Case], object]], None], refresh: Callable[..., None]
    ) -> None:
        self._places: list[int] = []
        self._shown = ""
        self.list = qt.QListWidget()
        self.list.setViewMode(qt.QListView.IconMode)
        self.list.setMovement(qt.QListView.Static)
        self.list.setResizeMode(qt.QListView.Adjust)
        self.list.iconSize = qt.QSize(_ICON_PX, _ICON_PX)
        self.list.minimumHeight = 290
        self.list.connect("currentRowChanged(int)", lambda: change(self._follow_list))
        self.sizes = widgets.label()
        self.buttons, self.shortcuts = {}, {}
        for key, words in KEYS.items():
            act = partial(change, partial(self._answer, words))
            title = words.capitalize() if key.isalpha() else key
            self.buttons[key] = widgets.button(
                title or "Undo", f"{(words or 'no answer').capitalize()}. Key: {key}", act
            )
            # It works wherever the focus is, but only while its panel is shown.
            self.shortcuts[key] = qt.QShortcut(qt.QKeySequence(key), self.list)
            self.shortcuts[key].connect("activated()", act)
        form.addRow(self.list)
        form.addRow(self.sizes)
        form.addRow("This pair:", widgets.row(*(self.buttons[key] for key in "ARU")))
        form.addRow("Grade:", widgets.row(*(self.buttons[key] for key in "0123")))

        def on_probe(*event: object) -> None:
            change(
                lambda case: self._go_to(
                    case, pair_answers.chosen_point(case, pair_answers.found_pairs(case)[0], PROBE.role)
                )
            )
            refresh()

        self.probe_row = PointsRow(form, PROBE, on_probe)

    def show(self, case: Case | None, sheet: StoredFile | None, is_usable: bool) -> None:
        self.probe_row.show(case)
        pairs, places = pair_answers.found_pairs(case) if case else ([], [])
        if (shown := case.text(pair_answers.FOUND) if case else "") != self._shown:
            self._shown, self._places, self.place = shown, places, None
            self.list.clear()
            for icon in _icons(sheet, len(places)) if sheet else ():
                self.list.addItem(qt.QListWidgetItem(icon, ""))
        for row, place in enumerate(self._places):
            self.list.item(row).setText(_caption(pairs[place]))
        widgets.say(self.sizes, "" if self.place is None else _described(self.place, pairs[self.place]))
        self.list.enabled = is_usable
        for each in (*self.buttons.values(), *self.shortcuts.values()):
            each.enabled = is_usable and self.place is not None

    def _follow_list(self, case: Case) -> None:
        if self.list.currentRow >= 0:
            self._go_to(case, self._places[self.list.currentRow])

    def _go_to(self, case: Case, place: int | None) -> None:
        if place is None:
            return
        self.place, pair = place, pair_answers.found_pairs(case)[0][place]
        self.list.currentRow = self._places.index(place) if place in self._places else -1
        centre, axes = np.array(pair.centre_ras), np.array(pair.axes)
        outlines = {
            name: Outline(centre + np.array(each) @ axes[:2], OUTLINE_COLOURS[name])
            for name, each in pair.outlines_mm.items()
        }
        with slicer.util.RenderBlocker():
            cross_section.show_section(
                case,
                centre,
                axes,
                pair.lumen_diameter_mm + 2 * pair.artery_diameter_mm + _AROUND_MM,
                outlines,
            )

    def _answer(self, words: str, case: Case) -> None:
        """And go on to the next picture."""
        assert self.place is not None
        with slicer.util.RenderBlocker():
            pair_answers.answer(case, self.place, words)
        if words and 0 <= self.list.currentRow < self.list.count - 1:
            self.list.currentRow += 1


def _icons(sheet: StoredFile, count: int) -> list[Any]:
    with TemporaryDirectory(dir=slicer.app.temporaryPath) as folder:
        picture = qt.QPixmap(sheet.write(Path(folder, "gallery.png")))
    corners = (divmod(n, GALLERY_COLUMNS) for n in range(count))
    return [qt.QIcon(picture.copy(x * TILE_PX, y * TILE_PX, TILE_PX, TILE_PX)) for y, x in corners]


def _caption(pair: Pair) -> str:
    state = "rejected" if pair.answer == REJECT else GRADES[pair.grade] if pair.counts else "a pair?"
    return f"{pair.lobe} {pair.inner_ratio:.1f} {state}".strip() + " \N{CHECK MARK}" * bool(pair.answer)


def _described(place: int, pair: Pair) -> str:
    sizes = f"lumen {pair.lumen_diameter_mm:.1f} mm, artery {pair.artery_diameter_mm:.1f} mm"
    return ", ".join([f"Pair {place + 1}: {_caption(pair)}", sizes, *pair.signs])
