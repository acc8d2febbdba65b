"""A support vector machine with a Gaussian kernel, as plain arrays."""

from dataclasses import dataclass

import numpy as np

_ROWS = 512
"""Rows of a kernel matrix that are worked on at once."""
_PART = 6000


@dataclass(frozen=True, eq=False)
class Svm:
    """The training samples and the solution. Samples come scaled so that the kernel is exp(-distance²)."""

    samples: np.ndarray
    costs: np.ndarray
    """What a mistake on each sample costs, signed as its class."""
    coefficients: np.ndarray
    """Zero for a sample that is no support vector."""
    intercept: float

    @classmethod
    def fit(cls, samples: np.ndarray, costs: np.ndarray) -> "Svm":
        from sklearn.svm import SVC  # Slow to import, and prediction does without it.

        samples = samples.astype(np.float16)
        solved = SVC(kernel="precomputed", tol=0.01)
        solved.fit(kernel(samples, samples, np.float64), costs > 0, sample_weight=np.abs(costs))
        coefficients = np.zeros(len(samples), np.float32)
        coefficients[solved.support_] = solved.dual_coef_[0]
        return cls(samples, costs.astype(np.float32), coefficients, float(solved.intercept_[0]))

    @classmethod
    def fit_in_parts(cls, samples: np.ndarray, costs: np.ndarray) -> "Svm":
        """For more samples than a kernel matrix can hold. Each part adds those within the margin."""
        svm = cls.fit(samples[:_PART], costs[:_PART])._support()
        for start in range(_PART, len(costs), _PART):
            part, part_costs = samples[start : start + _PART], costs[start : start + _PART]
            unsure = np.sign(part_costs) * svm.decision(part) < 1
            svm = svm.extended(part[unsure], part_costs[unsure])._support()
        return svm

    def extended(self, samples: np.ndarray, costs: np.ndarray) -> "Svm":
        """Fitted anew, to its own samples and to these."""
        return self.fit(np.vstack([self.samples, samples]), np.concatenate([self.costs, costs]))

    def _support(self) -> "Svm":
        kept = self.coefficients != 0
        return Svm(self.samples[kept], self.costs[kept], self.coefficients[kept], self.intercept)

    def decision(self, samples: np.ndarray) -> np.ndarray:
        vectors = self.samples.astype(np.float32)
        blocks = np.split(samples, range(_ROWS, len(samples), _ROWS))
        sums = [kernel(block, vectors) @ self.coefficients for block in blocks]
        return np.concatenate(sums) + self.intercept


def kernel(rows: np.ndarray, columns: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    rows, columns = rows.astype(np.float32, copy=False), columns.astype(np.float32, copy=False)
    values: np.ndarray = np.empty((len(rows), len(columns)), dtype)
    column_squares = np.einsum("ij,ij->i", columns, columns)
    for start in range(0, len(rows), _ROWS):
        block = rows[start : start + _ROWS]
        exponents = 2 * block @ columns.T
        exponents -= column_squares
        exponents -= np.einsum("ij,ij->i", block, block)[:, None]
        values[start : start + _ROWS] = np.exp(exponents, out=exponents)
    return values
