"""From a lung in blocks to its smooth surface on the scan's own grid."""

import numpy as np
from numba import njit

from airwayvessel.contract.labels import LEFT_LUNG, Label
from airwayvessel.imaging.volume import Volume, bounding_box

_PLEURA_HU = -450.0
_FULL_SAY_HU = 350.0  # This far from the pleura's value, the image has its whole say.
_SURELY_OUT, _SURELY_IN = 0.1, 0.86


def paint_lung(
    labels: np.ndarray, ct: Volume, lung: Volume, other_air: np.ndarray, boundary: np.ndarray, label: Label
) -> None:
    """Write one lung into `labels`, on its own side of the column that `boundary` gives for each row.

    The blurred blocks say roughly where the surface is, and the image moves it onto the pleura.
    Where the image shows no edge, as at the hilum, the blur alone keeps it smooth.
    """
    box = bounding_box(lung.voxels, 2)
    lung = lung.crop(box)
    share = lung.voxels.astype(np.float32)
    for axis in np.flatnonzero(lung.spacing_mm < 4.5):
        along = np.moveaxis(share, axis, 0)
        along[1:-1] = (along[:-2] + along[2:]) / 4 + along[1:-1] / 2
    share[other_air[box]] = 0

    first, step = lung.to_index(ct.to_ras([0, 0, 0])), ct.spacing_mm / lung.spacing_mm
    places = [start + by * np.arange(size) for start, by, size in zip(first, step, ct.shape, strict=True)]
    spans = np.array([np.searchsorted(p, [-1, size]) for p, size in zip(places, lung.shape, strict=True)])
    z, y, x = (np.clip(p, 0, size - 1.001) for p, size in zip(places, lung.shape, strict=True))
    cell_starts = np.clip(np.searchsorted(x, np.arange(lung.shape[2])), *spans[2])
    voxels = np.ascontiguousarray(ct.voxels, np.int16)
    _paint(labels, voxels, share, z, y, x, spans, cell_starts, boundary, label is LEFT_LUNG, label.value)


@njit(cache=True, nogil=True, fastmath=True)
def _paint(
    labels: np.ndarray,
    hu: np.ndarray,
    share: np.ndarray,
    at_z: np.ndarray,
    at_y: np.ndarray,
    at_x: np.ndarray,
    spans: np.ndarray,
    cell_starts: np.ndarray,
    boundary: np.ndarray,
    is_left: bool,
    value: int,
) -> None:
    line = np.empty(share.shape[2], np.float32)
    last_row, last_column = hu.shape[1] - 1, hu.shape[2] - 1
    for z in range(spans[0, 0], spans[0, 1]):
        k = int(at_z[z])
        up = np.float32(at_z[z] - k)
        for y in range(spans[1, 0], spans[1, 1]):
            j = int(at_y[y])
            back = np.float32(at_y[y] - j)
            for i in range(len(line)):
                low = share[k, j, i] + back * (share[k, j + 1, i] - share[k, j, i])
                high = share[k + 1, j, i] + back * (share[k + 1, j + 1, i] - share[k + 1, j, i])
                line[i] = low + up * (high - low)
            divide = int(np.ceil(boundary[z, y]))
            begin, end = (divide, last_column + 1) if is_left else (0, divide)
            out, row = labels[z, y], hu[z, y]
            before, after = hu[z, max(y - 1, 0)], hu[z, min(y + 1, last_row)]
            for i in range(len(line) - 1):
                if max(line[i], line[i + 1]) <= _SURELY_OUT:
                    continue
                for x in range(max(cell_starts[i], begin), min(cell_starts[i + 1], end)):
                    here = line[i] + (at_x[x] - i) * (line[i + 1] - line[i])
                    if _SURELY_OUT < here < _SURELY_IN:
                        mean = (
                            row[max(x - 1, 0)] + row[x] + row[min(x + 1, last_column)] + before[x] + after[x]
                        ) / 5
                        pull = min(max((_PLEURA_HU - mean) / _FULL_SAY_HU, -1.0), 1.0)
                        if here + pull * (_SURELY_IN - _SURELY_OUT) / 2 > (_SURELY_IN + _SURELY_OUT) / 2:
                            out[x] = value
                    elif here >= _SURELY_IN:
                        out[x] = value
