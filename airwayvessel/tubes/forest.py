"""Voxels as a forest of paths, and the ways to walk and rejoin it. Parents come before their children."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit


@dataclass(frozen=True, eq=False)
class Skeleton:
    """One row for each voxel of the mask. Parents come before their children."""

    indices: np.ndarray
    parent: np.ndarray
    """The next row toward the root, or -1."""
    depth_mm: np.ndarray
    """The distance to the nearest voxel outside the mask."""
    step_mm: np.ndarray
    """The distance to the parent."""
    on_axis: np.ndarray

    @property
    def piece(self) -> np.ndarray:
        """For each row, the number of its connected piece. Piece 0 has the first root."""
        return np.cumsum(self.parent < 0) - 1

    @property
    def is_tip(self) -> np.ndarray:
        tips = self.on_axis.copy()
        tips[self.parent[self.on_axis & (self.parent >= 0)]] = False
        return tips

    def ancestors(self, rows: np.ndarray, steps: int) -> np.ndarray:
        return ancestors(self.parent, rows, steps)

    def below(self, chosen: np.ndarray) -> np.ndarray:
        """Which rows are chosen, or have a chosen row between them and their root."""
        return accumulate_down(self.parent, chosen.astype(float)) > 0

    def rearranged(self, rows: np.ndarray) -> "Skeleton":
        """Only these rows, in this order. Each one's parent must be among them."""
        place = np.full(len(self.parent) + 1, -1)
        place[rows] = np.arange(len(rows))
        columns = {name: column[rows] for name, column in vars(self).items()}
        return Skeleton(**columns | {"parent": place[self.parent[rows]]})

    def beside(self, other: "Skeleton") -> "Skeleton":
        """This one's pieces, then those of another on the same grid."""
        other = replace(other, parent=np.where(other.parent < 0, -1, other.parent + len(self.parent)))
        return Skeleton(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def grafted(self, links: list[tuple[int, int]], spacing_mm: np.ndarray) -> "Skeleton":
        """Hang the piece of each link's second row from its first, whose piece is 0 or was hung earlier."""
        parent, step, piece = self.parent.copy(), self.step_mm.copy(), self.piece
        turn = np.full(piece[-1] + 1, len(links) + 1)
        turn[0] = 0
        within_piece = np.arange(len(parent))
        for number, (stock, scion) in enumerate(links, 1):
            path = [scion]
            while self.parent[path[-1]] >= 0:
                path.append(self.parent[path[-1]])
            parent[path] = [stock, *path[:-1]]
            step[path] = np.linalg.norm(
                (self.indices[path] - self.indices[parent[path]]) * spacing_mm, axis=1
            )
            turn[piece[scion]], within_piece[path] = number, np.arange(-len(path), 0)
        order = np.argsort(turn[piece] * 2 * len(parent) + within_piece, kind="stable")
        return replace(self, parent=parent, step_mm=step).rearranged(order)


@njit(cache=True, nogil=True)
def accumulate_down(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the sum of `values` from its root to it."""
    totals = values.copy()
    for row in range(len(parent)):
        if parent[row] >= 0:
            totals[row] += totals[parent[row]]
    return totals


@njit(cache=True, nogil=True)
def accumulate_up(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the sum of `values` over it and all beyond it."""
    totals = values.copy()
    for row in range(len(parent) - 1, -1, -1):
        if parent[row] >= 0:
            totals[parent[row]] += totals[row]
    return totals


def roots(parent: np.ndarray) -> np.ndarray:
    """For each row, the row of its root."""
    return accumulate_down(parent, np.where(parent < 0, np.arange(len(parent)), 0.0)).astype(int)


def ancestors(parent: np.ndarray, rows: np.ndarray, steps: int) -> np.ndarray:
    """The rows so many steps nearer the root, or the root."""
    for _ in range(steps):
        rows = np.where(parent[rows] < 0, rows, parent[rows])
    return rows


@njit(cache=True, nogil=True)
def common_ancestors(parent: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The row where each pair's paths to the root meet, or -1."""
    forks = np.empty(len(pairs), np.int64)
    for n in range(len(pairs)):
        low, high = pairs[n, 0], pairs[n, 1]
        while low != high:
            low, high = min(low, high), parent[max(low, high)]
        forks[n] = low
    return forks
