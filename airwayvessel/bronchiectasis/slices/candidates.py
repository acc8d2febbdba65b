"""From proposed places to measured candidates: a ring with a vessel beside it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.bronchiectasis.companions import is_adjacent
from airwayvessel.bronchiectasis.sections import PairSections
from airwayvessel.bronchiectasis.slices.beside import with_arteries
from airwayvessel.bronchiectasis.slices.features import Features, describe
from airwayvessel.bronchiectasis.slices.proposals import Proposals
from airwayvessel.contract.parameters import WallParameters
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes import hollow
from airwayvessel.tubes.batches import in_batches
from airwayvessel.tubes.blur import Blur
from airwayvessel.tubes.contours import Contours, by_half_maximum
from airwayvessel.tubes.half_maximum import Rays, cast_rays
from airwayvessel.tubes.outlines import diameters_mm, minor_diameters_mm
from airwayvessel.tubes.planes import Planes, profiles
from airwayvessel.tubes.sections import unit

_NARROWEST_MM = 1.8
_STEP_MM, _STEPS = 0.2, 28
_NARROWEST_IN_VOLUME_MM = 2.6
"""By half maximum. There the tree has the narrower ones."""
_SAME_MM = 1.2


@dataclass(frozen=True, eq=False)
class Candidates:
    sections: PairSections
    features: Features


def measure_candidates(
    ct: Volume, proposals: Proposals, hila_ras: np.ndarray, blur: Blur, labels: Volume | None
) -> Candidates | None:
    """In the planes of the proposals' slices. None where there are none.

    A volume comes with its vessels' `labels` and its true blur. On sparse slices, that is only a guess.
    """
    if not len(proposals.chances):
        return None
    normal = unit(np.cross(*proposals.vessels.index_to_ras[:3, 1:3].T))
    rays, edges = _first_guesses(
        ct,
        Planes.across(proposals.centres_ras, np.tile(normal, (len(proposals.chances), 1))),
        proposals.chances > 0,
    )
    wall_hu = WallParameters().wall_hu
    rows = np.flatnonzero(edges.inner_mm.mean(axis=1) > (_NARROWEST_IN_VOLUME_MM / 2 if labels else 0))
    rows = rows[np.argsort(-proposals.chances[rows], kind="stable")]
    rows = np.delete(
        rows, KDTree(rays.planes.centres_ras[rows]).query_pairs(_SAME_MM, output_type="ndarray")[:, 1]
    )
    if not len(rows):
        return None
    if labels is None:
        blur = hollow.find_blur(ct, rays, edges, rows[: len(rows) // 2 + 1], blur, wall_hu)
    rings = in_batches(lambda some: hollow.fit_rings(ct, rays[some], edges.of(some), blur, wall_hu), rows)
    contours = Contours(*np.concatenate(rings, axis=1))
    is_ring = minor_diameters_mm(contours.inner_mm) > _NARROWEST_MM
    rows, contours = rows[is_ring], contours.of(is_ring)
    if not len(rows):
        return None
    sections, features = with_arteries(ct, rays.planes[rows], contours, proposals.vessels, blur, labels)
    features |= describe(sections, rays[rows], hila_ras) | {"bronchus_chance": proposals.chances[rows]}
    kept = np.flatnonzero(is_adjacent(sections.gaps_mm, diameters_mm(sections.arteries.radii_mm)))
    return (
        Candidates(sections[kept], {name: each[kept] for name, each in features.items()})
        if len(kept)
        else None
    )


def _first_guesses(ct: Volume, planes: Planes, is_trusted: np.ndarray) -> tuple[Rays, Contours]:
    """Single rays pass through the faintest walls. A trusted place then starts from their median."""
    rays = cast_rays(ct, planes, 0.0)
    edges = by_half_maximum(rays)
    strayed_mm = np.linalg.norm(rays.planes.centres_ras - planes.centres_ras, axis=1)
    rows = np.flatnonzero(is_trusted & ~(strayed_mm < 0.6 * edges.inner_mm.mean(axis=1) + 0.3))
    medians = np.median(profiles(ct, planes[rows], np.full(len(rows), _STEP_MM), _STEPS, 0.0), axis=1)
    rises = np.diff(medians, axis=1) / (2 + np.arange(_STEPS - 1) * _STEP_MM)  # of two rises, the nearer
    rays.planes.centres_ras[rows], rays.peak_hu[rows] = (
        planes.centres_ras[rows],
        medians.max(axis=1, keepdims=True),
    )
    edges.inner_mm[rows], edges.outer_mm[rows] = (
        (rises.argmax(axis=1)[:, None].clip(3) + 0.5) * _STEP_MM,
        np.nan,
    )
    return rays, edges
