"""The slice detector on a scan: on each of some sparse slices, or through a volume in three directions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from airwayvessel.bronchiectasis.signs import near_costal_pleura
from airwayvessel.bronchiectasis.slices import network
from airwayvessel.bronchiectasis.slices.candidates import Candidates, measure_candidates
from airwayvessel.bronchiectasis.slices.detector import PairDetector, as_matrix
from airwayvessel.bronchiectasis.slices.proposals import Proposals, by_threshold
from airwayvessel.contract.pairs import Pair, grade_cut_offs
from airwayvessel.contract.parameters import BronchiectasisParameters
from airwayvessel.imaging.orientation import Orientation
from airwayvessel.imaging.volume import Volume, bounding_box
from airwayvessel.tubes.blur import Blur
from airwayvessel.tubes.outlines import minor_diameters_mm

VOLUME_STEP_MM = 4.0
_VOLUME_PIXEL_MM = 1.1
"""Only wide bronchi are looked for in a volume: the tree has the others."""
_SAMPLE_MM = 6.0
_DOUBTFUL_CHANCE = 0.25
_GROUPED_RATIO, _GROUPED_SHARE, _GROUPED_CIRCULARITY = 1.5, 0.8, 0.88
"""Only for a high ratio do these matter: they make one of a normal pair."""
_SMALL_MM2 = 18.0, 4.0
"""A bronchus and a vessel that are both under these are too faint on one slice to make a finding."""
_LEAST_IN_LUNG = 0.55


@dataclass(frozen=True, eq=False)
class SliceSearch:
    ct: Volume
    lungs: Volume
    """May be empty, and then the whole of each slice is searched."""
    parameters: BronchiectasisParameters
    detector: PairDetector
    middle_ras: np.ndarray | None = None
    """A user's point between the hila."""

    def on_sparse_slices(self, thickness_mm: float) -> list[Candidates]:
        return self._measured(
            [self._proposals(0, 1, network.PIXEL_MM)], Blur.expected(self.ct, thickness_mm), None
        )

    def through_volume(self, blur: Blur, labels: Volume) -> list[Candidates]:
        steps = np.maximum(np.rint(VOLUME_STEP_MM / self.ct.spacing_mm), 1).astype(int)
        return self._measured(
            [self._proposals(axis, steps[axis], _VOLUME_PIXEL_MM) for axis in range(3)], blur, labels
        )

    def pairs(self, candidates: Candidates, is_answered: np.ndarray | bool = False) -> list[Pair]:
        """The discrete pairs, and as doubtful ones those on which the views disagree."""
        sections, features, values = candidates.sections, candidates.features, as_matrix(candidates.features)
        classifiers = self.detector.classifiers[self.parameters.slice_method]
        # A thin vessel beside a larger mass may be a twig of it, and what is not round may be a fork.
        roundness = np.minimum(features["bronchus_circularity"], features["vessel_circularity"])
        is_grouped = (features["other_vessels"] > _GROUPED_SHARE) | (roundness < _GROUPED_CIRCULARITY)
        is_grouped |= (features["bronchus_mm2"] < _SMALL_MM2[0]) & (features["vessel_mm2"] < _SMALL_MM2[1])
        is_grouped &= features["diameter_ratio"] > _GROUPED_RATIO
        is_pair = classifiers.is_discrete_pair(values) & ~is_grouped
        is_likely = (features["bronchus_chance"] > _DOUBTFUL_CHANCE) | (
            self.parameters.slice_method == "paper"
        )
        is_listed = is_pair | is_answered | is_likely & classifiers.views.disagree(values)
        if len(self.hila_ras):  # the trachea and the hilar bronchi lie outside the lungs
            is_listed &= (self.lungs.at(sections.surroundings_ras) > 0).mean(axis=1) > _LEAST_IN_LUNG
        grades = self.detector.grades(features, grade_cut_offs(self.parameters))
        lumens, arteries = map(minor_diameters_mm, (sections.contours.inner_mm, sections.arteries.radii_mm))
        sizes = np.column_stack([lumens, arteries, sections.contours.thickness_mm])
        at_pleura = near_costal_pleura(sections.planes.centres_ras, self.lungs)
        return [
            sections.pair(
                row,
                sizes[row],
                self.lungs,
                severity=int(grades[row]),
                group=0,
                near_pleura=bool(at_pleura[row]),
                is_doubtful=not is_pair[row],
            )
            for row in np.flatnonzero(is_listed).tolist()
        ]

    @cached_property
    def hila_ras(self) -> np.ndarray:
        """Where each lung comes nearest to the middle of the chest."""
        steps = np.ceil(_SAMPLE_MM / self.lungs.spacing_mm).astype(int)
        sample = self.lungs.voxels[:: steps[0], :: steps[1], :: steps[2]]
        sides = [
            self.lungs.to_ras(np.argwhere(sample == side) * steps)
            for side in (1, 2)
            if (sample == side).any()
        ]
        if not sides:
            return np.empty((0, 3))
        middle = (
            np.mean([each.mean(axis=0) for each in sides], axis=0)
            if self.middle_ras is None
            else self.middle_ras
        )
        return np.array([each[np.linalg.norm(each - middle, axis=1).argmin()] for each in sides])

    def _proposals(self, axis: int, step: int, pixel_mm: float) -> Proposals:
        box = (
            bounding_box(self.lungs.voxels, 4 / self.ct.spacing_mm)
            if len(self.hila_ras)
            else (slice(None),) * 3
        )
        turned = Orientation((axis, *(each for each in range(3) if each != axis))).to_standard(
            self.ct.crop(box)
        )
        stack = turned.regridded(turned.voxels[::step], 0, (step, 1, 1))
        if self.parameters.slice_method == "paper":
            return by_threshold(stack, *self.detector.tuning)
        return network.propose(stack, self.detector.network_path, pixel_mm)

    def _measured(self, proposals: list[Proposals], blur: Blur, labels: Volume | None) -> list[Candidates]:
        found = (measure_candidates(self.ct, each, self.hila_ras, blur, labels) for each in proposals)
        return [each for each in found if each]
