"""The plain widgets of a panel."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ctk
import qt
import slicer


def section(layout: Any, title: str, collapsed: bool = False) -> Any:
    """Add a collapsible section, and return its form layout."""
    box = ctk.ctkCollapsibleButton()
    box.text = title
    form = qt.QFormLayout(box)
    layout.addWidget(box)
    box.collapsed = collapsed
    return form


def button(text: str, tip: str, action: Callable[[], object]) -> Any:
    widget = qt.QPushButton(text)
    widget.toolTip = tip
    widget.clicked.connect(lambda: action())
    return widget


def label() -> Any:
    """Plain text, because it may quote a name that a user typed."""
    widget = qt.QLabel()
    widget.setTextFormat(qt.Qt.PlainText)
    widget.wordWrap = True
    return widget


def warning_label() -> Any:
    widget = label()
    widget.styleSheet = "color: #c26a00"
    return widget


def say(widget: Any, text: str) -> None:
    """A label with nothing to say takes no room."""
    widget.text = text
    widget.visible = bool(text)


def measure_lines(layouts: Mapping[str, str], summary: Mapping[str, Any]) -> list[str]:
    """What has no number gets no line."""
    return [text.format(summary[key]) for key, text in layouts.items() if summary.get(key) is not None]


class RowTable:
    """Text in columns, of which one row can be chosen."""

    def __init__(self, titles: list[str], on_choice: Callable[[], None]) -> None:
        self.widget = qt.QTableWidget(0, len(titles))
        self.widget.setHorizontalHeaderLabels(titles)
        self.widget.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        self.widget.setSelectionBehavior(qt.QAbstractItemView.SelectRows)
        self.widget.setSelectionMode(qt.QAbstractItemView.SingleSelection)
        self.widget.verticalHeader().visible = False
        self.widget.minimumHeight = 200
        self.widget.connect("itemSelectionChanged()", on_choice)

    @property
    def row(self) -> int:
        return int(self.widget.currentRow())

    def choose(self, row: int) -> None:
        self.widget.setCurrentCell(row, 0)

    def fill(self, rows: Sequence[Sequence[str]]) -> None:
        self.widget.rowCount = 0
        self.widget.rowCount = len(rows)
        for n, cells in enumerate(rows):
            for column, text in enumerate(cells):
                self.widget.setItem(n, column, qt.QTableWidgetItem(text))
        self.widget.resizeColumnsToContents()


def row(*widgets: Any) -> Any:
    layout = qt.QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def node_selector(node_class: str, tip: str, none: str | None = None) -> Any:
    selector = slicer.qMRMLNodeComboBox()
    selector.nodeTypes = [node_class]
    selector.showChildNodeTypes = False
    selector.addEnabled = False
    selector.removeEnabled = False
    if none is not None:
        selector.noneEnabled = True
        selector.noneDisplay = none
    selector.toolTip = tip
    selector.setMRMLScene(slicer.mrmlScene)
    return selector
