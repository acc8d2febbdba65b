"""Placing and clearing one list of a scan's points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import slicer

from airwayvessel.scene import export, views, widgets
from airwayvessel.scene.case import Case


@dataclass(frozen=True)
class PointKind:
    role: str
    label: str
    """Each point's label starts with this, so the saved list also serves the command line."""
    colour: tuple[float, float, float]
    tip: str
    single: bool = False
    is_passing: bool = False
    """Whether Place takes the last point away."""
    is_labelled: bool = False


class PointsRow(slicer.util.VTKObservationMixin):
    def __init__(self, form: Any, kind: PointKind, on_change: Callable[..., None], *before: Any) -> None:
        """Any widgets to go `before` its own are put in the same row."""
        super().__init__()
        self._kind = kind
        self._on_change = on_change
        self._case: Case | None = None
        self._node: Any = None
        self.count = widgets.label()
        self.place_button = widgets.button("Place", kind.tip, self._toggle_placing)
        self.place_button.checkable = True
        self.clear_button = widgets.button("Clear", "Delete these points.", self._clear)
        form.addRow(
            f"{kind.label.capitalize()}:",
            widgets.row(*before, self.count, self.place_button, self.clear_button),
        )

    def show(self, case: Case | None) -> None:
        node = case.node(self._kind.role) if case else None
        if node is not self._node:
            self.stop_placing()  # or clicks on the next scan would go into the last one's list
            self.removeObservers()
            if node is not None:
                for event in (
                    node.PointPositionDefinedEvent,
                    node.PointRemovedEvent,
                    node.PointEndInteractionEvent,
                ):
                    self.addObserver(node, event, self._on_change)
        self._case, self._node = case, node
        count = node.GetNumberOfDefinedControlPoints() if node else 0
        self.count.text = {0: "none", 1: "1 point"}.get(count, f"{count} points")
        self.place_button.enabled = case is not None and not (
            self._kind.single and count and not self._kind.is_passing
        )
        self.place_button.checked = self._is_placing()
        self.clear_button.enabled = count > 0

    def stop_placing(self) -> None:
        if self._is_placing():
            slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()

    def _is_placing(self) -> bool:
        logic = slicer.app.applicationLogic()
        interaction = logic.GetInteractionNode()
        is_active = self._node and logic.GetSelectionNode().GetActivePlaceNodeID() == self._node.GetID()
        return bool(is_active and interaction.GetCurrentInteractionMode() == interaction.Place)

    def _toggle_placing(self) -> None:
        if self._is_placing():
            self.stop_placing()
        elif self._case is not None:
            node = point_list(self._case, self._kind)
            if self._kind.is_passing:
                node.RemoveAllControlPoints()
            node.SetDisplayVisibility(True)
            views.show_scan(self._case.scan)
            slicer.modules.markups.logic().SetActiveList(node)
            interaction = slicer.app.applicationLogic().GetInteractionNode()
            interaction.SetPlaceModePersistence(not self._kind.single)
            interaction.SetCurrentInteractionMode(interaction.Place)
        self.show(self._case)

    def _clear(self) -> None:
        self._node.RemoveAllControlPoints()


def point_list(case: Case, kind: PointKind) -> Any:
    """The scan's list of this kind, made when it is first needed."""
    if (node := case.node(kind.role)) is None:
        node = slicer.vtkMRMLMarkupsFiducialNode()
        case.add_new(kind.role, node, f"{case.scan.GetName()} {kind.label} points")
        node.SetControlPointLabelFormat(f"{kind.label} %d")
        node.GetDisplayNode().SetSelectedColor(kind.colour)
        node.GetDisplayNode().SetPointLabelsVisibility(kind.is_labelled)
        if kind.single:
            node.SetMaximumNumberOfControlPoints(1)
    return node


def points_by_label(case: Case, kind: PointKind) -> dict[str, list[list[float]]]:
    """Of a list whose points each have their own label, in the scan's own space."""
    found: dict[str, list[list[float]]] = {}
    for label, point in export.labelled_points(case.node(kind.role), case.scan).values():
        found.setdefault(label, []).append([round(each, 2) for each in point])
    return found


def give_label(
    case: Case,
    kind: PointKind,
    label: str,
    point_ras: Sequence[float],
    is_replaced: Callable[[str, Any], bool],
) -> None:
    """`is_replaced` says, from its label and its place, whether an earlier point gives way."""
    with views.keeping_place_list():
        node = point_list(case, kind)
    for n, earlier in reversed(export.labelled_points(node, case.scan).items()):
        if is_replaced(*earlier):
            node.RemoveNthControlPoint(n)
    if label:
        node.SetNthControlPointLabel(node.AddControlPointWorld(*export.to_world(case.scan, point_ras)), label)
