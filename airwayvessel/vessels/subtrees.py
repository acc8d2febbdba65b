"""The labelled trees in pieces that a user can check, each with a confidence."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from airwayvessel.tubes.forest import accumulate_up, roots
from airwayvessel.vessels.graph import VesselGraph

_LARGEST_MM = 400.0
_SMALLEST_MM = 30.0
_MARGIN_PER_ODDS = 4.0
_POINT_AT_MM = 6.0


@dataclass(frozen=True)
class Subtree:
    label: int
    lung: int
    """0 outside the lungs."""
    length_mm: float
    radius_mm: float
    point_ras: tuple[float, float, float]
    """A little way along its stem, where a user's point would speak for all of it."""
    confidence: float | None
    """From 0.5, a guess, to 1. None where the label was given, or is undecided."""


def divide(graph: VesselGraph, labels: np.ndarray, margins: np.ndarray) -> tuple[np.ndarray, list[Subtree]]:
    """Each particle's subtree, or -1 where its label is 0. `margins` may be NaN."""
    tree = graph.tree
    parent = tree.parent_within(labels)
    step_mm = tree.step_mm * (parent >= 0)
    beyond_mm = accumulate_up(parent, step_mm)
    leaves_trunk = (beyond_mm[parent] > _LARGEST_MM) & (beyond_mm <= _LARGEST_MM) & (beyond_mm > _SMALLEST_MM)
    parent = np.where(leaves_trunk, -1, parent)
    root, lengths_mm = roots(parent), accumulate_up(parent, step_mm)
    stems = np.flatnonzero((parent < 0) & (labels > 0))

    # A subtree is no surer than the weakest place at which it could be flipped with all that is beyond.
    weakest, along_mm = margins.copy(), np.zeros(len(parent))
    for row in np.flatnonzero(tree.parent >= 0).tolist():
        above = tree.parent[row]
        if parent[row] >= 0:
            along_mm[row] = along_mm[above] + step_mm[row]
        if labels[row] == labels[above] or not graph.shown[above]:
            weakest[row] = np.minimum(weakest[row], weakest[above])
    on_stem = np.flatnonzero((along_mm <= _POINT_AT_MM) & (lengths_mm >= 0.8 * lengths_mm[root]))
    handle = np.arange(len(parent))
    handle[root[on_stem]] = on_stem
    lungs = np.zeros(len(parent), int)
    np.maximum.at(lungs, root, graph.side)
    confidences = expit(np.maximum(weakest, 0) / _MARGIN_PER_ODDS)
    subtrees = [
        Subtree(
            int(labels[stem]),
            int(lungs[stem]),
            float(lengths_mm[stem]),
            float(graph.radii_mm[row]),
            tuple(graph.points_ras[row].tolist()),
            None if np.isnan(confidences[row]) else float(confidences[row]),
        )
        for stem, row in zip(stems, handle[stems], strict=True)
    ]
    return np.where(labels > 0, np.searchsorted(stems, root), -1), subtrees
