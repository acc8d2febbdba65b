"""Chains joined into trees that run from the heart outward."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.chains import Chains
from airwayvessel.tubes.forest import accumulate_down, common_ancestors
from airwayvessel.tubes.ridges import Particles
from airwayvessel.vessels.joints import CONTACT, DEAREST, Joints, possible_joints

_ROUNDS = 4
_OUTWARD_COST, _TAPER_COST = 4.0, 3.0
_MOST_REGRET = 3.0


@dataclass(frozen=True, eq=False)
class Assembly:
    """A row for each particle. Parents come before their children."""

    particles: Particles
    parent: np.ndarray
    """The next row toward the heart, or -1."""
    cost: np.ndarray
    """Of the joint to the parent; NaN within a chain."""
    rivals: np.ndarray
    """n by 2 rows: for some chains, the best joint that would hang them from another vessel."""
    rival_costs: np.ndarray

    @property
    def step_mm(self) -> np.ndarray:
        points = self.particles.points_ras
        return np.linalg.norm(points - points[self.parent], axis=1) * (self.parent >= 0)

    def parent_within(self, labels: np.ndarray) -> np.ndarray:
        """As `parent`, but cut where the label changes, and at joints that may be mere contacts."""
        return np.where((labels == labels[self.parent]) & ~(self.cost > CONTACT), self.parent, -1)

    def remoteness_mm(self, pairs: np.ndarray) -> np.ndarray:
        """The way between two rows along the tree; infinite between trees."""
        from_root, forks = accumulate_down(self.parent, self.step_mm), common_ancestors(self.parent, pairs)
        return np.where(forks < 0, np.inf, from_root[pairs].sum(axis=1) - 2 * from_root[forks])

    def rearranged(self, rows: np.ndarray) -> "Assembly":
        """Only these rows, in this order. One whose parent is gone becomes a root."""
        place = np.full(len(self.parent) + 1, -1)
        place[rows] = np.arange(len(rows))
        stays = (place[self.rivals] >= 0).all(axis=1)
        own = self.particles[rows], place[self.parent[rows]], self.cost[rows]
        return Assembly(*own, place[self.rivals[stays]], self.rival_costs[stays])


def radiant(particles: Particles) -> np.ndarray:
    """The place from which most of the particles point away: for a lung's, its hilum."""
    points = particles.points_ras
    across = np.eye(3) - particles.directions[:, :, None] * particles.directions[:, None]
    trust = weights = np.minimum(particles.radii_mm, 2.5) ** 2
    centre = points.mean(axis=0)
    for _ in range(5):
        matrices = across * trust[:, None, None]
        pull = np.einsum("nij,nj->i", matrices, points - centre)
        centre = centre + np.linalg.lstsq(matrices.sum(axis=0), pull, rcond=0.02)[0]
        trust = weights / (
            1 + (np.linalg.norm(np.einsum("nij,nj->ni", across, points - centre), axis=1) / 15) ** 2
        )
    return centre


def nearest_hilum(points_ras: np.ndarray, hila_ras: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points_ras[:, None] - hila_ras, axis=2).argmin(axis=1)


def assemble(chains: Chains, depth_mm: Volume, hila_ras: np.ndarray) -> Assembly:
    """A chain's direction and its parent depend on each other, so the two are settled in turn."""
    joints = possible_joints(chains, depth_mm)
    stock_chain = chains.of_row[joints.stock]
    regret = prior = _start_costs(chains, hila_ras)
    for _ in range(_ROUNDS):
        costs = (joints.costs + np.minimum(regret[stock_chain], _MOST_REGRET)).min(axis=1)
        cheapest = np.full(prior.size, 0.7 * DEAREST)
        np.minimum.at(cheapest, joints.end, costs)
        totals = prior + cheapest.reshape(-1, 2)
        regret = totals - totals.min(axis=1, keepdims=True)
    return _joined(chains, joints, costs + prior.ravel()[joints.end], regret.argmin(axis=1))


def _start_costs(chains: Chains, hila_ras: np.ndarray) -> np.ndarray:
    """Of starting at the first and at the last particle. A vessel runs away from the hilum, and narrows."""
    points, radii = chains.particles.points_ras, chains.particles.radii_mm
    sources = hila_ras + 0.4 * (hila_ras.mean(axis=0) - hila_ras)
    remoteness = np.linalg.norm(points[:, None] - sources, axis=2).min(axis=1)
    firsts, lasts = chains.firsts, chains.lasts
    outward = (remoteness[lasts] - remoteness[firsts]) / (
        np.linalg.norm(points[lasts] - points[firsts], axis=1) + 1
    )
    taper = chains.running_mean(radii, range(1, 4))[firsts] / chains.running_mean(radii, range(-3, 0))[lasts]
    forward = _OUTWARD_COST * outward * np.minimum(remoteness[firsts] / 40, 1) + _TAPER_COST * np.log(taper)
    return np.maximum(np.column_stack([-forward, forward]), 0)


def _joined(chains: Chains, joints: Joints, costs: np.ndarray, backward: np.ndarray) -> Assembly:
    """The cheapest joints first, one for each chain, and none that closes a loop."""
    count, of_row = len(chains.particles), chains.of_row
    chain, stock_chain = joints.end // 2, of_row[joints.stock]
    ranked = np.argsort(costs, kind="stable")[: np.count_nonzero(costs < DEAREST)]
    ranked = first_of_each(ranked, chain * len(backward) + stock_chain)
    trees, chosen = DisjointSet(range(len(backward))), np.full(len(backward), -1)
    for joint, own, other in np.column_stack([ranked, chain[ranked], stock_chain[ranked]]).tolist():
        if chosen[own] < 0 and trees.merge(own, other):
            chosen[own] = joint
    won = chosen[chosen >= 0]
    backward[chain[won]] = joints.end[won] % 2

    parent = np.arange(count) + np.where(backward[of_row], 1, -1)
    parent[np.where(backward, chains.lasts, chains.firsts)] = -1
    parent[joints.row[won]] = joints.stock[won]
    cost = np.full(count, np.nan)
    cost[joints.row[won]] = costs[won]
    rivals = np.column_stack([joints.row[ranked], joints.stock[ranked]])
    tree = Assembly(chains.particles, parent, cost, rivals, costs[ranked]).rearranged(_top_down(parent))

    spans_mm = np.linalg.norm(np.diff(tree.particles.points_ras[tree.rivals], axis=1)[:, 0], axis=1)
    other = first_of_each(np.flatnonzero(tree.remoteness_mm(tree.rivals) > 15 + 2 * spans_mm), chain[ranked])
    return Assembly(tree.particles, tree.parent, tree.cost, tree.rivals[other], tree.rival_costs[other])


def first_of_each(ranked: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Those that come first among all with their key."""
    return ranked[np.sort(np.unique(keys[ranked], return_index=True)[1])]


def _top_down(parent: np.ndarray) -> np.ndarray:
    """The rows in order of their distance from a root, found by pointer doubling."""
    above, steps = parent.copy(), (parent >= 0).astype(int)
    while (rows := np.flatnonzero(above >= 0)).size:
        steps[rows], above[rows] = steps[rows] + steps[above[rows]], above[above[rows]]
    return np.argsort(steps, kind="stable")
