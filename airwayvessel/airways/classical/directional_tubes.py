"""Where an airway may go next: the best-connected places one step ahead of a point."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from airwayvessel.airways.classical.enhancement import Enhanced, enhanced_around
from airwayvessel.airways.classical.patches import CORE_OFFSETS_MM, patch_axes, read_patches
from airwayvessel.imaging.volume import Volume

STEP_MM = 3.0
"""The paper's distance from a branch's end to the region ahead of it."""
_SHARPEST_TURN_COSINE = -0.6
"""Side branches do leave backwards, and a step may have passed the mouth of one."""
_LEAST_CONNECTEDNESS = 0.2
_LEAST_HEF = 0.25
_LEAST_TOP_HAT_HU = 40.0
_BRIGHTEST_LUMEN_HU = -450.0
_HU_PER_MERIT = 500.0
"""Puts densities on the scale of the filters, which run from 0 to 1."""

_OFFSETS_MM = CORE_OFFSETS_MM.reshape(-1, 3)
_SHELL = np.flatnonzero(np.abs(np.linalg.norm(_OFFSETS_MM, axis=1) - STEP_MM) < 0.4)
_SHELL_MM = _OFFSETS_MM[_SHELL]
_ON_SHELL_NEAR = np.argsort(np.linalg.norm(_SHELL_MM[:, None] - _SHELL_MM, axis=-1), kind="stable")[:, :10]
_HALFWAY = np.argsort(np.linalg.norm(_SHELL_MM[:, None] / 2 - _OFFSETS_MM, axis=-1), kind="stable")[:, :10]


@dataclass(frozen=True, eq=False)
class Steps:
    """Candidate pieces of centreline."""

    sources: np.ndarray
    """Places in the list of points that was asked about."""
    points_ras: np.ndarray
    """By step: its start, middle and end."""
    promise: np.ndarray
    """The end's connectedness and both tube filters' responses there, less a part of the barrier."""
    barriers_hu: np.ndarray
    """How far the step rises above its brighter end: a wall that the step would cross."""

    def __getitem__(self, chosen: np.ndarray) -> "Steps":
        return Steps(*(values[chosen] for values in vars(self).values()))

    @property
    def ends_ras(self) -> np.ndarray:
        return self.points_ras[:, 2]

    @property
    def directions_ras(self) -> np.ndarray:
        return (self.points_ras[:, 2] - self.points_ras[:, 0]) / STEP_MM

    def ahead(self, directions_ras: np.ndarray) -> "Steps":
        """Those that do not turn back from their source's direction. A zero direction bars none."""
        return self[np.vecdot(self.directions_ras, directions_ras[self.sources]) > _SHARPEST_TURN_COSINE]


@dataclass(frozen=True, eq=False)
class Ways:
    """The steps from the centres of one stack, before they are placed in the patient."""

    source_count: int
    steps: Steps
    """In millimetres from the centre, along the patch's axes."""


def steps_from(ct: Volume, points_ras: np.ndarray) -> Steps:
    """Every way on from each of some points."""
    return placed(ct, points_ras, [ways_on(maps) for maps in enhanced_around(ct, points_ras)])


def placed(ct: Volume, points_ras: np.ndarray, stacks: Sequence[Ways]) -> Steps:
    """The ways from successive stacks around the points, as one list in RAS."""
    parts, first = [Steps(np.empty(0, int), np.empty((0, 3, 3)), np.empty(0), np.empty(0))], 0
    for ways in stacks:
        parts.append(replace(ways.steps, sources=ways.steps.sources + first))
        first += ways.source_count
    steps = Steps(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
    return replace(steps, points_ras=points_ras[steps.sources, None] + steps.points_ras @ patch_axes(ct))


def points_along(steps_mm: np.ndarray) -> np.ndarray:
    """Points a third of a millimetre apart along steps, each given as a start, a middle and an end."""
    shares = np.linspace(0, 1, 6)[:, None]
    halves = steps_mm[:, :2, None] * (1 - shares) + steps_mm[:, 1:, None] * shares
    return halves.reshape(len(steps_mm), 2 * len(shares), 3)


def ways_on(maps: Enhanced) -> Ways:
    """The peaks of connectedness on a sphere around each centre, and those of the enhancement filter."""
    connectedness, intensity, vesselness, hef, top_hat = (
        values.reshape(len(_OFFSETS_MM), -1)
        for values in (maps.connectedness, maps.intensity_hu, maps.vesselness, maps.hef, maps.top_hat_hu)
    )
    # Connectedness is level beyond a path's weakest link, so the filters say where on that level the axis is.
    merit = connectedness + (vesselness + hef) / 2 - intensity / _HU_PER_MERIT
    on_shell = merit[_SHELL]
    is_enhanced = (hef[_SHELL] > _LEAST_HEF) & (top_hat[_SHELL] > _LEAST_TOP_HAT_HU)
    eligible = (connectedness[_SHELL] > _LEAST_CONNECTEDNESS) | is_enhanced
    eligible &= intensity[_SHELL] < _BRIGHTEST_LUMEN_HU
    eligible &= on_shell >= on_shell[_ON_SHELL_NEAR].max(axis=1)
    ways, sources = np.nonzero(eligible)
    middles = _HALFWAY[ways, merit[_HALFWAY[ways], sources[:, None]].argmax(axis=1)]
    ends, starts = _SHELL[ways], np.full(len(ways), len(_OFFSETS_MM) // 2)
    offsets_mm = _OFFSETS_MM[np.column_stack([starts, middles, ends])]
    along_hu = read_patches(maps.patches, sources, points_along(offsets_mm))
    barriers = along_hu.max(axis=1) - along_hu[:, [0, -1]].max(axis=1)
    promise = (connectedness + vesselness + hef)[ends, sources] - barriers / _HU_PER_MERIT
    return Ways(merit.shape[1], Steps(sources, offsets_mm, promise, barriers))
