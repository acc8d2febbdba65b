"""Where the cross-sections lie along the branches."""

from dataclasses import dataclass

import numpy as np

from airwayvessel.tubes.branch import Branch, parents_of
from airwayvessel.tubes.outlines import middle
from airwayvessel.tubes.planes import Planes
from airwayvessel.tubes.sections import unit

STEP_MM = 1.0
_LEAST_CHORD_MM = 3.0
_LEAST_MARGIN_MM = 1.5
_FORK_RADII = 0.9
_END_RADII = 0.6


@dataclass(frozen=True, eq=False)
class Stations:
    """Branch by branch, and away from the root."""

    branch: np.ndarray
    along_mm: np.ndarray
    mask_radii_mm: np.ndarray
    planes: Planes

    @classmethod
    def along(cls, branches: list[Branch]) -> "Stations":
        columns = []
        for n, branch in enumerate(branches):
            length = branch.length_mm
            count = max(int(length / STEP_MM), 1)
            along = length / 2 + (np.arange(count) - (count - 1) / 2) * STEP_MM
            chord = max(_LEAST_CHORD_MM, float(np.median(branch.radii_mm)))
            behind, here, ahead = np.split(branch.points_at(np.r_[along - chord, along, along + chord]), 3)
            radii = np.interp(along, branch.distances_mm, branch.radii_mm)
            # The small term gives a direction to a branch of no length.
            columns.append((np.full(count, n), along, radii, here, unit(ahead - behind + (0, 0, 1e-6))))
        branch_of, along, radii, centres, directions = map(np.concatenate, zip(*columns, strict=True))
        return cls(branch_of, along, radii, Planes.across(centres, directions))

    def rows_by_branch(self) -> list[np.ndarray]:
        return np.split(np.arange(len(self.branch)), np.flatnonzero(np.diff(self.branch)) + 1)

    def counts(self, chosen: np.ndarray) -> np.ndarray:
        """For each branch."""
        return np.bincount(self.branch, chosen).astype(int)

    def medians(self, values: np.ndarray) -> np.ndarray:
        """For each branch, without NaN."""
        ordered, counts = values[np.lexsort((values, self.branch))], self.counts(np.isfinite(values))
        first = np.flatnonzero(np.diff(self.branch, prepend=-1))
        return (ordered[first + np.maximum(counts - 1, 0) // 2] + ordered[first + counts // 2]) / 2

    def nearby(self, values: np.ndarray, steps: int = 3) -> np.ndarray:
        """For each station, the median of those within some steps on its branch."""
        rows = (np.arange(len(values))[:, None] + np.arange(-steps, steps + 1)).clip(0, len(values) - 1)
        return middle(np.where(self.branch[rows] == self.branch[:, None], values[rows], np.nan))

    def near_forks(self, branches: list[Branch], radii_mm: np.ndarray) -> np.ndarray:
        """A branch leaves its parent's lumen a radius from the fork, and widens before its own end."""
        parents = parents_of(branches)
        first = np.maximum(_FORK_RADII * radii_mm[parents] * (parents >= 0), _LEAST_MARGIN_MM)
        forks = np.isin(np.arange(len(branches)), parents)
        last = [each.length_mm for each in branches] - np.maximum(
            _END_RADII * radii_mm * forks, _LEAST_MARGIN_MM
        )
        return (self.along_mm < first[self.branch]) | (self.along_mm > last[self.branch])
