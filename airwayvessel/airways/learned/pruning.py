"""Stopping each leak where it starts."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def best_subtrees(parent: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """Which rows to keep, joined to their roots, for the greatest total worth. Parents come first.

    A doubtful stretch stays if what lies beyond outweighs it, and goes with all beyond it if not.
    """
    totals = worth.copy()
    for row in range(len(parent) - 1, -1, -1):
        if parent[row] >= 0 and totals[row] > 0:
            totals[parent[row]] += totals[row]
    kept = parent < 0
    for row in range(len(parent)):
        if parent[row] >= 0:
            kept[row] = kept[parent[row]] and totals[row] >= 0
    return kept
