"""Hough circles of air on axial slices, chained into upright tubes."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from airwayvessel.imaging.resample import interpolate
from airwayvessel.imaging.volume import Volume
from airwayvessel.lungs.chest import AIR_HU, Chest

_SLICE_STEP_MM = 3.0
_OFF_MIDLINE_MM = 70.0
_OFF_MID_DEPTH = 0.35  # As a share of the body's depth.
_ABOVE_APEX_MM = 20.0
_LARGEST_RADIUS_MM = 18.0
_SMALLEST_RADIUS_MM = 1.7
_LUMEN_HU = -800
_LEAST_VOTES = 0.3  # As a share of a whole circle: a horseshoe or a sabre sheath scatters the rest.
_WALL_HU = -650  # Under the half-maximum, since a thin wall between two airs is blurred.
_RAYS = np.array([[np.sin(a), np.cos(a)] for a in np.linspace(0, 2 * np.pi, 16, endpoint=False)])
_RAY_MM = np.arange(0.0, 28.0, 0.7)
_LONGEST_GAP_MM = 12.0


@dataclass(frozen=True, eq=False)
class Tube:
    """Circles above one another, from the lowest up."""

    centres: np.ndarray
    """Continuous indices of the coarse grid."""
    radii_mm: np.ndarray

    @property
    def radius_mm(self) -> float:
        """Of the wider part: the chain may go on into a bronchus, the glottis or a tracheal tube."""
        return float(np.percentile(self.radii_mm, 75))

    @property
    def trial_points(self) -> np.ndarray:
        """Centres of the wider part: a middle one, then a low and a high one in case that is cut off."""
        wide = self.centres[self.radii_mm > 0.75 * self.radius_mm]
        return np.asarray(wide[[len(wide) // 2, len(wide) // 8, len(wide) * 7 // 8]])


def upright_tubes(chest: Chest) -> list[Tube]:
    """Tubes of air in the body near its midline, the longest, widest and most central first."""
    coarse = chest.coarse
    spacing = coarse.spacing_mm
    midline = coarse.to_index(chest.blocks.to_ras([0, 0, chest.midline]))[2]
    off_midline = _OFF_MIDLINE_MM * chest.scale / spacing[2]
    peaks = _hough_centres(coarse, slice(max(int(midline - off_midline), 0), int(midline + off_midline)))
    centres, radii_mm = measure_circles(coarse, peaks[_in_mediastinum(chest, coarse.to_ras(peaks))])
    closed = (radii_mm >= _SMALLEST_RADIUS_MM) & (radii_mm < _LARGEST_RADIUS_MM * chest.scale)
    tubes = _chain(centres[closed], radii_mm[closed], spacing)

    def promise(tube: Tube) -> float:
        aside = (tube.centres[:, 2] - midline) / off_midline
        return float(np.sum(np.minimum(tube.radii_mm, 10 * chest.scale) * (1.2 - aside**2)))

    long_enough = [t for t in tubes if np.ptp(t.centres[:, 0]) * spacing[0] >= max(2 * t.radius_mm, 9)]
    return sorted(long_enough, key=promise, reverse=True)


def _in_mediastinum(chest: Chest, points_ras: np.ndarray) -> np.ndarray:
    """Rule out the lungs, the head, and the hollow between the back and the table."""
    blocks = chest.blocks
    z, y, x = np.rint(blocks.to_index(points_ras)).astype(int).clip(0, np.subtract(blocks.shape, 1)).T
    body_so_far = chest.within_body[z, :, x].cumsum(axis=1)
    depth = body_so_far[np.arange(len(y)), y] / np.maximum(body_so_far[:, -1], 1)
    below_ras = points_ras - [0, 0, _ABOVE_APEX_MM * chest.scale]
    in_chest = chest.beside_lung(points_ras) | chest.beside_lung(below_ras)
    return np.asarray(in_chest & (abs(depth - 0.5) < _OFF_MID_DEPTH) & ~chest.wide_air[z, y, x])


def measure_circles(coarse: Volume, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the radius of the axial section of air around each point; 0 if no wall closes it."""
    directions = np.column_stack([np.zeros(len(_RAYS)), _RAYS / coarse.spacing_mm[1:]])
    rays = (directions[:, None] * _RAY_MM[:, None]) @ coarse.index_to_ras[:3, :3].T
    centres, radii_mm = points.astype(float), np.ones(len(points))
    for _ in range(2):
        live = np.flatnonzero(radii_mm)
        profiles = interpolate(coarse, coarse.to_ras(centres[live])[:, None, None] + rays)
        wall = profiles > _WALL_HU
        reach_mm = _RAY_MM[wall.argmax(axis=2)]
        open_rays = ~wall.any(axis=2)
        reach_mm = np.where(open_rays, np.median(reach_mm, axis=1, keepdims=True), reach_mm)
        radius_mm = np.sqrt(np.mean(reach_mm**2, axis=1))
        is_air = np.median(profiles[:, :, 1], axis=1) < _LUMEN_HU
        radii_mm[live] = radius_mm * (
            is_air & (open_rays.sum(axis=1) <= 2) & (radius_mm < _LARGEST_RADIUS_MM)
        )
        centres[live] += 2 * reach_mm @ directions / len(_RAYS)
    return centres, radii_mm


def _hough_centres(coarse: Volume, columns: slice) -> np.ndarray:
    spacing = coarse.spacing_mm
    step = max(round(_SLICE_STEP_MM / spacing[0]), 1)
    slices = np.ascontiguousarray(coarse.voxels[::step, :, columns])
    votes, is_peak = np.zeros(slices.shape[1:], np.float32), np.zeros(slices.shape, bool)
    for image, peaks in zip(slices, is_peak, strict=True):
        votes[:] = 0
        _vote(image, spacing[1], spacing[2], votes)
        _mark_peaks(image, votes, peaks)
    found = np.column_stack(np.unravel_index(np.flatnonzero(is_peak), is_peak.shape))
    return np.asarray(found * [step, 1, 1] + [0, 0, columns.start])


@njit(cache=True, nogil=True, fastmath=True)
def _vote(image: np.ndarray, row_mm: float, column_mm: float, votes: np.ndarray) -> None:
    """Each edge of air votes down its gradient, weighted so that a circle of any radius sums to about 1."""
    step_mm = min(row_mm, column_mm)
    for y in range(1, image.shape[0] - 1):
        for x in range(1, image.shape[1] - 1):
            if image[y, x] >= AIR_HU:
                continue
            above, below, before, after = image[y - 1, x], image[y + 1, x], image[y, x - 1], image[y, x + 1]
            if max(max(above, below), max(before, after)) < AIR_HU:
                continue
            down = image[y - 1, x - 1] + 2 * above + image[y - 1, x + 1]
            down -= image[y + 1, x - 1] + 2 * below + image[y + 1, x + 1]
            across = image[y - 1, x - 1] + 2 * before + image[y + 1, x - 1]
            across -= image[y - 1, x + 1] + 2 * after + image[y + 1, x + 1]
            slope = np.sqrt((down / row_mm) ** 2 + (across / column_mm) ** 2) + 1e-3
            dy, dx = down * step_mm / (slope * row_mm**2), across * step_mm / (slope * column_mm**2)
            for k in range(1, int(_LARGEST_RADIUS_MM / step_mm)):
                row, column = int(y + k * dy + 0.5), int(x + k * dx + 0.5)
                if not (0 <= row < image.shape[0] and 0 <= column < image.shape[1]):
                    break
                if image[row, column] >= AIR_HU:
                    break
                votes[row, column] += 1 / (2 * np.pi * (k + 0.5))


@njit(cache=True, nogil=True, fastmath=True)
def _mark_peaks(image: np.ndarray, votes: np.ndarray, peaks: np.ndarray) -> None:
    """Mark the local maxima of the votes that lie in air and have enough votes around them."""
    for y in range(1, image.shape[0] - 1):
        for x in range(1, image.shape[1] - 1):
            if image[y, x] < _LUMEN_HU and votes[y, x] > _LEAST_VOTES / 9:
                total, highest = 0.0, 0.0
                for k in range(9):
                    near = votes[y + k // 3 - 1, x + k % 3 - 1]
                    total, highest = total + near, max(highest, near)
                peaks[y, x] = total >= 2 * _LEAST_VOTES and votes[y, x] >= highest


def _chain(centres: np.ndarray, radii_mm: np.ndarray, spacing_mm: np.ndarray) -> list[Tube]:
    """Slice by slice, each chain takes the nearest circle that overlaps its last; the longest picks first."""
    positions = centres * spacing_mm
    chains: list[list[int]] = []
    live: list[list[int]] = []
    for height in np.unique(positions[:, 0]):
        here = np.flatnonzero(positions[:, 0] == height)
        apart = np.linalg.norm(positions[here, None] - positions[here], axis=2)
        here = here[~np.triu(apart < 0.7 * radii_mm[here], 1).any(axis=0)]  # Two peaks of one section.
        live = sorted((c for c in live if height - positions[c[-1], 0] <= _LONGEST_GAP_MM), key=len)[::-1]
        lasts = [chain[-1] for chain in live]
        shifts = np.linalg.norm(positions[lasts, None, 1:] - positions[here, 1:], axis=2)
        rises = height - positions[lasts, :1]
        shifts[shifts > 0.7 * np.minimum(radii_mm[lasts, None], radii_mm[here]) + 0.5 * rises] = np.inf
        shifts[abs(np.log2(radii_mm[lasts, None] / radii_mm[here])) > 1] = np.inf
        free = np.ones(len(here), bool)
        for row in np.flatnonzero(np.isfinite(shifts).any(axis=1)):
            nearest = np.where(free, shifts[row], np.inf).argmin()
            if free[nearest] and np.isfinite(shifts[row, nearest]):
                free[nearest] = False
                live[row].append(here[nearest])
        started = [[circle] for circle in here[free]]
        chains += started
        live += started
    return [Tube(centres[chain], radii_mm[chain]) for chain in chains if len(chain) >= 3]
