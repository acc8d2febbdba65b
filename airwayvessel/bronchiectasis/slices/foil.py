"""Rules learned by FOIL (Quinlan, 1990): clauses, each grown by the literal that gains most information."""

from dataclasses import dataclass

import numpy as np

from airwayvessel.bronchiectasis.slices.features import RELATIONS

_MOST_CLAUSES, _MOST_LITERALS = 6, 4
_THRESHOLDS = 12
_LEAST_PRECISION = 0.55
_LEAST_COVER = 0.03
"""Of all the positive examples. A narrower clause is fitted to noise."""
_NAMES, _WORDS = list(RELATIONS), list(RELATIONS.values())
_HEAD = "pair(Pair) :- partof(Pair, Bronchus), partof(Pair, Wall), partof(Pair, Vessel)"


@dataclass(frozen=True, eq=False)
class Rules:
    literals: np.ndarray
    """A row for each: its clause, its feature's column, 1 for above or -1 for below, and the threshold."""

    @classmethod
    def learned(cls, values: np.ndarray, is_pair: np.ndarray, weights: np.ndarray) -> "Rules":
        """A pair has one bronchus, one wall and one vessel, so each relation has one value to test."""
        quantiles = np.quantile(values, (np.arange(_THRESHOLDS) + 0.5) / _THRESHOLDS, axis=0).T
        tests = np.array(
            [
                (column, way, float(f"{each:.3g}"))
                for column, row in enumerate(quantiles)
                for each in row
                for way in (1, -1)
            ]
        )
        holds, positive, negative = _holds(tests, values), weights * is_pair, weights * ~is_pair
        least, literals = _LEAST_COVER * positive.sum(), []
        for clause in range(_MOST_CLAUSES):
            covered = np.ones(len(values), bool)
            body: list[list[float]] = []
            while len(body) < _MOST_LITERALS:
                right, wrong = (positive * covered) @ holds, (negative * covered) @ holds
                before = _log_precision(positive @ covered, negative @ covered)
                gains = right * (_log_precision(right, wrong) - before) * (right > least)
                if gains.max() <= 0.1 * least:
                    break
                body.append([clause, *tests[gains.argmax()]])
                covered &= holds[:, gains.argmax()]
            if not body or _log_precision(positive @ covered, negative @ covered) < np.log2(_LEAST_PRECISION):
                break
            literals += body
            positive = positive * ~covered
        return cls(np.reshape(literals, (-1, 4)))

    def cover(self, values: np.ndarray) -> np.ndarray:
        covered = np.zeros(len(values), bool)
        for clause in self._clauses():
            covered |= _holds(clause, values).all(axis=1)
        return covered

    def in_words(self) -> list[str]:
        return [", ".join([_HEAD, *(_literal(*each) for each in clause)]) + "." for clause in self._clauses()]

    def _clauses(self) -> list[np.ndarray]:
        return [self.literals[self.literals[:, 0] == each, 1:] for each in np.unique(self.literals[:, 0])]


def _holds(tests: np.ndarray, values: np.ndarray) -> np.ndarray:
    return (values[:, tests[:, 0].astype(int)] - tests[:, 2]) * tests[:, 1] > 0


def _log_precision(right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    return np.log2((right + 1) / (right + wrong + 2))


def _literal(column: float, way: float, threshold: float) -> str:
    name, negation = _NAMES[int(column)], "not " * bool(way > 0)
    if name == "hilum_mm":
        return f"{negation}near_hilum(Pair, {threshold:g} mm)"
    if name == "gap_mm":
        return f"{negation}adjacent_to(Wall, Vessel, {threshold:g} mm)"
    unit = name.rpartition("_")[2]
    return f"{_WORDS[int(column)]} {'>' if way > 0 else '<'} {threshold:g}" + f" {unit}" * unit.startswith(
        "mm"
    )
