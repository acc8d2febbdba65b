"""Artery or vein for every particle: a minimum cut on the assembled trees, then their interleaving."""

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.tubes.cut import cut
from airwayvessel.tubes.forest import accumulate_up
from airwayvessel.vessels.features import MEAN_DISTANCE
from airwayvessel.vessels.forest import VesselForest
from airwayvessel.vessels.graph import VesselGraph
from airwayvessel.vessels.interleaving import Flipper, strangers

# Neighbouring particles see the same things, so each one's log odds count for little.
_BRONCHIAL_WEIGHT, _SHAPE_WEIGHT = 0.18, 0.2
# What it costs to give two particles different labels. A joint's own cost is taken off.
_CHAIN, _JOINT, _RIVAL, _STRANGERS = 6.0, 5.5, 4.0, -0.16
_WEAKEST_JOINT = 0.5
_CONTACT_SHARE, _CONTACT_MM = 0.3, 2.5
_TRUSTED_MM = (18.0, 32.0)
"""From the bronchi. Trust in what they say fades out over this span."""


def evidence(graph: VesselGraph, features: np.ndarray, forest: VesselForest) -> np.ndarray:
    """Each particle's preference for artery."""
    bronchial, shape = (_log_odds(forest.artery_chance(features, view)) for view in ("bronchial", "shape"))
    trust = np.interp(features[:, MEAN_DISTANCE], _TRUSTED_MM, (1, 0))
    bronchial *= trust * np.minimum(graph.radii_mm / 0.9, 1)
    # The usual anatomy gives way to this patient's own bronchi, where there are any.
    shape *= 1 - 0.7 * trust
    # Large vessels keep to their places in everyone. Twigs do not.
    constancy = np.interp(accumulate_up(graph.tree.parent, graph.tree.step_mm), (20, 120), (0.4, 2.0))
    return (_BRONCHIAL_WEIGHT * bronchial + _SHAPE_WEIGHT * constancy * shape) * (graph.side > 0)


def _log_odds(chance: np.ndarray) -> np.ndarray:
    return np.log((chance + 0.02) / (1.02 - chance))


def _touching(graph: VesselGraph) -> np.ndarray:
    """The particles that lie against another vessel, where a chain may have changed trees."""
    points, radii = graph.points_ras, graph.radii_mm
    distances, near = KDTree(points).query(points, min(12, len(points)))
    own, rank = np.nonzero(distances < radii[:, None] + radii[near] + _CONTACT_MM)
    pairs = np.column_stack([own, near[own, rank]])
    touching = np.zeros(len(points), bool)
    touching[pairs[graph.tree.remoteness_mm(pairs) > 20 + 2 * distances[own, rank]]] = True
    return touching


class TreeCut:
    """Labels are signs: 1 for artery and -1 for vein."""

    def __init__(self, graph: VesselGraph) -> None:
        tree = graph.tree
        rows = np.flatnonzero(tree.parent >= 0)
        own = np.where(np.isnan(tree.cost), _CHAIN, np.maximum(_JOINT - tree.cost, _WEAKEST_JOINT))
        own = (own * np.where(_touching(graph), _CONTACT_SHARE, 1))[rows]
        self._links = np.vstack([np.column_stack([rows, tree.parent[rows]]), tree.rivals])
        self._weights = np.append(own, np.maximum(_RIVAL - tree.rival_costs, 0))
        pairs = strangers(tree, graph.shown)
        self._flipper = Flipper(
            tree, np.vstack([self._links, pairs]), np.append(self._weights, np.full(len(pairs), _STRANGERS))
        )

    def solve(self, preference: np.ndarray, *guesses: np.ndarray) -> np.ndarray:
        """The signs. Where a guess leads to as low a cost as the cut does, it is preferred."""
        return self._flipper.best(
            [*guesses, np.where(cut(self._links, self._weights, preference), 1, -1)], preference
        )

    def margins(self, signs: np.ndarray, preference: np.ndarray) -> np.ndarray:
        """For each particle, the cost of flipping it and all beyond it."""
        return self._flipper.rises(signs, preference)
