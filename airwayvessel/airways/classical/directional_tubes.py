"""Where an airway may go next: the best-connected places one step ahead of a point."""

from dataclasses import dataclass

import numpy as np

from airwayvessel.airways.classical.enhancement import connectedness_to_centre, enhance
from airwayvessel.airways.classical.patches import CORE_OFFSETS_MM, patch_axes, patches_around
from airwayvessel.imaging.volume import Volume

STEP_MM = 3.0
"""The paper's distance from a branch's end to the region ahead of it."""
_SHARPEST_TURN_COSINE = -0.25
_MOST_WAYS = 4
_LEAST_CONNECTEDNESS = 0.2
_LEAST_HEF = 0.25
_LEAST_TOP_HAT_HU = 40.0
_BRIGHTEST_LUMEN_HU = -450.0

_OFFSETS_MM = CORE_OFFSETS_MM.reshape(-1, 3)
_SHELL = np.flatnonzero(np.abs(np.linalg.norm(_OFFSETS_MM, axis=1) - STEP_MM) < 0.4)
_SHELL_MM = _OFFSETS_MM[_SHELL]
_ON_SHELL_NEAR = np.argsort(np.linalg.norm(_SHELL_MM[:, None] - _SHELL_MM, axis=-1), kind="stable")[:, :10]
_HALFWAY = np.argsort(np.linalg.norm(_SHELL_MM[:, None] / 2 - _OFFSETS_MM, axis=-1), kind="stable")[:, :10]


@dataclass(frozen=True, eq=False)
class Steps:
    """Candidate pieces of centreline. Each runs from a source, through a middle, to an end."""

    sources: np.ndarray
    """Places in the list of points that was asked about."""
    middles_ras: np.ndarray
    ends_ras: np.ndarray
    connectedness: np.ndarray
    barriers_hu: np.ndarray
    """How much brighter the middle is than the brighter end: a wall that the step would cross."""


def steps_ahead(ct: Volume, points_ras: np.ndarray, directions_ras: np.ndarray) -> Steps:
    """Up to a few ways on from each of some points. A direction of zero length leaves every way open."""
    axes = patch_axes(ct)
    headings = directions_ras @ np.linalg.inv(axes)
    found, first = [], 0
    for patches in patches_around(ct, points_ras):
        count = patches.shape[-1]
        sources, *rest = _best_ways(patches, headings[first : first + count])
        found.append([sources + first, *rest])
        first += count
    sources, middles, ends, connectedness, barriers = (
        np.concatenate(part) for part in zip(*found, strict=True)
    )
    starts_ras = points_ras[sources]
    return Steps(sources, starts_ras + middles @ axes, starts_ras + ends @ axes, connectedness, barriers)


def _best_ways(patches: np.ndarray, headings: np.ndarray) -> tuple[np.ndarray, ...]:
    maps = enhance(patches)
    connectedness, intensity, vesselness, hef, top_hat = (
        values.reshape(len(_OFFSETS_MM), -1)
        for values in (
            connectedness_to_centre(maps),
            maps.intensity_hu,
            maps.vesselness,
            maps.hef,
            maps.top_hat_hu,
        )
    )
    # Connectedness is level beyond a path's weakest link, so the filters say where on that level the axis is.
    merit = connectedness + (vesselness + hef) / 2 - intensity / 500
    on_shell = merit[_SHELL]
    is_enhanced = (hef[_SHELL] > _LEAST_HEF) & (top_hat[_SHELL] > _LEAST_TOP_HAT_HU)
    eligible = (connectedness[_SHELL] > _LEAST_CONNECTEDNESS) | is_enhanced
    eligible &= intensity[_SHELL] < _BRIGHTEST_LUMEN_HU
    eligible &= on_shell >= on_shell[_ON_SHELL_NEAR].max(axis=1)
    eligible &= _SHELL_MM @ headings.T > _SHARPEST_TURN_COSINE * STEP_MM
    ranked = np.argsort(np.where(eligible, -on_shell, np.inf), axis=0, kind="stable")[:_MOST_WAYS]
    sources, ranks = np.nonzero(np.take_along_axis(eligible, ranked, axis=0).T)
    ways = ranked[ranks, sources]
    middles = _HALFWAY[ways, merit[_HALFWAY[ways], sources[:, None]].argmax(axis=1)]
    ends = _SHELL[ways]
    at_ends = np.maximum(intensity[ends, sources], intensity[len(_OFFSETS_MM) // 2, sources])
    barriers = intensity[middles, sources] - at_ends
    return sources, _OFFSETS_MM[middles], _OFFSETS_MM[ends], connectedness[ends, sources], barriers
