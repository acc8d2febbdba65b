"""A user's points and paint as constraints on the cut."""

from dataclasses import dataclass, field

import numpy as np

from airwayvessel.contract.labels import ARTERY, ERASED, VEIN
from airwayvessel.imaging.volume import Volume, written
from airwayvessel.tubes.forest import accumulate_down, roots
from airwayvessel.vessels.graph import VesselGraph

_CERTAIN = 1e5
_CLICK_MM = 2.5
"""How far a click may miss a vessel's surface."""
_CONVICTION = 1.0
_TRUNK_MM = 6.0


@dataclass(frozen=True, eq=False)
class VesselMarks:
    """Points, n by 3 in RAS millimetres."""

    artery_ras: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    vein_ras: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))


@dataclass(frozen=True, eq=False)
class Constraints:
    preference: np.ndarray
    guess: np.ndarray
    """The signs, if nothing changed but what the user asked for."""
    pinned: np.ndarray
    """The sign of each particle that was marked or painted, and else 0."""
    taught: np.ndarray
    """The particles that the user has spoken for."""
    erased: np.ndarray
    anchors: dict[int, np.ndarray]
    """By sign, the points that lie in the mediastinum."""
    warnings: list[str]


def constrain(
    graph: VesselGraph, evidence: np.ndarray, signs: np.ndarray, marks: VesselMarks, painted: Volume | None
) -> Constraints:
    """A point that contradicts `signs` speaks for its branch, and for all that took its label from that."""
    parent, count = graph.tree.parent, len(signs)
    preference, guess, pinned = evidence.copy(), signs.copy(), np.zeros(count, int)
    taught = np.zeros(count, bool)
    rows, anchors, warnings = _snapped(graph, marks, painted)
    same_parent = graph.tree.parent_within(signs)
    only_child = np.bincount(parent[parent >= 0], minlength=count)[parent] == 1
    branch_starts = roots(np.where(only_child & np.isnan(graph.tree.cost), same_parent, -1))
    for row, sign in sorted(rows.items()):
        # Where two points lie on one branch, the outer one speaks from its own place on.
        start = row if pinned[branch_starts == branch_starts[row]].any() else branch_starts[row]
        taught[branch_starts == branch_starts[row]] = True
        if guess[row] != sign and graph.shown[row] and graph.radii_mm[row] < _TRUNK_MM:
            domain = accumulate_down(same_parent, 1.0 * (np.arange(count) == start)) > 0
            preference[domain], guess[domain], taught[domain] = sign * _CONVICTION, sign, True
        pinned[row] = sign
    paint = np.zeros(count) if painted is None else painted.at(graph.points_ras)
    pinned = np.select([paint == ARTERY.value, paint == VEIN.value], [1, -1], pinned)
    is_pinned = pinned != 0
    preference[is_pinned], guess[is_pinned] = _CERTAIN * pinned[is_pinned], pinned[is_pinned]
    return Constraints(
        preference, guess, pinned, taught | is_pinned, paint == ERASED.value, anchors, warnings
    )


def _snapped(
    graph: VesselGraph, marks: VesselMarks, painted: Volume | None
) -> tuple[dict[int, int], dict[int, np.ndarray], list[str]]:
    """The sign of each marked row."""
    rows: dict[int, int] = {}
    anchors, warnings, disputed = {}, [], set()
    # Particles are sparse in a wide vessel, so that a point between two lies outside both.
    reach = graph.radii_mm * np.where(graph.shown, 1.05, 1.3)
    kinds = (1, "artery", ARTERY, marks.artery_ras), (-1, "vein", VEIN, marks.vein_ras)
    for sign, kind, label, points_ras in kinds:
        central = []
        for point in points_ras:
            outside = np.linalg.norm(graph.points_ras - point, axis=1) - reach
            on_shown = np.where(graph.shown, outside, np.inf)
            row = int((on_shown if on_shown.min() < 0.5 else outside).argmin())
            if outside[row] > _CLICK_MM:
                warnings.append(
                    f'The "{kind}" point at {written(point)} is on no vessel, and does not count.'
                )
            elif painted and set(painted.at([point, graph.points_ras[row]]).tolist()) - {0, label.value}:
                warnings.append(
                    f'The "{kind}" point at {written(point)} lies on paint, which stays as it is. '
                    "Paint over it, or forget the paint."
                )
            elif rows.setdefault(row, sign) != sign:
                disputed.add(row)
                warnings.append(
                    f"The place at {written(point)} is marked as artery and as vein. Delete one point."
                )
            elif not graph.shown[row]:
                central.append(point)
        anchors[sign] = np.reshape(central, (-1, 3))
    return {row: sign for row, sign in rows.items() if row not in disputed}, anchors, warnings
