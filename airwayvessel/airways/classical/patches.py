"""Small cubes of CT around points, on one grid whatever the scanner's."""

from collections.abc import Iterator

import numpy as np

from airwayvessel.imaging.resample import cubic_weights, interpolate
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.hessian import gaussian_matrix

SPACING_MM = 0.7
"""The paper's voxel."""
SIDE = 17
CORE_SIDE = 11
"""The paper's largest region. The rest of a patch is a margin for the filters."""
CORE = (slice((SIDE - CORE_SIDE) // 2, (SIDE + CORE_SIDE) // 2),) * 3
CORE_OFFSETS_MM = (np.moveaxis(np.indices((CORE_SIDE,) * 3), 0, -1) - CORE_SIDE // 2) * SPACING_MM

_SMOOTHING_MM = 0.4
"""Takes the worst noise out of sharp kernels and leaves thin walls."""
_BRIGHTEST_HU = 100
"""Contrast medium and calcium then look like any soft tissue."""
_PHASES = 8
_BATCH = 32
"""Patches filtered together: enough to fill the vector registers, few enough to stay in the cache."""


def patches_around(ct: Volume, points_ras: np.ndarray) -> Iterator[np.ndarray]:
    """Stacks of patches in HU, (SIDE, SIDE, SIDE, n), in the order of the points."""
    steps = SPACING_MM / ct.spacing_mm
    reaches = np.ceil(SIDE // 2 * steps + 2 * np.maximum(steps, 1)).astype(int)
    tables = [_weights_by_phase(step, reach) for step, reach in zip(steps, reaches, strict=True)]
    centres, phases = np.divmod(np.rint(ct.to_index(points_ras) * _PHASES).astype(int), _PHASES)
    for start in range(0, len(centres), _BATCH):
        batch = slice(start, start + _BATCH)
        boxes = np.array([_box(ct.voxels, centre, reaches) for centre in centres[batch].tolist()], np.float32)
        z, y, x = (table[phase] for table, phase in zip(tables, phases[batch].T, strict=True))
        np.clip(boxes, -1024, _BRIGHTEST_HU, out=boxes)
        planes = (z @ boxes.reshape(*boxes.shape[:2], -1)).reshape(len(boxes), SIDE, *boxes.shape[2:])
        yield np.ascontiguousarray(np.moveaxis(y[:, None] @ planes @ x[:, None].mT, 0, -1))


def patch_axes(ct: Volume) -> np.ndarray:
    """Rows of unit vectors in RAS: an offset in a patch, times this, is an offset in the patient."""
    return np.asarray((ct.index_to_ras[:3, :3] / ct.spacing_mm).T)


def read_patches(patches: np.ndarray, places: np.ndarray, offsets_mm: np.ndarray) -> np.ndarray:
    """Values between voxels. Row n of the offsets (n, m, 3) is from the centre of patch `places[n]`."""
    indices = (offsets_mm / SPACING_MM + SIDE // 2).clip(0, SIDE - 1)
    indices[..., 0] += SIDE * places[:, None]
    return interpolate(Volume(np.moveaxis(patches, -1, 0).reshape(-1, SIDE, SIDE), np.eye(4)), indices)


def _weights_by_phase(step: float, reach: int) -> np.ndarray:
    table = np.zeros((_PHASES, SIDE, 2 * reach + 1), np.float32)
    for phase in range(_PHASES):
        positions = reach + phase / _PHASES + (np.arange(SIDE) - SIDE // 2) * step
        span, weights = cubic_weights(positions, 2 * reach + 1)
        table[phase, :, span] = gaussian_matrix(SIDE, _SMOOTHING_MM / SPACING_MM) @ weights
    return table


def _box(voxels: np.ndarray, centre: list[int], reaches: np.ndarray) -> np.ndarray:
    spans = [(at - reach, at + reach + 1) for at, reach in zip(centre, reaches.tolist(), strict=True)]
    if all(start >= 0 and stop <= size for (start, stop), size in zip(spans, voxels.shape, strict=True)):
        return voxels[tuple(slice(*span) for span in spans)]
    repeated = (np.arange(*span).clip(0, size - 1) for span, size in zip(spans, voxels.shape, strict=True))
    return voxels[np.ix_(*repeated)]
