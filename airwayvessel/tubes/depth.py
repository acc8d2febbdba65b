"""How deep each voxel lies in a tube whose edge is blurred."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath=True)
def fuzzy_depth(share: np.ndarray, voxel_mm: float) -> np.ndarray:
    """The least integral of `share` along any path to the outside, by chamfer sweeps over cubic voxels."""
    depth = np.zeros(share.shape, np.float32)
    rows, columns = share.shape[1], share.shape[2]
    flat_share, flat = share.ravel(), depth.ravel()
    offsets, lengths = np.empty(13, np.int64), np.empty(13, np.float32)
    for n in range(13):
        k, j, i = n // 9 - 1, n // 3 % 3 - 1, n % 3 - 1
        offsets[n], lengths[n] = (k * rows + j) * columns + i, np.sqrt(k * k + j * j + i * i) * voxel_mm / 2
    places = np.empty(share.size, np.int32)
    count = 0
    for k in range(1, share.shape[0] - 1):
        for j in range(1, rows - 1):
            for i in range(1, columns - 1):
                if share[k, j, i] > 0:
                    depth[k, j, i] = 1e3
                    places[count] = (k * rows + j) * columns + i
                    count += 1
    for sweep in range(3):
        sign = -1 if sweep == 1 else 1
        for step in range(count):
            here = places[step if sign > 0 else count - 1 - step]
            best, own = flat[here], flat_share[here]
            for n in range(13):
                other = here + sign * offsets[n]
                best = min(best, flat[other] + lengths[n] * (own + flat_share[other]))
            flat[here] = best
    return depth
