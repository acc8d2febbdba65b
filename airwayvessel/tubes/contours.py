"""What each method finds on the cross-sections."""

from typing import NamedTuple

import numpy as np

from airwayvessel.tubes.half_maximum import WIDEST_RADIUS_MM, Rays
from airwayvessel.tubes.outlines import fit_ellipses, middle

_LEAST_AGREEING = 0.55
"""The share of the rays that must find the lumen's edge on one ellipse."""
_BRIGHTEST_LUMEN = (1.0, 2.0, 4.0), (-600, -750, -880)
"""Radii in millimetres, and Hounsfield units."""
_LEAST_FREE = 0.15
_WIDEST_RAY = 1.3
"""A ray on which the wall is this much wider than on its thinner rays has taken in a vessel."""


class Contours(NamedTuple):
    """Radii by section and ray. A section's row is NaN where the contour was not found."""

    inner_mm: np.ndarray
    outer_mm: np.ndarray

    @property
    def thickness_mm(self) -> np.ndarray:
        return (self.outer_mm - self.inner_mm).mean(axis=1)

    def of(self, rows: np.ndarray) -> "Contours":
        return Contours(self.inner_mm[rows], self.outer_mm[rows])


def from_edges(inner_mm: np.ndarray, outer_mm: np.ndarray) -> Contours:
    """From an edge finder's points. Those that stray, or run into a vessel, give way to an ellipse."""
    lumen = fit_ellipses(inner_mm)
    inner = np.where(lumen.agrees, inner_mm, lumen.radii_mm)
    inner[lumen.agrees.mean(axis=1) < _LEAST_AGREEING] = np.nan
    widths = np.where(lumen.agrees, outer_mm - inner_mm, np.nan)
    free = widths < _WIDEST_RAY * middle(widths, 0.2)[:, None]
    widths = np.where(free, widths, middle(np.where(free, widths, np.nan))[:, None])
    widths[free.mean(axis=1) < _LEAST_FREE] = np.nan
    return Contours(inner, inner + widths)


def by_half_maximum(rays: Rays) -> Contours:
    """Where the rays find a lumen that is as dark as one of its size must be."""
    found = from_edges(rays.inner_mm, rays.outer_mm)
    radii = found.inner_mm.mean(axis=1)
    is_core = np.arange(rays.profiles.shape[2]) * rays.steps_mm[:, None] <= np.nan_to_num(radii)[:, None] / 2
    core_hu = (rays.profiles.mean(axis=1) * is_core).sum(axis=1) / is_core.sum(axis=1)
    is_lumen = (core_hu < np.interp(radii, *_BRIGHTEST_LUMEN)) & (radii < WIDEST_RADIUS_MM)
    return Contours(*np.where(is_lumen[:, None], np.array(found), np.nan))
