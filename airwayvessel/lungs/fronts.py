"""A wave sent through the lumen, which splits at forks and is withdrawn where it spills."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import ndimage

_ADVANCE_MM = 4.0
_RANGE_MM = 220.0  # From the level of the apices to the lobar bronchi of a tall adult.
_NECK_SEARCH_MM = 30.0
_SPILL_WIDTH_MM = 42.0  # No front in an ordinary airway is wider, or larger than the area below.
_SPILL_AREA_MM2 = 550.0
_SURROUNDINGS_MM = 28.0
_MOST_AIR_AROUND = 0.8  # An airway has a wall and vessels around it; the lung has little but air.
_ANY_CONTACT = np.ones((3, 3, 3), bool)


@dataclass(eq=False)
class Front:
    """One connected shell of the wave."""

    voxels: np.ndarray
    """Indices, n by 3."""
    area_mm2: float
    travelled_mm: float = 0.0
    parent: "Front | None" = None
    children: "list[Front]" = field(default_factory=list)

    @cached_property
    def centre(self) -> np.ndarray:
        return np.asarray(self.voxels.mean(axis=0))

    def onward(self) -> "Iterator[Front]":
        """This front and all that came from it, the nearest first."""
        waiting = deque([self])
        while waiting:
            front = waiting.popleft()
            yield front
            waiting += front.children

    def behind(self, distance_mm: float) -> "Iterator[Front]":
        """This front and those that led to it within a distance."""
        front: Front | None = self
        while front and self.travelled_mm - front.travelled_mm <= distance_mm:
            yield front
            front = front.parent

    def reach_mm(self) -> float:
        return max(front.travelled_mm for front in self.onward()) - self.travelled_mm

    def withdraw(self) -> None:
        """Take the wave back to before the narrow place that let it through to here."""
        neck = min(self.behind(_NECK_SEARCH_MM), key=lambda front: front.area_mm2)
        neck.children = []
        if neck.parent and neck in neck.parent.children:
            neck.parent.children.remove(neck)


def spill_limits(diameter_mm: float) -> tuple[float, float]:
    """The width and the area past which a section is no longer an airway, for a trachea of this size."""
    return max(_SPILL_WIDTH_MM, 2.6 * diameter_mm), max(_SPILL_AREA_MM2, 2.2 * diameter_mm**2)


def in_open_air(air: np.ndarray, point: np.ndarray, spacing_mm: np.ndarray, diameter_mm: float) -> bool:
    """Whether a point has so much air around it that it is in the lung or the room."""
    half = max(_SURROUNDINGS_MM, 1.6 * diameter_mm) / 2 / spacing_mm
    around = air[
        tuple(slice(max(round(p - h), 0), round(p + h) + 1) for p, h in zip(point, half, strict=True))
    ]
    return bool(np.count_nonzero(around) > _MOST_AIR_AROUND * around.size)


def send_wave(
    passable: np.ndarray, air: np.ndarray, start: np.ndarray, spacing_mm: np.ndarray, diameter_mm: float
) -> tuple[Front, float]:
    """The tree of fronts from the voxels `start`, and how far it went before it first spilt."""
    free = np.pad(passable, 1)
    strides = np.array(free.strides)
    faces = np.concatenate([strides, -strides])
    shape, free = free.shape, free.ravel()
    free[(start + 1) @ strides] = False
    steps = max(round(_ADVANCE_MM / spacing_mm.max()), 1)
    voxel_area_mm2 = spacing_mm.prod() / spacing_mm.max()
    widest_mm, largest_mm2 = spill_limits(diameter_mm)

    root = Front(start, len(start) * voxel_area_mm2)
    waiting, spills = deque([root]), []
    while waiting:
        front = waiting.popleft()
        layers = [(front.voxels + 1) @ strides]
        for _ in range(steps):
            near = (layers[-1][:, None] + faces).ravel()
            layers.append(np.unique(near[free[near]]))
            free[layers[-1]] = False
        reached = np.column_stack(np.unravel_index(np.concatenate(layers[1:]), shape)) - 1
        for voxels in _pieces(reached):
            moved_mm = np.linalg.norm((voxels.mean(axis=0) - front.centre) * spacing_mm)
            moved_mm = min(max(moved_mm, spacing_mm.min()), steps * spacing_mm.max())
            child = Front(voxels, len(voxels) * voxel_area_mm2 / steps, front.travelled_mm + moved_mm, front)
            front.children.append(child)
            if (
                child.area_mm2 > largest_mm2
                or (np.ptp(voxels, axis=0) * spacing_mm)[1:].max() > widest_mm
                or in_open_air(air, child.centre, spacing_mm, diameter_mm)
            ):
                spills.append(child)
            elif child.travelled_mm < _RANGE_MM:
                waiting.append(child)
    for spill in spills:
        spill.withdraw()
    return root, min((spill.travelled_mm for spill in spills), default=np.inf)


def _pieces(voxels: np.ndarray) -> list[np.ndarray]:
    if not len(voxels):
        return []
    local = voxels - voxels.min(axis=0)
    box = np.zeros(local.max(axis=0) + 1, bool)
    box[tuple(local.T)] = True
    labels, count = ndimage.label(box, _ANY_CONTACT)
    piece = labels[tuple(local.T)]
    return [voxels[piece == number] for number in range(1, count + 1)]
