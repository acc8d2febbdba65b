"""The contours of hollow tubes without the scanner's blur, from a blurred ring fitted to the voxels."""

import numpy as np

from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.blur import Blur
from airwayvessel.tubes.contours import Contours
from airwayvessel.tubes.half_maximum import Rays
from airwayvessel.tubes.outlines import middle
from airwayvessel.tubes.ring_fit import Prior, RingFit

AIR_HU = -1000.0
"""Fixed: a level fitted to the lumens moved with the kernel, and Pi10 moved with it."""
_PRIOR = Prior((0.3, 0.15, 0.03, 0.015), 2.0, 300.0, 1e-3)
_BLUR_SECTIONS = 300
_BLUR_RADII_MM = (1.3, 6.0)
_LEAST_CLEAR = (0.45, 1.1), (0.1, 0.4)
"""By thickness over radius, the share that must border on lung. An opacity is thick, but not round."""
_DENSEST_LUNG_HU = -500.0
_THICKEST_MM = 4.0
_THINNEST_MM = (1.5, 3.75), (0.12, 0.3)
"""By radius. A fainter ring is made of vessels, round an airway too faint to stop the rays."""


def find_blur(
    ct: Volume, rays: Rays, edges: Contours, rows: np.ndarray, expected: Blur, wall_hu: float
) -> Blur:
    """From some of these rows, whose half-maximum `edges` give the first guesses."""
    radii = edges.inner_mm[rows].mean(axis=1)
    is_telling = (
        np.isfinite(edges.outer_mm[rows, 0]) & (radii > _BLUR_RADII_MM[0]) & (radii < _BLUR_RADII_MM[1])
    )
    sample = rows[is_telling] if is_telling.any() else rows
    if not len(sample):
        return expected
    sample = sample[:: len(sample) // _BLUR_SECTIONS + 1]
    return _start(ct, rays[sample], edges.of(sample), wall_hu).find_blur(expected)


def fit_rings(ct: Volume, rays: Rays, edges: Contours, blur: Blur, wall_hu: float) -> Contours:
    fit = _start(ct, rays, edges, wall_hu)
    fit.settle(blur)
    inner, thickness = fit.inner_mm, fit.thickness_mm
    needed = np.interp(thickness / inner.mean(axis=1), *_LEAST_CLEAR)
    is_free = (fit.clear.mean(axis=1) > needed) & (fit.outside_hu < _DENSEST_LUNG_HU)
    is_faint = thickness < np.interp(inner.mean(axis=1), *_THINNEST_MM)
    inner[is_free & is_faint | (inner.min(axis=1) <= 0)] = np.nan
    return Contours(inner, inner + np.where(is_free & (thickness < _THICKEST_MM), thickness, np.nan)[:, None])


def _start(ct: Volume, rays: Rays, edges: Contours, wall_hu: float) -> RingFit:
    """Blur keeps the area under a wall's profile."""
    lung = np.nan_to_num(middle(rays.beyond_hu, 0.35), nan=-850).clip(AIR_HU, _DENSEST_LUNG_HU)
    widths, base = np.nan_to_num(edges.thickness_mm, nan=1.5), (lung + AIR_HU) / 2
    thickness = np.clip(widths * (middle(rays.peak_hu, 0.25) - base) / (wall_hu - base), 0.1, 3)
    inner = edges.inner_mm + np.clip((widths - thickness) / 2, 0, 1)[:, None]
    return RingFit(ct, rays.planes, inner, (thickness, lung, AIR_HU), _PRIOR, wall_hu)
