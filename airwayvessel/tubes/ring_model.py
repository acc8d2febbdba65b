"""A blurred ring against the voxels of one cross-section: the sums that a least-squares step needs.

A ring is an inner outline of a few harmonics, a wall of one thickness and known density, and a level
outside and inside. With no wall, it is a disc.
"""

import math

import numpy as np
from numba import njit

from airwayvessel.tubes.blur import blurred_disc

HARMONICS = 4
SECTORS = 16
# The places of a ring's terms. The blur's four follow them, and then the misfit.
THICKNESS = 2 * HARMONICS + 1
OUTSIDE = THICKNESS + 1
INSIDE = OUTSIDE + 1
RING_TERMS = INSIDE + 1
MISFIT = RING_TERMS + 4
ZONE_MM = 2.2
"""How far outside the wall the voxels count."""
_FLOOR_HU = -1024.0
_BLOCKED_WEIGHT = 0.3


@njit(cache=True, nogil=True, fastmath=True)
def compare(
    starts: np.ndarray,
    voxels: np.ndarray,
    rings: np.ndarray,
    wall: float,
    leaning: np.ndarray,
    blur: np.ndarray,
    clear: np.ndarray,
    behind: np.ndarray,
    products: np.ndarray,
    sectors: np.ndarray,
) -> None:
    """Fill `products`, of the derivatives and the misfit, and each sector's sums in `sectors`.

    `wall` is the wall's level, and `leaning` is the slices' normal within each plane. Where a
    sector is not `clear`, only its lumen counts, with `behind` more outside the wall. The sums are those of
    two weighted means of the misfit: all over the outside, and just behind the wall.
    """
    table = np.empty((MISFIT + 1, np.max(starts[1:] - starts[:-1])), np.float32)
    basis = np.ones(THICKNESS)
    for n in range(len(rings)):
        thickness, rise, count = rings[n, THICKNESS], wall - rings[n, INSIDE], 0
        for row in range(starts[n], starts[n + 1]):
            r, cos, sin = voxels[row, 0], voxels[row, 1], voxels[row, 2]
            radius, turning, c, s = rings[n, 0], 0.0, 1.0, 0.0
            for k in range(1, HARMONICS + 1):
                c, s = c * cos - s * sin, s * cos + c * sin
                basis[2 * k - 1], basis[2 * k] = c, s
                radius += rings[n, 2 * k - 1] * c + rings[n, 2 * k] * s
                turning += k * (rings[n, 2 * k] * c - rings[n, 2 * k - 1] * s)
            # Where the outline is not round, a ray meets it aslant.
            depth = (radius - r) * abs(radius) / math.sqrt(radius * radius + turning * turning + 1e-6)
            out = -depth - thickness
            if out > ZONE_MM:
                continue
            along, round_ = _leaning_shares(leaning[n], cos, sin)
            lumen, whole = _edges(depth, thickness, r, along, round_, blur)
            fall, outside = wall - rings[n, OUTSIDE], 1 - whole[0]
            misfit = voxels[row, 3] - (wall - rise * lumen[0] - fall * outside)
            if voxels[row, 3] <= _FLOOR_HU:  # a sharp kernel's undershoot is cut off there
                misfit = min(misfit, 0.0)

            sector = _sector(cos, sin)
            weight = min(2 * (ZONE_MM - out), 1.0)
            is_out = min(max(0.5 + 2 * (out + thickness / 2), 0.0), 1.0) * weight
            is_near = max(1 - out * out / 0.8, 0.0) * outside
            sectors[n, sector, 0] += is_out * misfit
            sectors[n, sector, 1] += is_out
            sectors[n, sector, 2] += is_near * misfit
            sectors[n, sector, 3] += is_near * outside

            free = clear[n, sector]
            weight *= free + (1 - free) * _BLOCKED_WEIGHT * min(max(0.5 + 2 * depth, 0.0), 1.0)
            if weight < 1e-3:
                continue
            scale = math.sqrt(weight)
            extra = behind[n, sector] * max(1 - 2 * free, 0.0)
            vote = min(free / weight, 1.0) * scale
            for term in range(THICKNESS):
                table[term, count] = ((fall - extra) * whole[1] - rise * lumen[1]) * basis[term] * scale
            table[THICKNESS, count], table[OUTSIDE, count] = fall * whole[1] * vote, outside * vote
            table[INSIDE, count] = lumen[0] * scale
            for pair in range(2):
                by_radial = (fall * whole[2 + 2 * pair] - rise * lumen[2 + 2 * pair]) * vote
                by_tangential = (fall * whole[3 + 2 * pair] - rise * lumen[3 + 2 * pair]) * vote
                across = by_radial * along + by_tangential * round_
                table[RING_TERMS + 2 * pair, count] = by_radial + by_tangential - across
                table[RING_TERMS + 2 * pair + 1, count] = across
            table[MISFIT, count] = (misfit - extra * outside) * scale
            count += 1
        for first in range(MISFIT + 1):
            for second in range(first + 1):
                total = np.float32(0)
                for row in range(count):
                    total += table[first, row] * table[second, row]
                products[n, first, second] = products[n, second, first] = total


@njit(cache=True, nogil=True, fastmath=True)
def remove_rings(
    starts: np.ndarray,
    voxels: np.ndarray,
    rings: np.ndarray,
    levels: np.ndarray,
    leaning: np.ndarray,
    blur: np.ndarray,
) -> None:
    """Take a round neighbour out of each section's voxels: its centre, inner radius and thickness.

    `levels` are how far its wall lies above the outside, and above its lumen.
    """
    for n in range(len(rings)):
        for row in range(starts[n], starts[n + 1]):
            x, y = (
                voxels[row, 0] * voxels[row, 1] - rings[n, 0],
                voxels[row, 0] * voxels[row, 2] - rings[n, 1],
            )
            r = math.sqrt(x * x + y * y) + 1e-6
            along, round_ = _leaning_shares(leaning[n], x / r, y / r)
            lumen, whole = _edges(rings[n, 2] - r, rings[n, 3], r, along, round_, blur)
            voxels[row, 3] -= levels[n, 0] * whole[0] - levels[n, 1] * lumen[0]


@njit(inline="always", fastmath=True)
def _leaning_shares(leaning: np.ndarray, cos: float, sin: float) -> tuple[float, float]:
    """How much of the blur across the slices acts along a ray, and at right angles to it."""
    return (leaning[0] * cos + leaning[1] * sin) ** 2, (leaning[1] * cos - leaning[0] * sin) ** 2


@njit(inline="always", fastmath=True)
def _edges(
    depth: float, thickness: float, r: float, along: float, round_: float, blur: np.ndarray
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The blurred discs of the lumen and of the whole tube."""
    radial, tangential = blur[0] + (blur[1] - blur[0]) * along, blur[0] + (blur[1] - blur[0]) * round_
    sharp = blur[2] + (blur[3] - blur[2]) * along, blur[2] + (blur[3] - blur[2]) * round_
    lumen = blurred_disc(depth, r, radial, tangential, sharp[0], sharp[1])
    return lumen, blurred_disc(depth + thickness, r, radial, tangential, sharp[0], sharp[1])


@njit(inline="always", fastmath=True)
def _sector(cos: float, sin: float) -> int:
    """Sixteenths of the circle, without an arc tangent."""
    steep = abs(sin)
    within = int(steep > 0.38268) + int(steep > 0.70711) + int(steep > 0.92388)
    half = within if cos >= 0 else 7 - within
    return half if sin >= 0 else 15 - half
