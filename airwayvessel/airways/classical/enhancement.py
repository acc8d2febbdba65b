"""Hybrid enhancement filtering, and the fuzzy affinity that is built on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from airwayvessel.airways.classical.patches import CORE, CORE_SIDE, SPACING_MM, patches_around
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.connectedness import fuzzy_connectedness, neighbours
from airwayvessel.tubes.hessian import Curvature, curvature
from airwayvessel.tubes.morphology import black_top_hat, close, reconstruct
from airwayvessel.tubes.vesselness import multiscale_frangi

_TOP_HAT_RADII_MM = (0.7, 1.4, 2.5)
_SCALES_MM = (0.6, 1.1, 2.0)
_CONTRAST_HU = 35.0
_WIDE_SCALE_MM = 1.5
"""Above this scale a lumen shows its true density, and intensity alone is trusted."""
_FULL_SCALE_MM = 2.5


@dataclass(frozen=True, eq=False)
class Enhanced:
    """The filters' responses in the cores of a stack of patches."""

    patches: np.ndarray
    intensity_hu: np.ndarray
    top_hat_hu: np.ndarray
    shapes: list[Curvature]
    vesselness: np.ndarray
    scale_mm: np.ndarray
    hef: np.ndarray
    """The vesselness of the top-hat image."""
    pit_depth_hu: np.ndarray
    """How far grey-scale reconstruction fills a voxel, in the plane where it fills most."""

    @cached_property
    def connectedness(self) -> np.ndarray:
        """Each voxel's fuzzy connectedness to the centre of its patch."""
        seeds = np.zeros(self.intensity_hu.shape, np.float32)
        seeds[(CORE_SIDE // 2,) * 3] = 1
        return fuzzy_connectedness(seeds, affinities(self))


def enhanced_around(ct: Volume, points_ras: np.ndarray) -> Iterator[Enhanced]:
    """The filters around points, a stack at a time, in the order of the points."""
    return map(enhance, patches_around(ct, points_ras))


def enhance(patches: np.ndarray) -> Enhanced:
    whole_hu = patches.astype(np.int16)
    top_hat = black_top_hat(whole_hu, SPACING_MM, _TOP_HAT_RADII_MM)
    shapes = [curvature(patches, SPACING_MM, scale, CORE) for scale in _SCALES_MM]
    vesselness, scale_mm = multiscale_frangi(shapes, bright=False, contrast=_CONTRAST_HU)
    top_hat_shapes = (curvature(top_hat, SPACING_MM, scale, CORE) for scale in _SCALES_MM)
    hef, _ = multiscale_frangi(top_hat_shapes, bright=True, contrast=_CONTRAST_HU)
    # An airway is open along its course, so it is a closed pit only in planes that cut across it.
    marker = close(whole_hu, SPACING_MM, _TOP_HAT_RADII_MM[-1])
    filled = np.max(
        [reconstruct(marker, whole_hu, plane)[CORE] for plane in ((1, 2), (0, 2), (0, 1))], axis=0
    )
    depth = (filled - whole_hu[CORE]).astype(np.float32)
    return Enhanced(patches, patches[CORE].copy(), top_hat[CORE], shapes, vesselness, scale_mm, hef, depth)


def affinities(maps: Enhanced) -> dict[int, np.ndarray]:
    """Equation 1 of Xu and others (2013), for the links along each axis."""
    trust = np.where((maps.scale_mm > _WIDE_SCALE_MM), 1, maps.scale_mm / _FULL_SCALE_MM)
    # Where no tube responds, the voxel is in a lumen wider than every scale, or in none.
    trust = np.maximum(trust, np.clip((-900 - maps.intensity_hu) / 50, 0, 1) * (maps.scale_mm == 0))
    tubeness = np.maximum(maps.vesselness, maps.hef)
    links = {}
    for axis in range(3):
        by_intensity = _affinity(-maps.intensity_hu, axis, expected=950, spread=130, step=200)
        by_depth = _affinity(maps.pit_depth_hu, axis, expected=80, spread=30, step=200)
        by_tubeness = _affinity(tubeness, axis, expected=0.4, spread=0.15, step=0.6)
        k = np.maximum(*neighbours(trust, axis))
        links[axis] = k * by_intensity + (1 - k) * np.sqrt(by_depth * by_tubeness)
    return links


def _affinity(feature: np.ndarray, axis: int, expected: float, spread: float, step: float) -> np.ndarray:
    """The geometric mean of a link's homogeneity and of its likeness to an airway.

    Both are Gaussians. A feature that exceeds what is `expected` of an airway is no less like one.
    """
    first, second = neighbours(feature, axis)
    shortfall = np.maximum(expected - np.minimum(first, second), 0) / spread
    change = (first - second) / step
    return np.asarray(np.exp(-0.25 * (shortfall * shortfall + change * change)))
