"""A small network's maps of where slices have the bronchus of a pair, and its artery."""

from pathlib import Path

import numpy as np
from scipy import ndimage, special

from airwayvessel.bronchiectasis.slices.proposals import Proposals
from airwayvessel.imaging.networks import MODELS, open_network
from airwayvessel.imaging.resample import cubic_weights
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.batches import in_batches

PIXEL_MM = 0.7
SHIPPED_PATH = MODELS / "pair_network.onnx"
_TILE = 8
_LEAST_CHANCE = 0.1


def propose(stack: Volume, path: Path = SHIPPED_PATH, pixel_mm: float = PIXEL_MM) -> Proposals:
    """On the slices along a volume's first axis. Larger pixels are faster, and miss the small pairs."""
    network, steps = open_network(path), pixel_mm / stack.spacing_mm[1:]
    sizes = np.ceil(stack.shape[1:] / steps / _TILE).astype(int) * _TILE
    (rows, down), (columns, across) = (
        cubic_weights(np.arange(size) * step, length)
        for size, step, length in zip(sizes, steps, stack.shape[1:], strict=True)
    )

    def chances(slices: np.ndarray) -> np.ndarray:
        hu = down @ stack.voxels[slices[0], rows, columns].astype(np.float32) @ across.T
        return special.expit(network.run(None, {"hu": hu[None, None]})[0][0])

    maps = np.stack(in_batches(chances, np.arange(stack.shape[0]), 1), axis=1)
    bronchi, arteries = (stack.regridded(each, (0, *steps / 2), (1, *2 * steps)) for each in maps)
    peaks = np.argwhere((maps[0] > _LEAST_CHANCE) & (maps[0] == ndimage.maximum_filter(maps[0], (1, 3, 3))))
    around = np.array([(0, y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)])
    weights = np.pad(maps[0], 1)[tuple(np.moveaxis(peaks[:, None] + around + 1, 2, 0))] ** 2
    middles = peaks + weights @ around / weights.sum(axis=1, keepdims=True)
    return Proposals(bronchi.to_ras(middles), maps[0][tuple(peaks.T)], arteries)
