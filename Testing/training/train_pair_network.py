"""Train the slices' network and its two folds: python -m Testing.training.train_pair_network WORK"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from airwayvessel.bronchiectasis.slices.network import PIXEL_MM, SHIPPED_PATH
from airwayvessel.imaging.volume import bounding_box
from Testing import shared_data
from Testing.simulated_slices import plain_slice, random_scanner
from Testing.training.pairs.labelled_slices import painter_for, pairs_by_slice
from Testing.training.pairs.network import NAMES, Example, PairNetwork, draw_batch, losses
from Testing.training.pairs.paired_scan import FOLDS, LABELS, fold_file, paired_scan
from Testing.training.unet import export, train

STEPS = 5000
_PLAIN_PER_SCAN = 50


def real_examples(scan):
    """Half of the slices also get simulated pairs, and what looks like them."""
    box = (slice(None), *bounding_box(scan.analysis.lungs.voxels, 10)[1:])
    ct, lungs, airways = (
        each.crop(box) for each in (scan.ct, scan.analysis.lungs, scan.analysis.tree.labels)
    )
    rng, known = np.random.default_rng(0), pairs_by_slice(ct, scan.tree)
    for k in range(0, len(known), max(round(1.2 / ct.spacing_mm[0]), 1)):
        if np.count_nonzero(lungs.voxels[k]) >= 3000:
            hu, pairs = ct.voxels[k].astype(np.float32), known[k]
            if rng.random() < 0.5:
                pairs = pairs + painter_for(ct, k, hu, lungs, airways, rng, scan.walls.blur).scatter(5, 9)
            yield Example(hu, ct.spacing_mm[1], pairs, lungs.voxels[k] > 0, airways.voxels[k] > 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the checkpoints")
    work = parser.parse_args().work
    work.mkdir(parents=True, exist_ok=True)
    real = {name: list(real_examples(paired_scan(name))) for name in shared_data.TRAINING_SCANS}
    rng, plain = np.random.default_rng(1), []
    for _ in range(_PLAIN_PER_SCAN * len(real)):
        hu, pairs = plain_slice(rng, random_scanner(rng))
        plain.append(Example(hu, PIXEL_MM, pairs, np.ones(hu.shape, bool), np.zeros(hu.shape, bool)))
    for fold in (*FOLDS, None):
        names = [name for name in real if name not in FOLDS.get(fold, ())]
        examples = [each for name in names for each in real[name]] + plain[: _PLAIN_PER_SCAN * len(names)]
        network = train(
            PairNetwork, partial(draw_batch, examples), losses, STEPS, work / f"{fold}.checkpoint"
        )
        export(network, fold_file(fold, SHIPPED_PATH), NAMES, shared_data.provenance(names, LABELS))


if __name__ == "__main__":
    main()
