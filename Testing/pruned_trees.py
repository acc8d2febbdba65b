"""A tree's branches as they would be traced with some of them gone."""

import numpy as np

from airwayvessel.tubes.branch import Branch


def without(branches, gone):
    """The branches that are left, and each one's old place, or -1 where two have become one."""
    left, sources, places = [], [], {}
    for n, branch in enumerate(branches):
        if gone[n]:
            continue
        siblings = [k for k, each in enumerate(branches) if each.parent == branch.parent and not gone[k]]
        parent = places.get(branch.parent)
        if parent is not None and len(siblings) == 1:
            first, places[n], sources[parent] = left[parent], parent, -1
            points = np.vstack([first.points_ras, branch.points_ras[1:]])
            left[parent] = Branch(
                first.parent, first.generation, points, np.r_[first.radii_mm, branch.radii_mm[1:]]
            )
        else:
            places[n] = len(left)
            sources.append(n)
            left.append(Branch(parent, branch.generation, branch.points_ras, branch.radii_mm))
    return left, np.array(sources)
