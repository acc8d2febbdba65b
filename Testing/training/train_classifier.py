"""Train the airway classifier that ships: python -m Testing.training.train_classifier"""

import argparse
import zlib
from pathlib import Path

import numpy as np

from airwayvessel.airways.classical.classifier import SHIPPED_PATH, AirwayClassifier
from airwayvessel.airways.classical.features import describe_points
from airwayvessel.imaging.read import read_ct, read_mask
from Testing.training.classifier_samples import labelled_points

SEED = 0
SOURCES = {
    "lidc0002": "LIDC-IDRI (Armato and others)",
    "lidc0293": "LIDC-IDRI (Armato and others)",
    "lidc0295": "LIDC-IDRI (Armato and others)",
    "r01001": "NSCLC-Radiogenomics (Bakr and others)",
}
"""The scans whose terms allow a shipped model. ricord1012 is not one."""
MOST_SAMPLES = 14_000


def samples_of(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng([SEED, zlib.crc32(name.encode())])
    scan = read_ct(data / "ct" / name)
    reference = read_mask(data / "reference" / f"{name}_airways.nrrd", scan)
    points_ras, is_airway = labelled_points(scan.volume, reference.with_voxels(reference.voxels > 0), rng)
    return describe_points(scan.volume, points_ras), is_airway


def train(samples: dict[str, tuple[np.ndarray, np.ndarray]]) -> AirwayClassifier:
    features, is_airway = (np.concatenate(part) for part in zip(*samples.values(), strict=True))
    chosen = np.random.default_rng(SEED).permutation(len(features))[:MOST_SAMPLES]
    scans = "; ".join(f"{name} of {SOURCES[name]}" for name in samples)
    provenance = (
        f"Trained on scans from The Cancer Imaging Archive, all under CC BY 3.0: {scans}. "
        "Their references are model-labelled, by the ATM'22 baseline U-Net (Zhang and others)."
    )
    return AirwayClassifier.trained(features[chosen], is_airway[chosen], provenance)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[3] / "shared" / "data")
    parser.add_argument("--leave-out", choices=SOURCES, help="a scan to keep for scoring; needs --out")
    parser.add_argument("--out", type=Path, help="the file to write (default: the shipped model)")
    arguments = parser.parse_args()
    if arguments.leave_out and not arguments.out:
        parser.error("--leave-out needs --out, so that it does not replace the shipped model")
    out = arguments.out or SHIPPED_PATH
    out.parent.mkdir(parents=True, exist_ok=True)
    names = [name for name in SOURCES if name != arguments.leave_out]
    train({name: samples_of(arguments.data, name) for name in names}).save(out)


if __name__ == "__main__":
    main()
