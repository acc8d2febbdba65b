"""The central retinal artery and vein equivalents."""

from collections.abc import Callable, Iterable

import numpy as np

KNUDTSON_COUNT = 6


def knudtson(widths: Iterable[float], is_artery: bool) -> float:
    factor = 0.88 if is_artery else 0.95
    return _combined(sorted(widths)[-KNUDTSON_COUNT:], lambda a, b: factor * np.hypot(a, b))


@np.errstate(invalid="ignore")  # at a scale far too small, it has no answer
def hubbard(widths_um: Iterable[float], is_artery: bool) -> float:
    if is_artery:
        return _combined(widths_um, lambda a, b: np.sqrt(0.87 * a * a + 1.01 * b * b - 0.22 * a * b - 10.76))
    return _combined(widths_um, lambda a, b: np.sqrt(0.72 * a * a + 0.91 * b * b + 450.05))


def _combined(widths: Iterable[float], trunk: Callable[[float, float], float]) -> float:
    """The narrowest joins the widest, round after round. An odd one in the middle waits for the next."""
    left = sorted(widths)
    while len(left) > 1:
        half = len(left) // 2
        left = sorted([trunk(left[n], left[-1 - n]) for n in range(half)] + left[half : len(left) - half])
    return float(left[0])
