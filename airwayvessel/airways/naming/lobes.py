"""Approximate lobes: each part of a lung goes to the lobe whose bronchi are nearest."""

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from airwayvessel.contract.labels import LOBE_LABELS, LOBES_OF
from airwayvessel.imaging.resample import value_at
from airwayvessel.imaging.volume import Volume, bounding_box
from airwayvessel.tubes.branch import Branch

_CELL_MM = 7.0
_SERVED_MM = 50.0
_MOST_UNSERVED = 0.12


def draw_lobes(lungs: Volume, branches: list[Branch], lobes: np.ndarray) -> tuple[Volume, list[str]]:
    """With warnings. A lung that its named bronchi do not fill gets no lobes, since those would be wrong."""
    drawn, warnings = lungs.with_voxels(np.zeros(lungs.shape, np.uint8)), []
    steps = np.ceil(_CELL_MM / lungs.spacing_mm).astype(int)
    sample = lungs.voxels[tuple(slice(None, None, step) for step in steps)]
    for lung, labels in LOBES_OF.items():
        reached = [label for label in labels if label.name in lobes]
        if not (sample == lung.value).any():
            continue
        box = bounding_box(sample == lung.value, 2)
        first = np.array([side.start for side in box])
        cells_ras = lungs.to_ras((np.moveaxis(np.indices(sample[box].shape), 0, -1) + first) * steps)
        distances = np.full((len(LOBE_LABELS), *sample[box].shape), 1e3, np.float32)
        for label in reached:
            points = np.concatenate(
                [branches[n].points_ras[::-6] for n in np.flatnonzero(lobes == label.name)]
            )
            distances[label.value - 1] = KDTree(points).query(cells_ras)[0]
        if np.mean(distances.min(axis=0)[sample[box] == lung.value] > _SERVED_MM) > _MOST_UNSERVED:
            warnings.append(
                f"The {lung.name.lower()} has no lobes drawn: named bronchi reach too little of it."
            )
            continue
        warnings += [
            f"No bronchus of the {label.name} was found. If that lobe is there, its neighbours include it."
            for label in labels
            if label not in reached
        ]
        _fill(drawn.voxels, np.ascontiguousarray(lungs.voxels), lung.value, distances, first * steps, steps)
    return drawn, warnings


@njit(cache=True, nogil=True, fastmath=True)
def _fill(
    drawn: np.ndarray,
    lungs: np.ndarray,
    lung: int,
    distances: np.ndarray,
    first: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Cell by cell. Only where its corners disagree are the distances read at each voxel."""
    for cell in np.ndindex(distances.shape[1:]):
        candidates = 0
        for corner in range(8):
            z = min(cell[0] + corner // 4, distances.shape[1] - 1)
            y = min(cell[1] + corner // 2 % 2, distances.shape[2] - 1)
            x = min(cell[2] + corner % 2, distances.shape[3] - 1)
            nearest = int(distances[:, z, y, x].argmin())
            candidates |= 1 << nearest
        k0, j0, i0 = (
            first[0] + cell[0] * steps[0],
            first[1] + cell[1] * steps[1],
            first[2] + cell[2] * steps[2],
        )
        is_mixed = candidates != 1 << nearest
        for k in range(k0, min(k0 + steps[0], lungs.shape[0])):
            for j in range(j0, min(j0 + steps[1], lungs.shape[1])):
                for i in range(i0, min(i0 + steps[2], lungs.shape[2])):
                    if lungs[k, j, i] != lung:
                        continue
                    least = 1e9
                    for lobe in range(len(distances) if is_mixed else 0):
                        if candidates >> lobe & 1:
                            place = (
                                (k - first[0]) / steps[0],
                                (j - first[1]) / steps[1],
                                (i - first[2]) / steps[2],
                            )
                            distance = value_at(distances[lobe], place[0], place[1], place[2])
                            if distance < least:
                                least, nearest = distance, lobe
                    drawn[k, j, i] = nearest + 1
