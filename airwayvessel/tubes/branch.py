"""One stretch of a centreline tree."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Branch:
    """A centreline from one fork to the next, or to an end. In a list of them, parents come first."""

    parent: int | None
    """The parent's place in the list; None for a root."""
    generation: int
    points_ras: np.ndarray
    """n by 3, ordered away from the root. A child starts at its parent's last point."""
    radii_mm: np.ndarray
    """The mask's half-width at each point. It says where a tube is, and is no measurement of it."""

    @property
    def distances_mm(self) -> np.ndarray:
        """The length along the branch up to each point."""
        return distances_along(self.points_ras)

    @property
    def length_mm(self) -> float:
        return float(self.distances_mm[-1])

    @property
    def midpoint_ras(self) -> np.ndarray:
        return self.points_at(np.array([self.length_mm / 2]))[0]

    def points_at(self, distances_mm: np.ndarray) -> np.ndarray:
        along = self.distances_mm
        return np.stack([np.interp(distances_mm, along, axis) for axis in self.points_ras.T], axis=1)


def parents_of(branches: list[Branch]) -> np.ndarray:
    """With -1 for a root."""
    return np.array([-1 if each.parent is None else each.parent for each in branches], np.int64)


def distances_along(points: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
