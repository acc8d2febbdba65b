"""Slices of a real scan, labelled by the pairs that its airway tree gives in 3D."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from airwayvessel.tubes.outlines import diameters_mm
from Testing.simulated_slices import KnownPair, Painter

_NEAREST_SECTION_MM = 1.5
_WIDEST_DEGREES = 42.0


@dataclass(frozen=True)
class TreePair(KnownPair):
    degrees: float = 0.0
    """From the slice's normal."""


def pairs_by_slice(ct, tree):
    """Where each branch of a PairedTree crosses each slice."""
    sections, stations = tree.sections, tree.bronchi.stations
    lumen_mm = diameters_mm(sections.contours.inner_mm)
    both = [planes.in_indices(ct) for planes in (sections.planes, sections.arteries.planes)]
    degrees = np.degrees(np.arccos(np.abs(both[0][1][:, 2, 0] * ct.spacing_mm[0]).clip(0, 1)))
    heights, found = both[0][0][:, 0], [[] for _ in ct.voxels]
    upright = np.flatnonzero(degrees < _WIDEST_DEGREES)
    for branch in np.unique(stations.branch[tree.rows[upright]]):
        own = upright[stations.branch[tree.rows[upright]] == branch]
        for k in range(int(heights[own].min()), min(int(heights[own].max()) + 2, len(found))):
            n = own[np.abs(heights[own] - k).argmin()]
            if abs(heights[n] - k) * ct.spacing_mm[0] < _NEAREST_SECTION_MM / 2:
                places = [
                    (at[n] + axes[n, 2] * (k - at[n, 0]) / axes[n, 2, 0])[1:] * ct.spacing_mm[1:]
                    for at, axes in both
                ]
                found[k].append(TreePair(*places, lumen_mm[n], lumen_mm[n] / tree.artery_mm[n], degrees[n]))
    return found


def painter_for(ct, k, hu, lungs, airways, rng, blur):
    """It paints on lung that is clear of the airways and of the larger vessels, as this scanner would."""
    smooth = ndimage.uniform_filter(hu, 5)
    lung = (lungs.voxels[k] > 0) & (smooth < -600)
    noise_hu = 1.5 * np.median(np.abs(hu - smooth)[lung]) if lung.any() else 0.0
    free = lung & (ndimage.uniform_filter(hu, 3) < -450) & ~ndimage.maximum_filter(airways.voxels[k] > 0, 17)
    return Painter(hu, free, ct.spacing_mm[1], rng, blur.fwhm_mm[0] / 2.355, noise_hu, rng.uniform(20, 120))
