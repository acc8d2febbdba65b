"""Particles strung into chains: stretches of one tube, along which nothing is in doubt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.tubes.ridges import Particles

_NEIGHBOURS = 8
_LEAST_COSINE = 0.75
_WIDEST_RATIO = 1.45
_LONGEST_STEP_MM, _LONGEST_STEP_RADII = 3.0, 1.5


@dataclass(frozen=True, eq=False)
class Chains:
    """Each chain is a run of rows. A particle's direction points to the next row."""

    particles: Particles
    firsts: np.ndarray

    @cached_property
    def lasts(self) -> np.ndarray:
        return np.append(self.firsts[1:], len(self.particles))[: len(self.firsts)] - 1

    @cached_property
    def of_row(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.firsts)), self.lasts - self.firsts + 1)

    def shifted(self, rows: np.ndarray, steps: np.ndarray | int) -> np.ndarray:
        """The rows so many places along, or their chain's end."""
        chain = self.of_row[rows]
        return np.clip(rows + steps, self.firsts[chain], self.lasts[chain])

    def running_mean(self, values: np.ndarray, steps: range) -> np.ndarray:
        rows = np.arange(len(values))
        return np.mean([values[self.shifted(rows, step)] for step in steps], axis=0)

    def only(self, chosen: np.ndarray) -> "Chains":
        """The chosen particles. A chain that loses some is split there."""
        starts = np.append(True, ~chosen[:-1])
        starts[self.firsts] = True
        return Chains(self.particles[chosen], np.flatnonzero(starts[chosen]))


def string(particles: Particles) -> Chains:
    """Two particles are linked if each is the other's best continuation."""
    points, directions, radii = particles.points_ras, particles.directions, particles.radii_mm
    lengths, near = (each[:, 1:] for each in KDTree(points).query(points, _NEIGHBOURS + 1))
    near = np.minimum(near, len(points) - 1)
    spans = (points[near] - points[:, None]) / np.maximum(lengths, 1e-9)[..., None]
    own = np.einsum("nki,ni->nk", spans, directions)
    cosines = np.minimum(np.abs(own), np.abs(np.einsum("nki,nki->nk", spans, directions[near])))
    ratios = np.abs(np.log((radii[near] + 0.5) / (radii[:, None] + 0.5)))
    reach = np.maximum(_LONGEST_STEP_MM, _LONGEST_STEP_RADII * np.minimum(radii[near], radii[:, None]))
    fits = (cosines > _LEAST_COSINE) & (ratios < np.log(_WIDEST_RATIO)) & (lengths < reach)
    costs = np.where(fits, lengths * (1 + 3 * (1 - cosines) + ratios), np.inf)
    rows = np.arange(len(points))
    best = np.empty((len(points), 2), int)
    for side, sign in enumerate((-1, 1)):
        on_side = np.where(own * sign > 0, costs, np.inf)
        best[:, side] = np.where(np.isfinite(on_side.min(axis=1)), near[rows, on_side.argmin(axis=1)], -1)
    mutual = (best >= 0) & (best[best] == rows[:, None, None]).any(axis=2)
    order, signs, firsts = _walk(np.where(mutual, best, -1).tolist())
    ordered = particles[np.array(order, int)]
    ordered.directions[:] *= np.array(signs)[:, None]
    return Chains(ordered, np.array(firsts, int))


def _walk(neighbours: list[list[int]]) -> tuple[list[int], list[int], list[int]]:
    """From each free end to the other. Closed rings are left out: no vessel is one."""
    order: list[int] = []
    signs, firsts, seen = [], [], set()
    for row, pair in enumerate(neighbours):
        if row in seen or -1 not in pair:
            continue
        firsts.append(len(order))
        previous = -1
        while row >= 0:
            forward = neighbours[row][0] == previous
            seen.add(row)
            order.append(row)
            signs.append(1 if forward else -1)
            previous, row = row, neighbours[row][forward]
    return order, signs, firsts
