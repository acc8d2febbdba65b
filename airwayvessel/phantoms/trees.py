"""Branching tubes that fill a space, as bronchi and vessels fill a lung.

Positions are millimetres from the carina, in the order superior, posterior, left.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

# A branch's radius follows the share of lung that it serves to this power (Murray's law gives a third).
RADIUS_EXPONENT = 0.37
NODES_PER_BRANCH = 3
_THIN_MM = 0.5
_BENDING_ROUNDS = 12


@dataclass(frozen=True, eq=False)
class TubeTree:
    """Nodes, each joined to its parent by a tapering tube. A root is its own parent."""

    points: np.ndarray
    parents: np.ndarray
    radii: np.ndarray

    @property
    def tips(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.parents)), self.parents)

    @property
    def directions(self) -> np.ndarray:
        return _unit(self.points - self.points[self.parents])

    def with_radii(self, radii: np.ndarray) -> "TubeTree":
        return TubeTree(self.points, self.parents, radii)

    def extended(self, points: np.ndarray, parents: np.ndarray, radii: np.ndarray) -> "TubeTree":
        pairs = ((self.points, points), (self.parents, parents), (self.radii, radii))
        return TubeTree(*(np.concatenate(pair) for pair in pairs))


def fill_space(tree: TubeTree, targets: np.ndarray, rng: np.random.Generator) -> TubeTree:
    """Grow each tip toward the targets nearest to it, halving them at each fork (Tawhai and others, 2000)."""
    tips = tree.tips
    directions = tree.directions
    ahead = tree.points[tips] + 8 * directions[tips]
    nearest = np.argmin((ahead**2).sum(axis=1) - 2 * targets @ ahead.T, axis=1)
    waiting = [
        (tip, tree.points[tip], directions[tip], tree.radii[tip], targets[nearest == place])
        for place, tip in enumerate(tips)
    ]
    points, parents, radii = [], [], []
    while waiting:
        node, start, direction, radius, served = waiting.pop()
        if len(served) < 2:
            continue
        for share in _halves(served, start, rng):
            reach = rng.uniform(0.35, 0.6) * (share.mean(axis=0) - start)
            length = np.clip(np.linalg.norm(reach), 3.0, 14.0 + 5 * radius)
            heading = _unit(_unit(reach) + 0.6 * direction)
            width = radius * (len(share) / len(served)) ** RADIUS_EXPONENT
            last, end = node, start
            for _ in range(NODES_PER_BRANCH):
                heading = _unit(heading + rng.normal(0, 0.1, 3))
                end = end + heading * length / NODES_PER_BRANCH
                points.append(end)
                parents.append(last)
                radii.append(width)
                last = len(tree.points) + len(points) - 1
            waiting.append((last, end, heading, width, share))
    return tree.extended(np.reshape(points, (-1, 3)), np.array(parents, int), np.array(radii))


def _halves(targets: np.ndarray, start: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Split across the widest direction as seen from `start`, unevenly as real forks do."""
    centre = targets.mean(axis=0)
    across = _across(targets - centre, _unit(centre - start))
    order = np.argsort(across @ np.linalg.eigh(across.T @ across)[1][:, -1])
    cut = min(max(round(len(targets) * rng.uniform(0.25, 0.75)), 1), len(targets) - 1)
    return [targets[order[:cut]], targets[order[cut:]]]


def alongside(tree: TubeTree, distances: np.ndarray, rng: np.random.Generator) -> TubeTree:
    """The same tree moved sideways by `distances`, to a side that turns slowly through the lung."""
    side = np.sin(tree.points @ rng.normal(0, 0.04, (3, 3)) + rng.uniform(0, 7, 3))
    offsets = _unit(_across(side, tree.directions)) * distances[:, None]
    return TubeTree(tree.points + offsets, tree.parents, tree.radii)


def clear_of(tree: TubeTree, obstacles: list[TubeTree], gap_mm: float) -> TubeTree:
    """The same tree bent around others, so that they may touch but do not pass through each other."""
    solid = [_halved(_halved(each)) for each in obstacles]
    points, radii = (
        np.concatenate([getattr(each, name)[each.radii > _THIN_MM] for each in solid])
        for name in ("points", "radii")
    )
    nearby, tree = KDTree(points), _halved(tree)
    moving = np.flatnonzero(tree.radii > _THIN_MM)
    shifts, counts = np.zeros(tree.points.shape), np.bincount(tree.parents, minlength=len(tree.parents))
    for _ in range(_BENDING_ROUNDS):
        around = shifts[tree.parents] + shifts
        np.add.at(around, tree.parents, shifts)
        shifts = (shifts + around / (2 + counts[:, None])) / 2
        places = (tree.points + shifts)[moving]
        distances, near = nearby.query(places, 4)
        overlaps = np.maximum(radii[near] + tree.radii[moving, None] + gap_mm - distances, 0)
        away = _unit((_unit(places[:, None] - points[near]) * overlaps[..., None]).sum(axis=1))
        shifts[moving] += away * overlaps.max(axis=1, keepdims=True)
    return TubeTree(tree.points + shifts, tree.parents, tree.radii)


def _halved(tree: TubeTree) -> TubeTree:
    """With a node in the middle of each tube."""
    middles = np.arange(len(tree.parents)) + len(tree.parents)
    widths = (
        (tree.radii + np.minimum(tree.radii[tree.parents], 1.3 * tree.radii))
        / 2
        * (tree.radii[tree.parents] > 0)
    )
    return TubeTree(tree.points, middles, tree.radii).extended(
        (tree.points + tree.points[tree.parents]) / 2, tree.parents, widths
    )


def with_twigs(tree: TubeTree, share: float, rng: np.random.Generator) -> TubeTree:
    """Add thin side branches at right angles, which vessels have and bronchi do not."""
    bases = np.flatnonzero((rng.random(len(tree.radii)) < share) & (tree.radii > 0.45))
    headings = _unit(_across(rng.normal(size=(len(bases), 3)), tree.directions[bases]))
    first = len(tree.points) + np.arange(len(bases))
    radii = np.minimum(rng.uniform(0.25, 0.65, len(bases)), tree.radii[bases])
    # The stub keeps the twig from tapering out of its parent's whole width.
    stubs = tree.points[bases] + headings * tree.radii[bases, None]
    ends = stubs + _unit(headings + 0.5 * tree.directions[bases]) * rng.uniform(3, 11, (len(bases), 1))
    return tree.extended(stubs, bases, radii).extended(ends, first, 0.6 * radii)


def _across(vectors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    return vectors - (vectors * directions).sum(axis=-1, keepdims=True) * directions


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + 1e-9)
