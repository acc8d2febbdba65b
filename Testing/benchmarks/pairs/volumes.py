"""Pairs on volumes: simulated ones, planted disease, and the unaltered scans."""

import numpy as np
from sklearn.metrics import cohen_kappa_score

from airwayvessel.contract.pairs import for_review
from airwayvessel.contract.parameters import BronchiectasisParameters
from airwayvessel.contract.verdict import region_rows, verdict
from airwayvessel.jobs.gallery import pair_picture, save_sheet
from airwayvessel.pipeline import analyse_airways, analyse_pairs, analyse_walls
from Testing import shared_data
from Testing.planting import SHAPES, plant
from Testing.simulated_tubes import KERNELS, Tube, artery_rods, scan_tubes
from Testing.training.pairs.paired_scan import PairedScan, paired_scan
from Testing.training.train_pair_detector import left_out

PARAMETERS = BronchiectasisParameters()
PAIRS_PER_KERNEL = 24
_RATIOS = (1.7, 2.5, 3.4)
_PLANTED_PER_LOBE = 5
_APART_MM = 22.0


def simulated_pairs():
    rng = np.random.default_rng(2027)
    for name, kernel in KERNELS.items():
        errors, right = [], []
        for n in range(PAIRS_PER_KERNEL):
            tube = Tube.random_pair(rng)
            ct, rod, centres = scan_tubes([tube], kernel, rng.uniform(10, 50), seed=n)
            airways = analyse_airways(ct, airways=rod)
            pairs = analyse_pairs(
                ct, airways, analyse_walls(ct, airways), artery_rods(ct, [tube], centres)
            ).pairs
            for pair in [each for each in pairs if each.branch_id][:1]:
                errors.append(abs(pair.inner_ratio * tube.artery_mm / tube.lumen_mm - 1))
                right.append(pair.severity == np.searchsorted([1, 2, 3], tube.lumen_mm / tube.artery_mm))
        yield {
            "kernel": name,
            "measured": f"{len(errors)} of {PAIRS_PER_KERNEL}",
            "ratio_error_percent": 100 * np.mean(errors),
            "worst_percent": 100 * np.max(errors),
            "graded_rightly_percent": 100 * np.mean(right),
        }


def unaltered_scans(pictures):
    for name in shared_data.SCANS:
        scan = paired_scan(name)
        pairs = _pairs(scan, name)
        counted, summary = [each for each in pairs if each.counts], verdict(pairs, PARAMETERS)
        if pictures:
            save_sheet(
                [pair_picture(scan.ct, pairs[n], _title(pairs[n])) for n in for_review(pairs)[:30]],
                pictures / f"pairs_{name}.png",
            )
        yield {
            "scan": name,
            "pairs": len(counted),
            "from_slices": sum(not each.branch_id for each in counted),
            "median_ratio": float(np.median([each.inner_ratio for each in counted])),
            "over_1_percent": 100 * summary["dilated_pair_count"] / len(counted),
            "over_1.5": sum(each.inner_ratio > 1.5 for each in counted),
            "verdict": " ".join([summary["bronchiectasis_verdict"], *summary["bronchiectasis_evidence"]]),
        }


def planted_disease(pictures):
    """From the CT alone. Two lobes of each scan get disease, and every fifth airway lies behind a plug."""
    grades = []
    for number, name in enumerate(shared_data.TRAINING_SCANS):
        ct, planted = _with_disease(paired_scan(name), np.random.default_rng(2027 + number))
        pairs = _pairs(PairedScan.of(ct, analyse_airways(ct)), name)
        matches = [
            max(
                (pair for pair in pairs if pair.counts and each.holds(pair.centre_ras)),
                key=lambda pair: pair.inner_ratio,
                default=None,
            )
            for each in planted
        ]
        own = [
            (np.searchsorted([1, 2, 3], each.ratio), pair.severity if pair else 0)
            for each, pair in zip(planted, matches, strict=True)
        ]
        grades += own
        if pictures:
            found = [(each, pair) for each, pair in zip(planted, matches, strict=True) if pair]
            save_sheet(
                [pair_picture(ct, pair, f"{each.ratio} {_title(pair)}") for each, pair in found],
                pictures / f"planted_{name}.png",
            )
        present = sorted(row["region"] for row in region_rows(pairs, PARAMETERS) if row["present"])
        plugged = [grade > 0 for each, (_, grade) in zip(planted, own, strict=True) if each.is_plugged]
        yield _scores(name, own) | {
            "plugged_found": f"{sum(plugged)} of {len(plugged)}",
            "planted_in": " ".join(sorted({each.lobe for each in planted})),
            "present_in": " ".join(present),
        }
    yield _scores("all", grades)


def _scores(name, grades):
    """The last kappa also counts each airway that was not found, as graded 0."""
    true, found = np.transpose(grades)

    def kappa(rows, weights):
        return cohen_kappa_score(true[rows], found[rows], labels=range(4), weights=weights)

    return {
        "scan": name,
        "found": f"{np.count_nonzero(found)} of {len(found)}",
        "linear_kappa": kappa(found > 0, "linear"),
        "quadratic_kappa": kappa(found > 0, "quadratic"),
        "quadratic_with_misses": kappa(found >= 0, "quadratic"),
    }


def _pairs(scan, name):
    return analyse_pairs(scan.ct, scan.analysis, scan.walls, scan.vessels, detector=left_out(name)).pairs


def _title(pair):
    return f"{pair.lobe}{'?' * pair.is_doubtful}{'' if pair.branch_id else '*'}"


def _with_disease(scan, rng):
    ct, branches = scan.ct.with_voxels(scan.ct.voxels.copy()), scan.analysis.tree.branches
    suitable = [
        pair
        for pair in scan.tree.pairs(scan.analysis.lungs, PARAMETERS)
        if 2 < pair.artery_diameter_mm < 4
        and pair.inner_ratio < 1.3
        and branches[pair.branch_id - 1].length_mm > 12
    ]
    lobes = [pair.lobe for pair in suitable]
    planted, places = [], []
    for lobe in rng.permutation(sorted(set(lobes), key=lambda each: (-lobes.count(each), each))[:3])[:2]:
        for pair in rng.permutation([each for each in suitable if each.lobe == lobe]):
            branch, n = branches[pair.branch_id - 1], len(planted)
            is_apart = all(np.linalg.norm(branch.midpoint_ras - each) > _APART_MM for each in places)
            if is_apart and sum(each.lobe == lobe for each in planted) < _PLANTED_PER_LOBE:
                is_plugged = sum(each.is_plugged for each in planted) < n / 5 and branch.length_mm > 17
                shape = list(SHAPES)[n % 3]
                planted.append(plant(ct, scan.tree, pair, rng.choice(_RATIOS), shape, is_plugged, rng))
                places.append(branch.midpoint_ras)
    return ct, planted
