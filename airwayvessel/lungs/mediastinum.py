"""The sheet between the two lungs, which follows the junction lines where they touch."""

import numpy as np
from numba import njit

from airwayvessel.imaging.volume import Volume, bounding_box

_LINE_HU = 220.0  # How much denser than lung a junction line must be to cost least.
_CHEAPEST = 0.1
_SIDESTEP = 0.02
_MIDLINE_MM = 25.0  # Lung nearer than this to the midline may be either.
_DISAGREEMENT_PER_MM = 0.08


def dividing_sheet(coarse: Volume, lung: Volume, midline_ras: np.ndarray) -> Volume:
    """A volume one voxel wide: for each row of the coarse grid, the column where the left side begins.

    On each slice the sheet is the cheapest path from front to back. Tissue is free to cross, a bright
    line in the lung is cheap, and giving lung to another side than on the slice before costs extra.
    """
    factors = np.rint(lung.spacing_mm / coarse.spacing_mm).astype(int)
    box = bounding_box(lung.voxels, 1)
    lung = lung.crop(box)
    first = np.rint(coarse.to_index(lung.to_ras([0, 0, 0])) - (factors - 1) / 2).astype(int)
    region = coarse.crop(tuple(map(slice, first, first + lung.shape * factors)))
    depth, rows, columns = lung.shape[0], *region.shape[1:]
    lung_hu = float(np.median(region.voxels[:: factors[0], :: factors[1], :: factors[2]][lung.voxels][::16]))
    pixel_mm = coarse.spacing_mm[2]

    def cut(z: int, sides: np.ndarray, weight: float) -> tuple[np.ndarray, np.ndarray]:
        in_lung = lung.voxels[z].repeat(factors[1], axis=0).repeat(factors[2], axis=1)
        path, cost = np.empty(rows, np.int64), np.empty((rows, columns), np.float32)
        image = np.ascontiguousarray(region.voxels[z * factors[0]])
        _cheapest_path(image, in_lung, sides, lung_hu, weight * pixel_mm, cost, path)
        return path, np.where(np.arange(columns) < path[:, None], np.int8(-1), np.int8(1)) * in_lung

    off_midline_mm = (np.arange(columns) - region.to_index(midline_ras)[2]) * pixel_mm
    guess = np.tile(np.sign(off_midline_mm) * (abs(off_midline_mm) > _MIDLINE_MM), (rows, 1)).astype(np.int8)
    sheet = np.empty((depth, rows, 1), np.float32)
    fullest = int(np.count_nonzero(lung.voxels, axis=(1, 2)).argmax())
    sheet[fullest, :, 0], first_sides = cut(fullest, guess, _DISAGREEMENT_PER_MM / 8)
    for onward in (range(fullest + 1, depth), range(fullest - 1, -1, -1)):
        sides = first_sides
        for z in onward:
            sheet[z, :, 0], found = cut(z, sides, _DISAGREEMENT_PER_MM)
            sides = np.where(found != 0, found, sides)
    return region.regridded(sheet + first[2], [0, 0, 0], [factors[0], 1, 1])


@njit(cache=True, nogil=True, fastmath=True)
def _cheapest_path(
    image: np.ndarray,
    in_lung: np.ndarray,
    sides: np.ndarray,
    lung_hu: float,
    disagreement: float,
    cost: np.ndarray,
    path: np.ndarray,
) -> None:
    """Fill `path` with a column for each row. `sides` expects -1 before the path, 1 after it, or 0."""
    rows, columns = image.shape
    toll = np.empty(columns, np.float32)
    came_from = np.empty((rows, columns), np.int16)
    for y in range(rows):
        row = cost[y]
        for x in range(columns):
            darkness = min(max(1 - (image[y, x] - lung_hu) / _LINE_HU, _CHEAPEST), 1.0)
            toll[x] = _SIDESTEP + darkness * in_lung[y, x]
            row[x] = toll[x] + (cost[y - 1, x] if y else 0.0)
            came_from[y, x] = x
        for x in range(1, columns):
            if row[x - 1] + toll[x] < row[x]:
                row[x], came_from[y, x] = row[x - 1] + toll[x], came_from[y, x - 1]
        for x in range(columns - 2, -1, -1):
            if row[x + 1] + toll[x] < row[x]:
                row[x], came_from[y, x] = row[x + 1] + toll[x], came_from[y, x + 1]
        misplaced = 0
        for x in range(columns):
            row[x] += disagreement * misplaced
            misplaced += sides[y, x] * in_lung[y, x]
    column = 0
    for x in range(columns):
        if cost[rows - 1, x] < cost[rows - 1, column]:
            column = x
    for y in range(rows - 1, -1, -1):
        path[y] = column
        column = came_from[y, column]
