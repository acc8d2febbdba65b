"""The two views of a candidate, and co-training them with active learning."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from airwayvessel.bronchiectasis.slices.features import ERS, NAMES, RELATIONS
from airwayvessel.bronchiectasis.slices.foil import Rules

_RELATIONAL, _ERS = ([NAMES.index(name) for name in view] for view in (RELATIONS, ERS))
_SURE_LOG_ODDS = 2.5
_GUESS_WEIGHT = 0.1
_MOST_GUESSED = 0.5
"""What the views tell each other weighs at most this share of what is known."""


@dataclass(frozen=True, eq=False)
class Views:
    rules: Rules
    bayes: np.ndarray
    """For the others and for the pairs: each feature's mean, and then its variance."""

    @classmethod
    def learned(cls, values: np.ndarray, is_pair: np.ndarray, weights: np.ndarray) -> "Views":
        """Both kinds weigh the same in all, so that neither view learns to say no to everything."""
        weights = (
            weights * (weights.sum() / 2 / np.bincount(is_pair, weights, 2).clip(1e-9))[is_pair.astype(int)]
        )
        features, moments = values[:, _ERS], []
        for own in (weights * ~is_pair + 1e-9, weights * is_pair + 1e-9):
            mean = np.average(features, 0, own)
            moments.append([mean, np.average((features - mean) ** 2, 0, own) + 0.01])
        return cls(Rules.learned(values[:, _RELATIONAL], is_pair, weights), np.array(moments))

    def by_rules(self, values: np.ndarray) -> np.ndarray:
        return self.rules.cover(values[:, _RELATIONAL])

    def by_bayes(self, values: np.ndarray) -> np.ndarray:
        """The log odds of a pair, by Naive Bayes."""
        others, pairs = (
            ((values[:, _ERS] - mean) ** 2 / spread + np.log(spread)).sum(axis=1)
            for mean, spread in self.bayes
        )
        return (others - pairs) / 2

    def disagree(self, values: np.ndarray) -> np.ndarray:
        return self.by_rules(values) != (self.by_bayes(values) > 0)

    def together(self, values: np.ndarray) -> np.ndarray:
        """Log odds. The rules count for as much as a fairly sure Bayes."""
        return self.by_bayes(values) + _SURE_LOG_ODDS * (self.by_rules(values) - 0.5)


def co_train(
    values: np.ndarray,
    is_pair: np.ndarray,
    weights: np.ndarray,
    ask: Callable[[np.ndarray], np.ndarray] | None = None,
    questions: int = 0,
) -> Iterator[Views]:
    """Gives the views after each round. A row with no weight is unlabelled.

    Rows on which both views agree surely are taken as labelled. Where they disagree, `ask` gives the truth
    for so many rows a round.
    """
    is_pair, weights = is_pair.copy(), weights.astype(float)
    views = Views.learned(values[weights > 0], is_pair[weights > 0], weights[weights > 0])
    while True:
        odds, disagree = views.by_bayes(values), views.disagree(values)
        if ask:
            contested = np.flatnonzero(disagree & (weights == 0))
            rows = contested[:: max(len(contested) // questions, 1)][:questions]
            is_pair[rows], weights[rows] = ask(rows), 1
        guessed = (weights == 0) & ~disagree & (np.abs(odds) > _SURE_LOG_ODDS)
        taught = weights + guessed * min(_GUESS_WEIGHT, _MOST_GUESSED * weights.sum() / max(guessed.sum(), 1))
        views = Views.learned(
            values[taught > 0], np.where(guessed, odds > 0, is_pair)[taught > 0], taught[taught > 0]
        )
        yield views
