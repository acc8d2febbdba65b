"""Tells airway from leak, and learns from a user's points."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np

from airwayvessel.airways.classical.features import FEATURE_COUNT, describe_points
from airwayvessel.airways.classical.lessons import lessons_from
from airwayvessel.airways.classical.svm import Svm
from airwayvessel.airways.marks import Marks
from airwayvessel.contract.errors import InputError
from airwayvessel.imaging.archives import Archive
from airwayvessel.imaging.volume import Volume

SHIPPED_PATH = Path(__file__).parents[2] / "models" / "airway_classifier.npz"
FORMAT_VERSION = 1
"""Rises with any change to the features, since the stored samples then mean something else."""
MOST_SAMPLES = 9_000
"""Retraining holds a kernel matrix of this side: 650 MB."""
_ARCHIVE = Archive("airway classifier", FORMAT_VERSION)
_COST = 2.0
_FARTHEST_SCORE = 5.0
"""In standard deviations. No one feature may put a point out of every sample's reach."""
_KERNEL_WIDTH = FEATURE_COUNT**0.5
"""LIBSVM's default, as in the paper: gamma is one over the number of features."""


@dataclass(frozen=True, eq=False)
class AirwayClassifier:
    """It holds statistics of small patches: no image, no position and nothing from a scan's header."""

    means: np.ndarray
    deviations: np.ndarray
    svm: Svm
    provenance: str
    """The training data and its licence."""

    @classmethod
    def trained(cls, features: np.ndarray, is_airway: np.ndarray, provenance: str) -> "AirwayClassifier":
        """A new classifier. Of the samples, which should come shuffled, it keeps the support vectors."""
        means, deviations = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-9)
        samples, costs = _scaled(features, means, deviations), np.where(is_airway, _COST, -_COST)
        return cls(means, deviations, Svm.fit_in_parts(samples, costs), provenance)

    @staticmethod
    @cache
    def shipped() -> "AirwayClassifier":
        return AirwayClassifier.load(SHIPPED_PATH)

    @classmethod
    def load(cls, source: str | Path | IO[bytes]) -> "AirwayClassifier":
        return _ARCHIVE.load(source, cls._from_arrays)

    def save(self, target: str | Path | IO[bytes]) -> None:
        own = {name: value for name, value in vars(self).items() if name != "svm"}
        _ARCHIVE.save(target, own | vars(self.svm))

    def decide(self, ct: Volume, points_ras: np.ndarray) -> np.ndarray:
        """A signed value for each point: positive for airway, and beyond 1 either way when it is sure."""
        return self.decision(describe_points(ct, points_ras))

    def decision(self, features: np.ndarray) -> np.ndarray:
        """`decide` for rows from `describe_points`, which any number of classifiers can share."""
        return self.svm.decision(_scaled(features, self.means, self.deviations))

    def retrained(self, ct: Volume, marks: Marks) -> "AirwayClassifier":
        """A classifier fitted to this one's samples and to the marks."""
        if not len(marks):
            return self
        points_ras, costs = lessons_from(ct, marks)
        if len(self.svm.samples) + len(costs) > MOST_SAMPLES:
            raise InputError(
                f"{len(marks)} points are more than this classifier can still learn from. "
                "Use fewer, or start again from the shipped classifier."
            )
        taught = _scaled(describe_points(ct, points_ras), self.means, self.deviations)
        return replace(self, svm=self.svm.extended(taught, costs))

    @classmethod
    def _from_arrays(cls, arrays: dict[str, np.ndarray]) -> "AirwayClassifier":
        count = len(arrays["costs"])
        shapes = {
            **dict.fromkeys(["means", "deviations"], (FEATURE_COUNT,)),
            **dict.fromkeys(["costs", "coefficients"], (count,)),
            "samples": (count, FEATURE_COUNT),
            "intercept": (),
        }
        for name, shape in shapes.items():
            if (
                arrays[name].shape != shape
                or arrays[name].dtype.kind != "f"
                or not np.isfinite(arrays[name]).all()
            ):
                raise ValueError(name)
            arrays[name].setflags(write=False)
        if (arrays["deviations"] <= 0).any() or set(np.sign(arrays["costs"])) != {-1, 1}:
            raise ValueError("deviations or costs")
        svm = Svm(arrays["samples"], arrays["costs"], arrays["coefficients"], float(arrays["intercept"]))
        return cls(arrays["means"], arrays["deviations"], svm, str(arrays["provenance"]))


def _scaled(features: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    return np.asarray(
        ((features - means) / deviations).clip(-_FARTHEST_SCORE, _FARTHEST_SCORE) / _KERNEL_WIDTH
    )
