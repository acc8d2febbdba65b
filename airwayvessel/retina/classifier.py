"""The paper's least-squares SVM, with its histogram confidence."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from airwayvessel.imaging.archives import Archive
from airwayvessel.imaging.networks import MODELS
from airwayvessel.retina.features import FEATURE_COUNT

SHIPPED = MODELS / "retina_classifier.npz"
LEAST_WIDTH_PAPER_PX = 10
WIDE_PAPER_PX = 14
BINS = 10
_ARCHIVE = Archive("retina classifier", 1)


@dataclass(frozen=True, eq=False)
class Classifier:
    chosen: np.ndarray
    """Which of the features it uses."""
    means: np.ndarray
    scales: np.ndarray
    """They include the kernel's width."""
    supports: np.ndarray
    weights: np.ndarray
    """One for each support, and then the bias."""
    bin_centres: np.ndarray
    confidences: np.ndarray
    """Of each bin: a row for thin vessels and one for wide ones."""

    def soft(self, features: np.ndarray) -> np.ndarray:
        """About 1 for an artery and -1 for a vein."""
        scaled = (features[:, self.chosen] - self.means) / self.scales
        return np.exp(-squared_distances(scaled, self.supports)) @ self.weights[:-1] + self.weights[-1]

    def bins(self, soft: np.ndarray) -> np.ndarray:
        return np.abs(soft[:, None] - self.bin_centres).argmin(axis=1)

    def confidence(self, soft: np.ndarray, widths_paper_px: np.ndarray) -> np.ndarray:
        return self.confidences[(widths_paper_px > WIDE_PAPER_PX).astype(int), self.bins(soft)]

    def save(self, path: str | Path) -> None:
        _ARCHIVE.save(path, vars(self))

    @classmethod
    def load(cls, path: str | Path = SHIPPED) -> "Classifier":
        def build(arrays: dict[str, np.ndarray]) -> Classifier:
            made = cls(*(np.asarray_chkfinite(arrays[each.name]) for each in fields(cls)))
            if made.confidences.shape != (2, BINS) or made.bin_centres.shape != (BINS,):
                raise ValueError("bins")
            made.soft(np.zeros((1, FEATURE_COUNT)))  # raises where the shapes do not fit
            return made

        return _ARCHIVE.load(path, build)


def squared_distances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (one**2).sum(axis=1)[:, None] + (other**2).sum(axis=1) - 2 * one @ other.T


def solve(kernel: np.ndarray, targets: np.ndarray, gamma: float) -> np.ndarray:
    """The weights and the bias (Suykens and Vandewalle, 1999)."""
    sides = np.column_stack([targets, np.ones(len(targets))])
    fitted, constant = np.linalg.solve(kernel + np.eye(len(targets)) / gamma, sides).T
    bias = fitted.sum() / constant.sum()
    return np.append(fitted - bias * constant, bias)
