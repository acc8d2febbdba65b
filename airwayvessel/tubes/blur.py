"""A scanner's blur, and what it makes of a disc."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from airwayvessel.imaging.volume import Volume

FWHM_PER_SIGMA = 2.3548


@dataclass(frozen=True, eq=False)
class Blur:
    """A Gaussian, less a multiple of its second derivative, which is how a sharp kernel overshoots.

    More Gaussian blur only adds to the variances, so one family fits a scan however it was smoothed.
    """

    normal: np.ndarray
    """Of the slices."""
    terms_mm2: np.ndarray
    """The variance within a slice and across the slices, then the sharpening within and across."""

    @classmethod
    def expected(cls, ct: Volume, slice_mm: float | None = None) -> "Blur":
        """From the size of the voxels alone. Slices with gaps between them have their own thickness."""
        spacing = ct.spacing_mm
        axis = int(np.argmax(spacing * (1.5, 1, 1)))  # slices are axial, unless another axis is far coarser
        widths = np.hypot([np.delete(spacing, axis).mean(), slice_mm or spacing[axis]], (1.0, 0.6))
        return cls(ct.index_to_ras[:3, axis] / spacing[axis], np.r_[(widths / FWHM_PER_SIGMA) ** 2, 0, 0])

    @property
    def fwhm_mm(self) -> np.ndarray:
        """Of a thin sheet's image, within a slice and across the slices."""
        variances, sharpening = self.terms_mm2.reshape(2, 2, 1)
        u = np.linspace(0, 3, 601)
        sheet = np.exp(-u * u / 2) * (1 + sharpening / variances * (1 - u * u))
        return 2 * u[np.argmax(sheet < sheet[:, :1] / 2, axis=1)] * np.sqrt(variances[:, 0])

    def fwhm_across_mm(self, directions: np.ndarray) -> np.ndarray:
        """The wider of the two in a plane across each direction."""
        within, across = self.fwhm_mm**2
        return np.sqrt(within + max(across - within, 0) * (1 - (directions @ self.normal) ** 2))


@njit(inline="always", fastmath=True)
def blurred_disc(
    depth: float, r: float, radial: float, tangential: float, sharp_radial: float, sharp_tangential: float
) -> tuple[float, float, float, float, float, float]:
    """A disc's image at radius `r`, `depth` inside its edge, and its derivatives by all but `r`.

    The four last are the blur's terms along the radius and across it. The blur across it is taken
    as a longer radius, which keeps the disc's area.
    """
    bent = math.sqrt(r * r + tangential)
    sigma = math.sqrt(radial)
    u = (depth + r - bent) / sigma
    if abs(u) > 4.5:
        return (1.0 if u > 0 else 0.0), 0.0, 0.0, 0.0, 0.0, 0.0
    bell = 0.39894228 * math.exp(-0.5 * u * u)
    t = 1 / (1 + 0.33267 * abs(u))  # Abramowitz and Stegun, 26.2.16
    tail = bell * t * (0.4361836 + t * (-0.1201676 + t * 0.937298))
    straight, curved = r * r / (bent * bent * radial), 1 / (sigma * bent)
    by_radial = u * straight + curved * tangential / (bent * bent)
    overshoot = sharp_radial * by_radial + sharp_tangential * curved
    slope = bell * (1 + sharp_radial * straight - u * overshoot) / sigma
    value = (1 - tail if u > 0 else tail) + bell * overshoot
    widening = -u * slope / (2 * sigma) - bell * sharp_radial * straight * u / radial
    return value, slope, widening, -slope / (2 * bent), bell * by_radial, bell * curved
