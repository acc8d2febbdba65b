"""Train the airway network: python -m Testing.training.train_network WORK

It learns first from simulated chests, then from real scans mixed with those. WORK keeps the first stage,
which has seen no real scan, so that every later run starts from it.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from airwayvessel.airways.learned.network import SHIPPED_PATH, AirwayNetwork
from Testing import shared_data
from Testing.benchmarks.models import without
from Testing.training.network.export import export
from Testing.training.network.fit import fit
from Testing.training.network.model import UNet
from Testing.training.network.real import RealChest
from Testing.training.network.simulated import SimulatedChest

SEED = 0
SIMULATED_STEPS, MIXED_STEPS = 7000, 3500
REAL_SHARE = 0.6
SIMULATION = (
    "CT simulated from model-labelled airway trees of ATM'22 cases 224, 305 and 384 (Zhang and others)"
)


def drawing_from(sources):
    return lambda rng: sources[rng.integers(len(sources))].patch(rng)


def first_stage(work, chests):
    """The weights after simulation alone, and that network as the product runs it."""
    weights, model = work / "simulated.pt", work / "simulated.onnx"
    if not model.exists():
        torch.manual_seed(SEED)
        network = UNet()
        fit(network, drawing_from(chests), SIMULATED_STEPS, 4e-3, np.random.default_rng(SEED), weights)
        export(network, model, f"Trained on {SIMULATION}.", drawing_from(chests))
    return weights, AirwayNetwork(model)


def second_stage(weights, chests, scans, path):
    rng = np.random.default_rng(SEED)
    network = UNet()
    network.load_state_dict(torch.load(weights))
    real, simulated = drawing_from(list(scans.values())), drawing_from(chests)

    def draw(rng):
        return (real if rng.random() < REAL_SHARE else simulated)(rng)

    fit(network, draw, MIXED_STEPS, 2e-3, rng, weights.with_name(f"{path.parent.name}.pt"))
    path.parent.mkdir(parents=True, exist_ok=True)
    export(network, path, f"{shared_data.provenance(scans)} Also trained on {SIMULATION}.", draw)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--leave-out",
        nargs="+",
        choices=shared_data.TRAINING_SCANS,
        help="instead of the shipped model, write one without each of these, for the benchmarks",
    )
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    rng = np.random.default_rng(SEED)
    chests = [SimulatedChest(name, rng) for name in (*shared_data.TRAINING_TREES * 2, None, None)]
    weights, teacher = first_stage(arguments.work, chests)
    scans = {name: RealChest(name, teacher) for name in shared_data.TRAINING_SCANS}
    for left_out in arguments.leave_out or [None]:
        path = without(left_out, SHIPPED_PATH)
        second_stage(weights, chests, {name: scans[name] for name in scans if name != left_out}, path)


if __name__ == "__main__":
    main()
