"""The trained classifiers of the slice detector, which learn from a user's answers."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from airwayvessel.bronchiectasis.slices import decision_tree, network
from airwayvessel.bronchiectasis.slices.features import NAMES, Features
from airwayvessel.bronchiectasis.slices.foil import Rules
from airwayvessel.bronchiectasis.slices.views import Views, co_train
from airwayvessel.imaging.archives import Archive
from airwayvessel.imaging.networks import MODELS

SHIPPED_PATH = MODELS / "pair_detector.npz"
FORMAT_VERSION = 1
"""Rises with any change to the features, since the stored samples then mean something else."""
METHODS = ("network", "paper")
_ARCHIVE = Archive("pair detector", FORMAT_VERSION)
_SMALLEST_LEAF = 20
ANSWER_WEIGHT = 8.0
"""It takes three answers to make a leaf of their own."""
_MOST_SAMPLES = 30_000


def as_matrix(features: Features) -> np.ndarray:
    return np.column_stack([features[name] for name in NAMES]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Classifiers:
    """For the candidates of one method."""

    samples: np.ndarray
    is_pair: np.ndarray
    weights: np.ndarray
    literals: np.ndarray
    bayes: np.ndarray
    discrete_tree: np.ndarray

    @classmethod
    def trained(cls, samples: np.ndarray, is_pair: np.ndarray, weights: np.ndarray) -> "Classifiers":
        """A sample with no weight is unlabelled. It only helps the co-training, and is not kept."""
        views = next(co_train(samples, is_pair, weights))
        samples, is_pair, weights = (each[weights > 0] for each in (samples, is_pair, weights))
        tree = decision_tree.grow(_with_views(samples, views), is_pair, weights, _SMALLEST_LEAF)
        return cls(samples, is_pair, weights, views.rules.literals, views.bayes, tree)

    @property
    def views(self) -> Views:
        return Views(Rules(self.literals), self.bayes)

    def is_discrete_pair(self, values: np.ndarray) -> np.ndarray:
        return decision_tree.decide(self.discrete_tree, _with_views(values, self.views)) > 0


@dataclass(frozen=True, eq=False)
class PairDetector:
    """It holds measures of candidates: no image, no position in a scan and nothing from a header."""

    classifiers: dict[str, Classifiers]
    signet_tree: np.ndarray
    tuning: np.ndarray
    """The paper's threshold and the gap at which its regions stop."""
    provenance: str
    network_path: Path = network.SHIPPED_PATH

    def grades(self, features: Features, cut_offs: list[float]) -> np.ndarray:
        """The signet-ring tree knows the cut-offs 1, 2 and 3, so the ratios are put on that scale."""
        scale = [0, *cut_offs, 100], [0, 1, 2, 3, 100]
        ratios = (
            np.interp(features["diameter_ratio"], *scale),
            np.interp(np.sqrt(features["area_ratio"]), *scale) ** 2,
        )
        return decision_tree.decide(self.signet_tree, np.column_stack(ratios))

    def retrained(self, method: str, values: np.ndarray, answers: np.ndarray) -> "PairDetector":
        """An answer is 1 for a pair, -1 for none, and 0 where there is none. The newest are kept."""
        old = self.classifiers[method]
        weights = np.r_[old.weights, ANSWER_WEIGHT * np.abs(answers)]
        weights[np.flatnonzero(weights > 1)[: max(np.count_nonzero(weights) - _MOST_SAMPLES, 0)]] = 0
        new = Classifiers.trained(np.vstack([old.samples, values]), np.r_[old.is_pair, answers > 0], weights)
        return replace(self, classifiers=self.classifiers | {method: new})

    @staticmethod
    @cache
    def shipped() -> "PairDetector":
        return PairDetector.load(SHIPPED_PATH)

    @classmethod
    def load(cls, source: str | Path) -> "PairDetector":
        return _ARCHIVE.load(source, cls._from_arrays)

    def save(self, target: str | Path) -> None:
        arrays = {
            f"{method}_{name}": each
            for method, own in self.classifiers.items()
            for name, each in vars(own).items()
        }
        _ARCHIVE.save(
            target, arrays | {name: vars(self)[name] for name in ("signet_tree", "tuning", "provenance")}
        )

    @classmethod
    def _from_arrays(cls, arrays: dict[str, np.ndarray]) -> "PairDetector":
        classifiers = {
            method: Classifiers(*(arrays[f"{method}_{name}"] for name in Classifiers.__annotations__))
            for method in METHODS
        }
        detector = cls(
            classifiers, arrays["signet_tree"], arrays["tuning"].reshape(2), str(arrays["provenance"])
        )
        for each in classifiers.values():  # damage shows as an error here, and not after the long work
            each.is_discrete_pair(each.samples.reshape(len(each.weights), len(NAMES))[each.is_pair])
        detector.grades(dict.fromkeys(("diameter_ratio", "area_ratio"), np.arange(1.0, 16)), [1, 2, 3])
        return detector


def _with_views(values: np.ndarray, views: Views) -> np.ndarray:
    return np.column_stack([values, views.by_rules(values), views.by_bayes(values)]).astype(np.float32)
