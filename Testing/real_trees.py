"""A real airway tree placed in the phantom's chest."""

import numpy as np

from airwayvessel.phantoms.trees import TubeTree
from airwayvessel.tubes.centreline import trace_centrelines

NODE_STEP_MM = 2.5
MIDDLE_OF_TIPS = (-42, 8, 0)


def tubes_of(mask):
    """The mask's centrelines as tubes in the phantom's coordinates, and its first voxel's place there."""
    points, parents, radii, last_node = [], [], [], []
    for branch in trace_centrelines(mask):
        along = np.linspace(0, branch.length_mm, max(round(branch.length_mm / NODE_STEP_MM), 1) + 1)
        along = along if branch.parent is None else along[1:]
        first = len(points)
        parents += [first if branch.parent is None else last_node[branch.parent]]
        parents += range(first, first + len(along) - 1)
        points += list(mask.to_index(branch.points_at(along)) * mask.spacing_mm)
        # Half the branch's own median evens out the voxels' steps.
        radii += list(
            (np.interp(along, branch.distances_mm, branch.radii_mm) + np.median(branch.radii_mm)) / 2
        )
        last_node.append(len(points) - 1)
    tree = TubeTree(np.array(points), np.array(parents), np.array(radii) + 0.2)
    tips = tree.points[tree.tips]
    first_voxel = MIDDLE_OF_TIPS - (tips.min(axis=0) + tips.max(axis=0)) / 2
    return TubeTree(tree.points + first_voxel, tree.parents, tree.radii), first_voxel
