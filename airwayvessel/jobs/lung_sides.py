"""Right and left in a lung mask from another tool, which may number them otherwise or not at all."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.labels import LEFT_LUNG, RIGHT_LUNG
from airwayvessel.imaging.masks import sample_points
from airwayvessel.imaging.volume import Volume
from airwayvessel.lungs import find_lungs

_COARSE_MM = 3.0
_MIN_AGREEMENT = 0.9
_SWAPPED = np.array([0, LEFT_LUNG.value, RIGHT_LUNG.value], np.uint8)


def with_true_sides(mask: Volume, ct: Volume, warn: Callable[[str], None]) -> Volume:
    """The same voxels, each labelled with the side that it is on."""
    points = sample_points(mask)
    given = mask.at(points)
    right, left = (points[given == label.value, 0] for label in (RIGHT_LUNG, LEFT_LUNG))
    if len(right) and len(left):
        if right.mean() > left.mean():
            return mask
        warn("The given lung mask has right and left the other way round. They were swapped.")
        return mask.with_voxels(_SWAPPED[mask.voxels])
    sides = _nearest_side(ct)
    if np.mean(sides.at(points) == given) >= _MIN_AGREEMENT:
        return mask
    warn("The given lung mask does not tell right from left, so the sides were found on the CT.")
    return mask.with_voxels(sides.voxels * (mask.voxels != 0))


def _nearest_side(ct: Volume) -> Volume:
    try:
        found = find_lungs(ct).voxels
    except InputError as error:
        raise InputError(
            "The lung mask has one label, and the CT shows no chest to tell its sides by. "
            "Label the right lung 1 and the left lung 2."
        ) from error
    step = np.ceil(_COARSE_MM / ct.spacing_mm).astype(int)
    coarse = found[:: step[0], :: step[1], :: step[2]]
    nearest = ndimage.distance_transform_edt(coarse == 0, step * ct.spacing_mm, False, return_indices=True)
    spread = coarse[tuple(nearest)][
        np.ix_(*(np.arange(n) // by for n, by in zip(ct.shape, step, strict=True)))
    ]
    return ct.with_voxels(np.where(found, found, spread))
