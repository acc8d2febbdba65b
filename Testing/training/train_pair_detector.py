"""Train the slices' classifiers, after their networks: python -m Testing.training.train_pair_detector"""

from dataclasses import replace
from itertools import product

import numpy as np

from airwayvessel.bronchiectasis.slices import decision_tree, network
from airwayvessel.bronchiectasis.slices.detector import METHODS, SHIPPED_PATH, Classifiers, PairDetector
from airwayvessel.bronchiectasis.slices.features import NAMES
from Testing import shared_data
from Testing.training.pairs.paired_scan import FOLDS, LABELS, fold_file, fold_of, paired_scan
from Testing.training.pairs.samples import SparseCase

THRESHOLDS_HU = range(-900, -519, 40)
GAPS_MM = (0.0, 0.7, 1.4)
_DISPUTED_CHANCE, _DISPUTED_WEIGHT = 0.28, 0.03
"""The network also finds true pairs that the tree lacks, so its likely ones say little against it."""


def untrained(fold, tuning=(-760, 0.0)):
    return PairDetector({}, np.empty(0), np.array(tuning), "", fold_file(fold, network.SHIPPED_PATH))


def cases_of(name):
    scan = paired_scan(name)
    painted = [SparseCase.of(scan, first, lambda painter: painter.scatter(4, 8)) for first in (2, 6)]
    return (
        [SparseCase.of(scan, first) for first in (1, 3, 5, 7)]
        + painted
        + [SparseCase.simulated(sum(name.encode()))]
    )


def samples_of(cases, method, detector):
    found = [each for case in cases if (each := case.samples(case.search(method, detector)))]
    values, is_pair, is_known = (np.concatenate([each[n] for each in found]) for n in range(3))
    is_disputed = ~is_pair & (values[:, NAMES.index("bronchus_chance")] > _DISPUTED_CHANCE)
    return values, is_pair, is_known * np.where(is_disputed, _DISPUTED_WEIGHT, 1.0)


def tuned(cases):
    """As in the paper: the mean of the values with which the first rules get the best F1 on each case."""
    values, is_pair, weights = samples_of(cases, "paper", untrained(None))
    views, best = Classifiers.trained(values, is_pair, weights).views, []
    for case in cases:
        scores = {}
        for tuning in product(THRESHOLDS_HU, GAPS_MM):
            if found := case.samples(case.search("paper", untrained(None, tuning))):
                chosen = views.by_rules(found[0]) & found[2]
                scores[tuning] = 2 * np.sum(chosen & found[1]) / (chosen.sum() + len(case.pairs))
        best += [tuning for tuning, score in scores.items() if score == max(scores.values())]
    return np.mean(best, axis=0)


def signet_tree():
    """On simulated pairs, whose true ratio is known."""
    ratios, grades = [], []
    for seed in range(100, 112):
        case = SparseCase.simulated(seed)
        *_, candidates = case.samples(case.search("network", untrained(None)))
        known = case.matches(candidates.sections.planes.centres_ras)
        ratios += list(
            np.column_stack([candidates.features[name] for name in ("diameter_ratio", "area_ratio")])[
                known >= 0
            ]
        )
        grades += [np.searchsorted([1, 2, 3], case.pairs[n].ratio) for n in known[known >= 0]]
    return decision_tree.grow(np.array(ratios), np.array(grades), np.ones(len(grades)), 25)


def main():
    cases = {name: cases_of(name) for name in shared_data.TRAINING_SCANS}
    tuning, signet = tuned([own[4].some_slices(12, 16) for own in cases.values()]), signet_tree()
    # Each scan's candidates come from the network that has not seen it, as a new scan's will.
    samples = {
        method: {
            name: samples_of(own, method, untrained(fold_of(name), tuning)) for name, own in cases.items()
        }
        for method in METHODS
    }
    for fold in (*FOLDS, None):
        names = [name for name in cases if name not in FOLDS.get(fold, ())]
        classifiers = {
            method: Classifiers.trained(
                *map(np.concatenate, zip(*(own[name] for name in names), strict=True))
            )
            for method, own in samples.items()
        }
        detector = PairDetector(classifiers, signet, tuning, shared_data.provenance(names, LABELS))
        detector.save(fold_file(fold, SHIPPED_PATH))


def left_out(name):
    """The detector that was not trained on a scan."""
    fold = fold_of(name)
    return replace(
        PairDetector.load(fold_file(fold, SHIPPED_PATH)), network_path=fold_file(fold, network.SHIPPED_PATH)
    )


if __name__ == "__main__":
    main()
