"""The lobes of a mask from another tool, which may number them otherwise."""

from collections.abc import Callable

import numpy as np

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.labels import LOBE_LABELS
from airwayvessel.imaging.masks import sample_points
from airwayvessel.imaging.volume import Volume

_RUL, _RML, _RLL, _LUL, _LLL = _VALUES = [each.value for each in LOBE_LABELS]
_UP_AND_FORWARD = np.array([0, 1, 1])


def in_anatomical_order(mask: Volume, warn: Callable[[str], None]) -> Volume:
    """The same voxels. With all five lobes, each is labelled by where it lies."""
    points = sample_points(mask)
    given = mask.at(points)
    middles = {value: points[given == value].mean(axis=0) for value in np.unique(given).tolist()}
    if len(middles) < len(_VALUES):
        is_right = [value < _LUL for value in sorted(middles, key=lambda value: -middles[value][0])]
        pairs = [each for each in ((_RUL, _RLL), (_RML, _RLL), (_LUL, _LLL)) if set(each) <= set(middles)]
        if is_right != sorted(is_right, reverse=True) or any(
            (middles[upper] - middles[lower]) @ _UP_AND_FORWARD < 0 for upper, lower in pairs
        ):
            numbers = ", ".join(f"{each.value} {each.name}" for each in LOBE_LABELS)
            raise InputError(f"The given lobes do not lie where their labels say. Label them {numbers}.")
        return mask
    from_right = sorted(middles, key=lambda value: -middles[value][0])
    right, left = (
        sorted(side, key=lambda value: -middles[value] @ _UP_AND_FORWARD)
        for side in (from_right[:3], from_right[3:])
    )
    found = [*sorted(right[:2], key=lambda value: -middles[value][2]), right[2], *left]
    if found == _VALUES:
        return mask
    warn("The given lobes are numbered otherwise than ours. They were labelled by where they lie.")
    return mask.with_voxels(np.argsort([0, *found]).astype(np.uint8)[mask.voxels])
