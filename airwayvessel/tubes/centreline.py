"""A mask's tubes as a tree of smooth, ordered centrelines."""

from collections import defaultdict, deque

import numpy as np

from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.branch import Branch, distances_along
from airwayvessel.tubes.forest import Skeleton
from airwayvessel.tubes.skeleton import skeletonise

STEP_MM = 0.5
MIN_SMOOTHING_MM = 1.0


def trace_centrelines(mask: Volume, root_ras: np.ndarray | None = None) -> list[Branch]:
    """The branches of every piece of a mask, each rooted nearest to `root_ras`, or else at its top."""
    if not mask.voxels.any():
        return []
    return branches_of(skeletonise(mask, root_ras), mask)


def branches_of(skeleton: Skeleton, grid: Volume) -> list[Branch]:
    children: dict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(skeleton.on_axis).tolist():
        children[int(skeleton.parent[row])].append(row)
    # Depth is measured to the centre of a voxel outside, half a voxel past the surface.
    radii = skeleton.depth_mm - grid.spacing_mm.min() / 2

    branches: list[Branch] = []
    waiting: deque[tuple[int | None, list[int]]] = deque(
        (None, _first_run(root, children, skeleton)) for root in children[-1]
    )
    while waiting:
        parent, run = waiting.popleft()
        onward = children[_to_fork(run, children)[-1]]
        # Forks nearer than the tube is wide are one fork, and must not count as two generations.
        if onward and parent is not None and skeleton.step_mm[run[1:]].sum() < skeleton.depth_mm[run[0]]:
            waiting.extendleft((parent, [*run, row]) for row in onward)
        elif len(run) > 1 or onward:
            points, widths = _smooth(grid.to_ras(skeleton.indices[run]), radii[run])
            generation = 0 if parent is None else branches[parent].generation + 1
            waiting.extend((len(branches), [run[-1], row]) for row in onward)
            branches.append(Branch(parent, generation, points, widths))
    return branches


def _to_fork(run: list[int], children: dict[int, list[int]]) -> list[int]:
    """Lengthens `run` to the next fork or tip."""
    while len(children[run[-1]]) == 1:
        run.append(children[run[-1]][0])
    return run


def _first_run(root: int, children: dict[int, list[int]], skeleton: Skeleton) -> list[int]:
    """A tube that ends blindly on the root's other side starts at that end, and has no fork at the root."""
    run = _to_fork([root], children)
    arms = [_to_fork([row], children) for row in children[run[-1]]]
    blind = [arm for arm in arms if not children[arm[-1]]]
    if not blind or skeleton.step_mm[run].sum() > skeleton.depth_mm[root]:
        return run
    highest = max(blind, key=lambda arm: skeleton.indices[arm[-1], 0])
    children[run[-1]].remove(highest[0])
    return [*reversed(highest), run[-1]]


def _smooth(points: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced points without the voxels' staircase. Both ends stay where they are."""
    along = distances_along(points)
    even = np.linspace(0, along[-1], max(round(along[-1] / STEP_MM), 1) + 1)
    sigma = max(MIN_SMOOTHING_MM, float(np.median(radii)) / 2) / STEP_MM
    reach = int(3 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    resampled = np.stack([np.interp(even, along, axis) for axis in points.T])
    mirrored = np.pad(resampled, ((0, 0), (reach, reach)), mode="reflect", reflect_type="odd")
    smooth = np.stack([np.convolve(axis, kernel / kernel.sum(), "valid") for axis in mirrored], axis=1)
    smooth[[0, -1]] = points[[0, -1]]
    return smooth, np.interp(even, along, radii)
