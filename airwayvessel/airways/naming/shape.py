"""What naming needs to know of each branch and its subtree."""

import numpy as np

from airwayvessel.tubes.branch import Branch, parents_of
from airwayvessel.tubes.forest import accumulate_down, accumulate_up
from airwayvessel.tubes.sections import unit

_RUN_UP_MM = 6.0
_MOST_CENTRAL = 120


class TreeShape:
    def __init__(self, branches: list[Branch]) -> None:
        self.branches, self.parents = branches, parents_of(branches)
        self.children = [np.flatnonzero(self.parents == n).tolist() for n in range(len(branches))]
        self.ends_ras = np.array([each.points_ras[-1] for each in branches])
        lengths = np.array([each.length_mm for each in branches])
        self.lengths_mm = accumulate_up(self.parents, lengths)
        """Of each subtree."""
        is_tip = np.array([not each for each in self.children], float)
        sums = [accumulate_up(self.parents, is_tip * axis) for axis in (*self.ends_ras.T, 1)]
        self.tips_ras = np.column_stack(sums[:3]) / sums[3][:, None]
        """The middle of each subtree's tips."""
        starts = [
            each.points_at(np.array([mm - _RUN_UP_MM]))[0] for each, mm in zip(branches, lengths, strict=True)
        ]
        self.ways = unit(self.tips_ras - starts)
        self.is_central = self.lengths_mm >= np.sort(self.lengths_mm)[-_MOST_CENTRAL:][0]
        """Whether a branch carries enough of the tree to be worth a name."""
        self.stem = [0]
        """From the first root, always into the largest subtree."""
        while onward := self.children[self.stem[-1]]:
            self.stem.append(max(onward, key=lambda n: self.lengths_mm[n]))

    def below(self, branch: int) -> np.ndarray:
        """Its subtree, without itself."""
        is_it = np.arange(len(self.parents)) == branch
        return (accumulate_down(self.parents, is_it.astype(float)) > 0) & ~is_it

    def above(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen branches, and all between them and their roots."""
        return accumulate_up(self.parents, chosen.astype(float)) > 0
