"""Pairs on one slice in ten."""

from itertools import islice

import numpy as np

from airwayvessel.bronchiectasis.findings import SlicePairs
from airwayvessel.bronchiectasis.slices.detector import METHODS, PairDetector
from airwayvessel.bronchiectasis.slices.views import Views, co_train
from airwayvessel.contract.parameters import BronchiectasisParameters
from airwayvessel.contract.verdict import verdict
from airwayvessel.jobs.gallery import pair_picture, save_sheet
from Testing import shared_data
from Testing.training.pairs.paired_scan import paired_scan
from Testing.training.pairs.samples import SparseCase
from Testing.training.train_pair_detector import left_out

_ROUNDS, _QUESTIONS, _FIRST_LABELS, _REPEATS = 8, 20, 40, 20


def simulated_slices():
    cases = [SparseCase.simulated(seed) for seed in range(2027, 2035)]
    for method in METHODS:
        found, right, graded = [], [], []
        for case in cases:
            pairs = _pairs(case, method, PairDetector.shipped())
            centres = [each.centre_ras for each in pairs]
            found += list(case.found(centres))
            right += list((known := case.matches(centres)) >= 0)
            graded += [
                each.severity == np.searchsorted([1, 2, 3], case.pairs[n].ratio)
                for each, n in zip(pairs, known, strict=True)
                if n >= 0
            ]
        shares = {"completeness": found, "correctness": right, "graded_rightly": graded}
        yield {"method": method, "pairs": len(found)} | {
            f"{name}_percent": 100 * np.mean(each) for name, each in shares.items()
        }


def real_slices(pictures):
    """Three sets of slices from each scan. A detection on no bronchus of the tree goes onto a sheet."""

    def honeycomb(painter):
        for _ in range(3):
            painter.honeycomb()
        return []

    for name in shared_data.SCANS:
        for method, paint in (("network", None), ("network", honeycomb), ("paper", None)):
            found, kinds, others, verdicts = [], [], [], []
            for first in (0, 2, 4):
                case = SparseCase.of(paired_scan(name), first, paint)
                pairs = _pairs(case, method, left_out(name))
                centres = np.reshape([each.centre_ras for each in pairs], (-1, 3))
                found += list(
                    case.found(centres)[[each.lumen_mm >= 2.3 and each.degrees <= 30 for each in case.pairs]]
                )
                own = np.where(case.matches(centres) >= 0, 0, np.where(case.airway.at(centres) > 0, 1, 2))
                kinds += list(own)
                others += [
                    pair_picture(case.ct, each, "tree" * int(kind == 1))
                    for each, kind in zip(pairs, own, strict=True)
                    if kind and not first
                ]
                verdicts.append(verdict(pairs, BronchiectasisParameters())["bronchiectasis_present"])
            if pictures and method == "network":
                save_sheet(others, pictures / f"slices_{name}{'_honeycomb' * bool(paint)}.png")
            yield {
                "scan": name,
                "method": method + ", honeycomb" * bool(paint),
                "found": f"{sum(found)} of {len(found)}",
                "found_percent": 100 * np.mean(found),
                **dict(
                    zip(
                        ("tree_pairs", "other_tree_bronchi", "elsewhere"),
                        np.bincount(kinds, minlength=3).tolist(),
                        strict=True,
                    )
                ),
                "present": f"{sum(map(bool, verdicts))} of 3",
            }


def learning_curve():
    """On the paper's candidates. Mean balanced accuracy on a half that is never asked about."""
    stored = PairDetector.shipped().classifiers["paper"]
    scores = np.zeros((_REPEATS, _ROUNDS, 3))
    for seed in range(_REPEATS):
        rng = np.random.default_rng(seed)
        pool, test = np.array_split(rng.permutation(len(stored.is_pair)), 2)
        values, truth = stored.samples[pool], stored.is_pair[pool]
        first = np.concatenate(
            [np.flatnonzero(truth == kind)[: _FIRST_LABELS // 2] for kind in (False, True)]
        )
        labelled = np.isin(np.arange(len(pool)), first)
        rounds = co_train(values, truth & labelled, labelled, truth.__getitem__, _QUESTIONS)
        for n, together in enumerate(islice(rounds, _ROUNDS)):
            labelled[rng.choice(np.flatnonzero(~labelled), _QUESTIONS, replace=False)] = True
            alone, unseen = (
                Views.learned(values[labelled], truth[labelled], np.ones(labelled.sum())),
                stored.samples[test],
            )
            answers = together.together(unseen) > 0, alone.by_rules(unseen), alone.by_bayes(unseen) > 0
            scores[seed, n] = [
                50 * (each[stored.is_pair[test]].mean() + 1 - each[~stored.is_pair[test]].mean())
                for each in answers
            ]
    for n, row in enumerate(scores.mean(axis=0), 1):
        yield {"questions": n * _QUESTIONS} | dict(
            zip(("co_trained_percent", "rules_alone_percent", "bayes_alone_percent"), row, strict=True)
        )


def _pairs(case, method, detector):
    search = case.search(method, detector)
    return [
        each for each in SlicePairs(search, search.on_sparse_slices(1.0), {}).alone(None).pairs if each.counts
    ]
