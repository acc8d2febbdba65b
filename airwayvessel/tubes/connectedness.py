"""Fuzzy connectedness (Udupa and Samarasekera): a path is as strong as its weakest link."""

from collections.abc import Mapping
from math import prod

import numpy as np
from numba import njit


def fuzzy_connectedness(seeds: np.ndarray, links: Mapping[int, np.ndarray]) -> np.ndarray:
    """The strength of the strongest path to each voxel from any seed.

    `seeds` holds the strength that each voxel starts with. `links` holds, for each axis along which
    paths may run, the affinity of every voxel with the next one: an array that is one shorter there.
    """
    strength = np.array(seeds, order="C")
    sweeps = []
    for axis, affinity in links.items():
        before, size, after = prod(seeds.shape[:axis]), seeds.shape[axis], prod(seeds.shape[axis + 1 :])
        gates = np.ascontiguousarray(affinity, strength.dtype).reshape(before, size - 1, after)
        sweeps.append((strength.reshape(before, size, after), gates))
    while sum(_sweep(lines, gates) for lines, gates in sweeps):
        pass
    return strength


def neighbours(voxels: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Views of the two ends of every link along an axis."""
    before = (slice(None),) * axis
    return voxels[(*before, slice(None, -1))], voxels[(*before, slice(1, None))]


@njit(cache=True, nogil=True, fastmath=True)
def _sweep(lines: np.ndarray, gates: np.ndarray) -> bool:
    """Carry strength up and down the middle axis, and say whether any voxel gained."""
    gained = False
    last = lines.shape[1] - 1
    for line in range(len(lines)):
        for step in range(2 * last):
            link = step if step < last else 2 * last - 1 - step
            source, target = (link, link + 1) if step < last else (link + 1, link)
            for n in range(lines.shape[2]):
                offered, held = min(lines[line, source, n], gates[line, link, n]), lines[line, target, n]
                gained |= offered > held
                lines[line, target, n] = max(offered, held)
    return gained
