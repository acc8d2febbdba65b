"""Train the airway classifier that ships: python -m Testing.training.train_classifier"""

import argparse
import zlib

import numpy as np

from airwayvessel.airways.classical.classifier import SHIPPED_PATH, AirwayClassifier
from airwayvessel.airways.classical.features import describe_points
from airwayvessel.imaging.read import read_ct
from airwayvessel.imaging.volume import bounding_box
from airwayvessel.phantoms.chest import Scanner, scan
from Testing import shared_data
from Testing.benchmarks.models import without
from Testing.training.classifier_samples import labelled_points

SEED = 0
MARGIN_MM = 15.0
POORER_SCANNERS = (Scanner((1.8, 1.2, 1.2), noise_hu=15), Scanner((0.8, 0.8, 0.8), noise_hu=55))
"""Blurred or noisy, the references' airways look like the fainter ones that the references miss."""


def samples_of(name):
    """Features, and whether each row is airway, from a scan and from poorer copies of it."""
    rng = np.random.default_rng([SEED, zlib.crc32(name.encode())])
    reference = shared_data.reference(name)
    box = bounding_box(reference.voxels, MARGIN_MM / reference.spacing_mm)
    ct, reference = read_ct(shared_data.scan_folder(name)).volume.crop(box), reference.crop(box)
    features, labels = [], []
    for copy in (ct, *(scan(ct, scanner, rng) for scanner in POORER_SCANNERS)):
        points_ras, is_airway = labelled_points(copy, reference, rng)
        features.append(describe_points(copy, points_ras))
        labels.append(is_airway)
    return {"features": np.vstack(features), "is_airway": np.concatenate(labels)}


def train(samples):
    features, is_airway = (
        np.concatenate([each[key] for each in samples.values()]) for key in ("features", "is_airway")
    )
    order = np.random.default_rng(SEED).permutation(len(features))
    return AirwayClassifier.trained(features[order], is_airway[order], shared_data.provenance(samples))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", action="store_true", help="also write one without each scan, for scoring")
    arguments = parser.parse_args()
    samples = {name: samples_of(name) for name in shared_data.TRAINING_SCANS}
    for left_out in (None, *(samples if arguments.folds else ())):
        path = without(left_out, SHIPPED_PATH)
        path.parent.mkdir(parents=True, exist_ok=True)
        train({name: samples[name] for name in samples if name != left_out}).save(path)


if __name__ == "__main__":
    main()
