"""Which of the vessels round a ring on a slice is its artery."""

import numpy as np
from scipy import ndimage

from airwayvessel.bronchiectasis.arteries import OBLIQUE, measure_arteries, outer_radii
from airwayvessel.bronchiectasis.companions import is_adjacent
from airwayvessel.bronchiectasis.sections import PairSections
from airwayvessel.bronchiectasis.slices.features import Features
from airwayvessel.contract.labels import VEIN
from airwayvessel.imaging.resample import interpolate
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.blur import Blur
from airwayvessel.tubes.contours import Contours
from airwayvessel.tubes.outlines import areas_mm2, diameters_mm, minor_diameters_mm
from airwayvessel.tubes.planes import CIRCLE, RAYS, Planes

_STEP_MM = 0.5
_BEYOND_WALL_MM = np.arange(1, 12) * _STEP_MM
_RIVAL_ZONE = (_BEYOND_WALL_MM > 0.9) & (_BEYOND_WALL_MM < 3.6)
_BLOOD_HU = -400
_WIDER = 1.2


def with_arteries(
    ct: Volume, planes: Planes, contours: Contours, vessels: Volume, blur: Blur, labels: Volume | None
) -> tuple[PairSections, Features]:
    """The likeliest by the map of `vessels`, unless the brightest other one is clearly wider.

    What the vessels' `labels` call a vein is neither the artery nor its rival.
    """
    outer_mm, rows = outer_radii(contours), np.arange(len(planes))
    radii = outer_mm[..., None] + _BEYOND_WALL_MM
    points = planes.to_ras((radii[..., None] * CIRCLE[:, None]).reshape(len(rows), -1, 2)).reshape(
        *radii.shape, 3
    )
    likely, hu = interpolate(vessels, points) * (1 - _BEYOND_WALL_MM / 20), interpolate(ct, points)
    if labels:
        is_vein = ndimage.maximum_filter(
            labels.at(points) == VEIN.value, (1, 3, 5), mode=("nearest", "wrap", "nearest")
        )
        likely[is_vein], hu[is_vein] = 0, -1000
    first = points.reshape(len(rows), -1, 3)[rows, likely.reshape(len(rows), -1).argmax(axis=1)]
    bright = ndimage.uniform_filter(np.minimum(hu, 50), (1, 3, 5), mode=("nearest", "wrap", "nearest"))
    bright -= 60 * _BEYOND_WALL_MM + 1e3 * (np.linalg.norm(points - first[:, None, None], axis=3) < 2.5)
    second = points.reshape(len(rows), -1, 3)[rows, bright.reshape(len(rows), -1).argmax(axis=1)]
    again = np.r_[rows, np.flatnonzero(interpolate(ct, second) > _BLOOD_HU / 2)]
    seeds = Planes(np.vstack([first, second[again[len(rows) :]]]), planes.axes[again])
    arteries = measure_arteries(ct, seeds, planes[again], contours.of(again), blur, OBLIQUE)
    both = PairSections(planes[again], contours.of(again), arteries)
    widths = np.where(
        is_adjacent(both.gaps_mm, diameters_mm(arteries.radii_mm)), minor_diameters_mm(arteries.radii_mm), 0
    )
    if labels:
        widths[labels.at(arteries.planes.centres_ras) == VEIN.value] = 0
    chosen, others = rows.copy(), np.arange(len(rows), len(again))
    others = others[widths[others] > _WIDER * widths[again[others]]]
    chosen[again[others]] = others
    sections = both[chosen]

    artery = sections.arteries
    away = (
        np.linalg.norm(points - artery.planes.centres_ras[:, None, None], axis=3)
        - artery.radii_mm.max(axis=1)[:, None, None]
    )
    other_mm2 = (
        ((hu > _BLOOD_HU) * (away > 0.7) * _RIVAL_ZONE * radii).sum(axis=(1, 2)) * _STEP_MM * 2 * np.pi / RAYS
    )
    return sections, {
        "artery_chance": likely.max(axis=(1, 2)),
        "other_vessels": other_mm2 / areas_mm2(artery.radii_mm),
    }
