"""What each method finds on the cross-sections."""

from typing import NamedTuple

import numpy as np

from airwayvessel.tubes.outlines import fit_ellipses, middle

_LEAST_AGREEING = 0.55
"""The share of the rays that must find the lumen's edge on one ellipse."""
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
