"""The conventional features of the paper's Table 3, for a stack of cubic regions."""

import numpy as np
from numba import njit

from airwayvessel.airways.classical.patches import SPACING_MM

TEXTURE_NAMES = (
    *("mean", "deviation", "skewness", "kurtosis", "energy", "entropy"),
    *("gradient_mean", "gradient_deviation"),
    *("short_runs", "long_runs", "low_grey_runs", "high_grey_runs", "run_percentage"),
    *("angular_second_moment", "contrast", "correlation", "inverse_difference_moment", "pair_entropy"),
    *("j1", "j2", "j3"),
)
_LEVELS = 64
"""Grey levels from air to water, for the histogram and co-occurrences. Runs have half as many."""


def texture(regions_hu: np.ndarray) -> np.ndarray:
    """A row of TEXTURE_NAMES for each region of a stack (side, side, side, n)."""
    levels = np.clip((np.moveaxis(regions_hu, -1, 0) + 1024) * (_LEVELS / 1024), 0, _LEVELS - 1)
    counted = _count_levels(np.ascontiguousarray(levels, np.uint8))
    histogram, runs, pairs = np.split(counted, [2, 7], axis=1)
    return np.hstack(
        [_statistics(regions_hu), histogram, _gradient(regions_hu), runs, pairs, _moments(regions_hu)]
    )


def _statistics(regions_hu: np.ndarray) -> np.ndarray:
    values = regions_hu.reshape(-1, regions_hu.shape[-1])
    mean, deviation = values.mean(axis=0), values.std(axis=0)
    scores = (values - mean) / np.maximum(deviation, 1)
    squares = scores * scores
    return np.column_stack(
        [mean, deviation, (squares * scores).mean(axis=0), (squares * squares).mean(axis=0)]
    )


def _gradient(regions_hu: np.ndarray) -> np.ndarray:
    corner = regions_hu[:-1, :-1, :-1]
    ahead = regions_hu[1:, :-1, :-1], regions_hu[:-1, 1:, :-1], regions_hu[:-1, :-1, 1:]
    slope = np.sqrt(sum((other - corner) ** 2 for other in ahead)).reshape(-1, corner.shape[-1]) / SPACING_MM
    return np.column_stack([slope.mean(axis=0), slope.std(axis=0)])


def _moments(regions_hu: np.ndarray) -> np.ndarray:
    """The three rotation invariants of the second central moments of the tissue's mass."""
    side, count = len(regions_hu), regions_hu.shape[-1]
    places = np.indices((side,) * 3, np.float32).reshape(3, -1) / (side - 1) - 0.5
    mass = np.maximum(regions_hu.reshape(-1, count) + 1024, 1)
    mass /= mass.sum(axis=0)
    centre = (places @ mass).T
    second = ((places[:, None] * places).reshape(9, -1) @ mass).T.reshape(count, 3, 3)
    second -= centre[:, None] * centre[:, :, None]
    j1 = np.trace(second, axis1=1, axis2=2)
    return np.column_stack([j1, (j1**2 - (second**2).sum(axis=(1, 2))) / 2, np.linalg.det(second)])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _count_levels(regions: np.ndarray) -> np.ndarray:
    """The histogram's energy and entropy, five run-length and five co-occurrence features on three axes."""
    side = regions.shape[1]
    features = np.zeros((len(regions), 12))
    singles, pairs = np.zeros(_LEVELS, np.int32), np.zeros((_LEVELS, _LEVELS), np.int32)
    lengths, greys = np.zeros(side + 1, np.int32), np.zeros(_LEVELS // 2, np.int32)
    for n in range(len(regions)):
        voxels, row = regions[n].ravel(), features[n]
        for counts in (singles, pairs.reshape(-1), lengths, greys):
            counts.fill(0)
        for level in voxels:
            singles[level] += 1
        for along, across, third in ((1, side, side * side), (side, 1, side * side), (side * side, 1, side)):
            for line in range(side * side):
                at, run = line % side * across + line // side * third, 1
                for _ in range(side - 1):
                    here, ahead = voxels[at], voxels[at + along]
                    pairs[max(here, ahead), min(here, ahead)] += 1
                    ends = here >> 1 != ahead >> 1
                    lengths[run] += ends
                    greys[here >> 1] += ends
                    at, run = at + along, 1 if ends else run + 1
                lengths[run] += 1
                greys[voxels[at] >> 1] += 1
        for count in singles:
            if count:
                row[0] += (count / len(voxels)) ** 2
                row[1] -= count / len(voxels) * np.log2(count / len(voxels))
        runs = lengths.sum()
        for length in range(1, side + 1):
            row[2] += lengths[length] / (runs * length**2)
            row[3] += lengths[length] * length**2 / runs
        for grey in range(len(greys)):
            row[4] += greys[grey] / (runs * (grey + 1) ** 2)
            row[5] += greys[grey] * (grey + 1) ** 2 / runs
        row[6] = runs / (3 * len(voxels))
        mean = square = 0.0
        for i in range(_LEVELS):
            for j in range(i + 1 if singles[i] else 0):
                if pairs[i, j]:
                    share = pairs[i, j] / (3 * side * side * (side - 1))
                    # Off the diagonal, a count stands for two cells of the symmetric matrix.
                    cell = share if i == j else share / 2
                    row[7] += share * cell
                    row[8] += share * (i - j) ** 2
                    row[10] += share / (1 + (i - j) ** 2)
                    row[11] -= share * np.log2(cell)
                    mean += share * (i + j) / 2
                    square += share * (i * i + j * j) / 2
        row[9] = 1 - row[8] / (2 * max(square - mean * mean, 1e-6))
    return features
