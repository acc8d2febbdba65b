"""A pair for each branch of the airway tree that has an artery."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.bronchiectasis.arteries import measure_arteries, outer_radii
from airwayvessel.bronchiectasis.companions import companions, is_adjacent
from airwayvessel.bronchiectasis.sections import PairSections
from airwayvessel.bronchiectasis.signs import lacks_tapering, near_costal_pleura
from airwayvessel.contract.labels import VEIN
from airwayvessel.contract.names import CENTRAL, SEGMENTS
from airwayvessel.contract.pairs import Pair, grade_cut_offs
from airwayvessel.contract.parameters import BronchiectasisParameters
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.blur import Blur
from airwayvessel.tubes.branch import Branch
from airwayvessel.tubes.centreline import trace_centrelines
from airwayvessel.tubes.contours import Contours
from airwayvessel.tubes.outlines import diameters_mm
from airwayvessel.tubes.stations import Stations

_LEAST_SECTIONS, _LEAST_SHARE = 3, 0.3
_FOCAL = (1.4, 1.8), (1.2, 1.0)
"""By its ratio: how much wider than its median a branch must be somewhere, to be graded there."""
_FOCAL_ROUNDNESS = 1.4
_DAUGHTERS_APART = 0.45, 1.7
"""In their summed diameters."""
_NEAR_BRONCHI = 12


@dataclass(frozen=True, eq=False)
class Bronchi:
    """What the airway and wall steps know."""

    branches: list[Branch]
    names: np.ndarray
    lobes: np.ndarray
    stations: Stations
    contours: Contours
    blur: Blur

    @property
    def is_paired_with_artery(self) -> np.ndarray:
        """The lobar bronchi, and the trunks between them and the segments, have no artery of their own."""
        is_hilar = np.isin(self.names, [*CENTRAL, *SEGMENTS])
        for branch, name in reversed(list(zip(self.branches, self.names, strict=True))):
            if name and branch.parent is not None and self.branches[branch.parent].generation < 5:
                is_hilar[branch.parent] = True
        return ~is_hilar


@dataclass(frozen=True, eq=False)
class PairedTree:
    bronchi: Bronchi
    rows: np.ndarray
    """The stations that have an artery."""
    sections: PairSections
    artery_mm: np.ndarray

    @classmethod
    def of(cls, ct: Volume, bronchi: Bronchi, arteries: list[Branch]) -> "PairedTree":
        """Where an artery has forked before its bronchus, its daughters count as one of their joint area."""
        contours, beside, stations = bronchi.contours, Stations.along(arteries), bronchi.stations
        outer_mm = outer_radii(contours).mean(axis=1)
        rows = np.flatnonzero(np.isfinite(outer_mm) & bronchi.is_paired_with_artery[stations.branch])
        chosen, along = companions(stations.planes[rows], outer_mm[rows], beside)
        rows = rows[chosen]
        planes = stations.planes[rows]
        found = measure_arteries(ct, beside.planes[along], planes, contours.of(rows), bronchi.blur)
        sections, sizes = PairSections(planes, contours.of(rows), found), diameters_mm(found.radii_mm)
        order = np.flatnonzero(is_adjacent(sections.gaps_mm, sizes))
        order = order[np.lexsort((-sizes[order], rows[order]))]
        paired, firsts, counts = np.unique(rows[order], return_index=True, return_counts=True)
        wider, other = order[firsts], order[firsts + counts - 1]
        centres = found.planes.centres_ras
        apart = np.linalg.norm(centres[wider] - centres[other], axis=1) / (sizes[wider] + sizes[other])
        is_apart = (apart > _DAUGHTERS_APART[0]) & (apart < _DAUGHTERS_APART[1])
        is_daughter = is_apart & (
            _nearest_branches(stations, outer_mm, centres[other]) == stations.branch[paired]
        )
        return cls(bronchi, paired, sections[wider], np.hypot(sizes[wider], sizes[other] * is_daughter))

    def pairs(self, lungs: Volume, parameters: BronchiectasisParameters) -> list[Pair]:
        """Sizes are medians over a branch. Each pair shows the section that is most like them."""
        bronchi, stations, rows = self.bronchi, self.bronchi.stations, self.rows
        inner = bronchi.contours.inner_mm
        lumen_mm, artery_mm = diameters_mm(inner), np.full(len(inner), np.nan)
        artery_mm[rows] = self.artery_mm
        # At a fork too a section is wide, but not round.
        round_mm = np.where(inner.max(axis=1) < _FOCAL_ROUNDNESS * inner.min(axis=1), lumen_mm, 0)
        lasting_mm = np.min(
            [np.roll(round_mm, n) * (np.roll(stations.branch, n) == stations.branch) for n in (-1, 0, 1)],
            axis=0,
        )
        lumens, arteries, walls = map(stations.medians, (lumen_mm, artery_mm, bronchi.contours.thickness_mm))
        enough = np.maximum(_LEAST_SECTIONS, _LEAST_SHARE * stations.counts(np.isfinite(lumen_mm)))
        at_pleura = stations.counts(
            np.isfinite(lumen_mm) & near_costal_pleura(stations.planes.centres_ras, lungs)
        )
        pairs = []
        for branch in np.flatnonzero(stations.counts(np.isfinite(artery_mm)) >= enough).tolist():
            own, widest = (
                np.flatnonzero(stations.branch[rows] == branch),
                lasting_mm[stations.branch == branch].max(),
            )
            lumen, artery = (
                widest
                if widest > np.interp(widest / arteries[branch], *_FOCAL) * lumens[branch]
                else lumens[branch],
                arteries[branch],
            )
            shown = own[
                np.argmin(np.abs(lumen_mm[rows[own]] / lumen - 1) + np.abs(self.artery_mm[own] / artery - 1))
            ]
            pairs.append(
                self.sections.pair(
                    shown,
                    (lumen, artery, walls[branch]),
                    lungs,
                    severity=int(np.searchsorted(grade_cut_offs(parameters), lumen / artery)),
                    group=branch + 1,
                    branch_id=branch + 1,
                    lobe=bronchi.lobes[branch],
                    no_tapering=lacks_tapering(rows[shown], lumen_mm, stations, bronchi.branches),
                    near_pleura=bool(at_pleura[branch] > 1),
                )
            )
        return pairs


def pair_tree(ct: Volume, bronchi: Bronchi, vessels: Volume) -> PairedTree | None:
    """An undecided vessel may be the artery. None where the mask has none."""
    arteries = trace_centrelines(vessels.with_voxels(vessels.voxels * (vessels.voxels != VEIN.value)))
    return PairedTree.of(ct, bronchi, arteries) if arteries else None


def _nearest_branches(stations: Stations, outer_mm: np.ndarray, points_ras: np.ndarray) -> np.ndarray:
    count = min(_NEAR_BRONCHI, len(outer_mm))
    distances, near = KDTree(stations.planes.centres_ras).query(points_ras, range(1, count + 1))
    gaps = distances - np.where(np.isnan(outer_mm), stations.mask_radii_mm + 1, outer_mm)[near]
    return stations.branch[near[np.arange(len(near)), gaps.argmin(axis=1)]]
