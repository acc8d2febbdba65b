"""Train the airway classifier that ships: python -m Testing.training.train_classifier"""

import argparse
import tempfile
import zlib
from pathlib import Path

import numpy as np

from airwayvessel.airways.classical.classifier import SHIPPED_PATH, AirwayClassifier
from airwayvessel.airways.classical.features import describe_points
from airwayvessel.imaging.read import read_ct
from airwayvessel.imaging.volume import bounding_box
from airwayvessel.phantoms.chest import Scanner, scan
from Testing import shared_data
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


def train(names, folder):
    paths = {name: folder / f"{name}.npz" for name in names}
    for name, path in paths.items():
        if not path.exists():
            np.savez(path, **samples_of(name))
    features, is_airway = (
        np.concatenate([np.load(path)[key] for path in paths.values()]) for key in ("features", "is_airway")
    )
    order = np.random.default_rng(SEED).permutation(len(features))
    provenance = (
        f"Trained on {', '.join(names)}: scans from LIDC-IDRI (Armato and others) and NSCLC-Radiogenomics "
        "(Bakr and others), in The Cancer Imaging Archive under CC BY 3.0. Their references are "
        "model-labelled, by the ATM'22 baseline U-Net (Zhang and others)."
    )
    return AirwayClassifier.trained(features[order], is_airway[order], provenance)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leave-out", choices=shared_data.TRAINING_SCANS, help="a scan to keep for scoring")
    parser.add_argument("--out", type=Path, help="the file to write (default: the shipped model)")
    parser.add_argument(
        "--samples", type=Path, help="keep the samples in this folder; empty it when the code changes"
    )
    arguments = parser.parse_args()
    if arguments.leave_out and not arguments.out:
        parser.error("--leave-out needs --out, so that it does not replace the shipped model")
    out = arguments.out or SHIPPED_PATH
    names = [name for name in shared_data.TRAINING_SCANS if name != arguments.leave_out]
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.samples or Path(temporary)
        for needed in (folder, out.parent):
            needed.mkdir(parents=True, exist_ok=True)
        train(names, folder).save(out)


if __name__ == "__main__":
    main()
