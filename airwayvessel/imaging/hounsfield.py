"""One range and one type for every scan's values."""

import numpy as np

AIR_HU = -1024
DENSEST_HU = 3071


def to_hounsfield(values: np.ndarray, out: np.ndarray) -> None:
    """Round and clamp into the int16 array `out`. Padding and NaN, outside the field, become air."""
    if values.dtype.kind == "f":
        values = np.rint(np.fmax(values, AIR_HU))
    elif values.dtype.itemsize == 1 or values.dtype.kind == "u":
        values = values.astype(np.int64)  # their own type cannot hold the limits
    np.clip(values, AIR_HU, DENSEST_HU, out=out, casting="unsafe")
