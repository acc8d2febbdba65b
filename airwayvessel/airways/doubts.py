"""Reasons to distrust a tree, in words for the user."""

import numpy as np

from airwayvessel.airways.tree import AirwayTree
from airwayvessel.contract.labels import LUNG_LABELS
from airwayvessel.imaging.volume import Volume

THICKEST_SLICE_MM = 2.0
_FEWEST_BRANCHES = 5


def doubts_about(tree: AirwayTree, lungs: Volume) -> list[str]:
    doubts = []
    if (step_mm := tree.labels.spacing_mm.max()) > THICKEST_SLICE_MM + 0.01:
        doubts.append(f"The slices are {step_mm:.1f} mm apart, which hides small airways: the tree is short.")
    ends_in = lungs.at(np.reshape([branch.points_ras[-1] for branch in tree.branches], (-1, 3)))
    present = lungs.voxels[::4, ::4, ::4]
    for lung in LUNG_LABELS:
        if np.count_nonzero(ends_in == lung.value) < _FEWEST_BRANCHES and (present == lung.value).any():
            doubts.append(
                f"The tree hardly reaches the {lung.name.lower()}. If its bronchus is blocked, "
                'mark an "airway" point beyond the block.'
            )
    return doubts
