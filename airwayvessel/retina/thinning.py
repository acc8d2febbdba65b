"""A flat mask's centrelines, as ordered paths of pixels."""

import numpy as np

_AROUND = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])


def _removable() -> tuple[np.ndarray, np.ndarray]:
    """For each pattern of neighbours, in the two passes of Guo and Hall (1989)."""
    bits = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)
    side, corner, following = bits[::2], bits[1::2], np.roll(bits[::2], -1, axis=0)
    pairs = np.minimum((side | corner).sum(axis=0), (corner | following).sum(axis=0))
    simple = ((~side & (corner | following)).sum(axis=0) == 1) & (pairs >= 2) & (pairs <= 3)
    return (
        simple & ~((bits[1] | bits[2] | ~bits[7]) & bits[0]),
        simple & ~((bits[5] | bits[6] | ~bits[3]) & bits[4]),
    )


def thin(mask: np.ndarray) -> np.ndarray:
    padded = np.pad(mask, 1)
    flat, steps = padded.reshape(-1), _AROUND @ (padded.shape[1], 1)
    left, before, passes = np.flatnonzero(flat), -1, _removable()
    while len(left) != before:
        before = len(left)
        for removable in passes:
            gone = removable[np.packbits(flat[left[:, None] + steps], axis=1, bitorder="little")[:, 0]]
            flat[left[gone]] = False
            left = left[~gone]
    return flat.reshape(padded.shape)[1:-1, 1:-1]


def trace(skeleton: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """Each path between two forks or tips, with its number of tips. Paths that meet share their end pixel."""
    padded = np.pad(skeleton, 1)
    flat, width = padded.reshape(-1), padded.shape[1]
    pixels = np.flatnonzero(flat)
    around = pixels[:, None] + _AROUND @ (width, 1)
    linked = flat[around]
    # A corner that a side also leads to would make a triangle of every step.
    linked[:, 1::2] &= ~(linked[:, ::2] | np.roll(linked[:, ::2], -1, axis=1))
    rows = zip(pixels.tolist(), (around * linked).tolist(), strict=True)
    neighbours = {pixel: [each for each in row if each] for pixel, row in rows}
    paths, walked = [], set()
    for start, firsts in neighbours.items():
        for first in firsts if len(firsts) != 2 else ():
            if (start, first) not in walked:
                path = [start, first]
                while len(onward := neighbours[path[-1]]) == 2:
                    path.append(onward[onward[0] == path[-2]])
                walked.add((path[-1], path[-2]))
                tips = (len(firsts) == 1) + (len(onward) == 1)
                paths.append((np.column_stack(np.divmod(path, width)) - 1, tips))
    return paths
