"""Labels, discs and the AVR, on photographs that the model in use was not trained on."""

from functools import cache
from pathlib import Path

import numpy as np

from airwayvessel.contract.parameters import RetinaParameters
from airwayvessel.retina.analysis import analyse_retina
from airwayvessel.retina.classifier import Classifier
from airwayvessel.retina.fundus import examine
from airwayvessel.retina.learning import lesson_of, segments_right
from airwayvessel.retina.maps import NETWORK
from Testing import fundus_data
from Testing.benchmarks.retina.scoring import icc, pixel_scores

LEFT_OUT = ("rite-test", "hrf-left-out")
_FOLDS = Path(__file__).parents[1] / "folds"


def labels():
    for labeller in ("network", "svm", "paper"):
        for name in LEFT_OUT:
            yield {"labeller": labeller, "set": name, **_mean_scores(name, NETWORK, labeller)}


def unseen_camera():
    for trained, scored in (("hrf", "rite"), ("rite", "hrf")):
        network = _FOLDS / f"retina_{trained}" / NETWORK.name
        for name in (each for each in fundus_data.SETS if each.startswith(scored)):
            yield {"trained_on": f"{trained}-train", "set": name, **_mean_scores(name, network, "network")}


def paper_method():
    """On the experts' vessels, as the paper scores its classifier."""
    classifier = Classifier.load()
    for name in LEFT_OUT:
        right, confident = [], []
        for path in fundus_data.SETS[name]:
            given = _by_experts(path)
            lesson = lesson_of(given.fundus, given.labelling, "b")
            right += segments_right(classifier, lesson).tolist()
            groups = np.unique(lesson.segments, return_inverse=True)[1]
            soft, widths = (
                np.bincount(groups, each) / np.bincount(groups)
                for each in (classifier.soft(lesson.features), lesson.features[:, -2])
            )
            confident += (classifier.confidence(soft, widths) >= RetinaParameters().least_confidence).tolist()
        yield {
            "set": name,
            "zone_b_segments": len(right),
            "accuracy": 100 * np.mean(right),
            "confident_percent": 100 * np.mean(confident),
            "accuracy_of_confident": 100 * np.mean(np.array(right)[confident]),
        }


def discs():
    for name in ("rite-train", "rite-test"):
        errors = []
        for path in fundus_data.SETS[name]:
            found, (*centre, diameter) = _outcome(path, NETWORK)[1], fundus_data.disc(path)
            errors.append(np.hypot(found["disc_y_px"] - centre[0], found["disc_x_px"] - centre[1]) / diameter)
        yield {
            "set": name,
            "photographs": len(errors),
            "within_a_quarter": int((np.array(errors) <= 0.25).sum()),
            "median_error_diameters": float(np.nanmedian(errors)),
        }


def avr_agreement():
    """Both AVRs use the disc that is found, and widths from the photograph."""
    pairs = {
        name: [(_outcome(path, NETWORK)[1]["avr"], _by_experts(path).measures["avr"]) for path in paths]
        for name, paths in fundus_data.SETS.items()
        if name in LEFT_OUT
    }
    for name, rows in (pairs | {"both": [row for each in pairs.values() for row in each]}).items():
        known = np.isfinite(rows)
        paired = np.array(rows)[known.all(axis=1)]
        yield {
            "set": name,
            "photographs": len(rows),
            "with_avr": int(known[:, 0].sum()),
            "pairs": len(paired),
            "icc": icc(paired),
            "mean_difference": float(np.mean(paired[:, 0] - paired[:, 1])),
            "mean_absolute_difference": float(np.abs(paired[:, 0] - paired[:, 1]).mean()),
        }


def _mean_scores(name, network, labeller):
    scores = [_outcome(path, network, labeller)[0] for path in fundus_data.SETS[name]]
    means = {key: np.mean([each[key] for each in scores]) for key in scores[0]}
    return means | {"dice": f"{means['dice']:.4f}"}


@cache
def _outcome(path, network, labeller="network"):
    fundus = examine(fundus_data.photograph(path), network=network)
    analysis = analyse_retina(fundus, RetinaParameters(labeller))
    drawn = analysis.labelling.drawn(fundus)
    return pixel_scores(drawn, fundus_data.labels(path), fundus_data.field(path)), analysis.measures


def _by_experts(path):
    return analyse_retina(examine(fundus_data.photograph(path), fundus_data.labels(path)))
