"""Pi10: the square root of the wall area of an airway whose inner perimeter is 10 mm."""

from dataclasses import dataclass

import numpy as np

from airwayvessel.walls.sizes import Sizes

PERIMETERS_MM = (6.0, 20.0)
LEAST_BRANCHES = 10
_LEAST_SPREAD_MM = 2.0
"""Branches of nearly one size give no slope."""


@dataclass(frozen=True)
class Regression:
    pi10_mm: float
    slope: float
    intercept_mm: float
    r_squared: float
    branch_count: int

    @classmethod
    def of(cls, sizes: Sizes, chosen: np.ndarray | bool = True) -> "Regression":
        """Over the chosen branches. All but the count are NaN where too few of them are measured."""
        perimeters, roots = sizes["inner_perimeter_mm"], np.sqrt(sizes["wall_area_mm2"])
        used = (
            chosen & np.isfinite(roots) & (perimeters >= PERIMETERS_MM[0]) & (perimeters <= PERIMETERS_MM[1])
        )
        x, y = perimeters[used], roots[used]
        if len(x) < LEAST_BRANCHES or np.ptp(x) < _LEAST_SPREAD_MM:
            return cls(np.nan, np.nan, np.nan, np.nan, len(x))
        slope, intercept = np.polyfit(x, y, 1)
        return cls(10 * slope + intercept, slope, intercept, np.corrcoef(x, y)[0, 1] ** 2, len(x))
