"""Cutting a training patch out of a volume, and passing it through a random scanner."""

import numpy as np
from numba import njit
from scipy.spatial.transform import Rotation

from airwayvessel.airways.learned.network import TILE, VOXEL_MM
from airwayvessel.imaging.resample import along_each_axis, cubic_weights

CUT = 42
CUT_MM = 0.55
_CUT_AXIS_MM = (np.arange(CUT) - (CUT - 1) / 2) * CUT_MM
_TILE_AXIS_MM = (np.arange(TILE) - (TILE - 1) / 2) * VOXEL_MM
_TO_TILE = np.stack([np.interp(_TILE_AXIS_MM, _CUT_AXIS_MM, row) for row in np.eye(CUT)], 1).astype(
    np.float32
)


def cut(channels, spacing_mm, centre, magnification, rng):
    """A turned, scaled and squashed cube, channels first, from channels-last voxels. `centre` is an index."""
    turn, squash = Rotation.random(2, rng=rng).as_matrix()
    # Airways flatten on breathing out.
    turn = turn @ np.diag([1 + 0.8 * rng.random() ** 3, 1, 1]) @ squash
    return _sample(channels, turn * CUT_MM / magnification / spacing_mm, np.asarray(centre, float))


@njit(cache=True, fastmath=True)
def _sample(channels, steps, centre):
    cube = np.empty((4, CUT, CUT, CUT), np.float32)
    half = (CUT - 1) / 2
    for k, j, i in np.ndindex(CUT, CUT, CUT):
        z = centre[0] + steps[0, 0] * (k - half) + steps[0, 1] * (j - half) + steps[0, 2] * (i - half)
        y = centre[1] + steps[1, 0] * (k - half) + steps[1, 1] * (j - half) + steps[1, 2] * (i - half)
        x = centre[2] + steps[2, 0] * (k - half) + steps[2, 1] * (j - half) + steps[2, 2] * (i - half)
        z = min(max(z, 0.0), channels.shape[0] - 1.001)
        y = min(max(y, 0.0), channels.shape[1] - 1.001)
        x = min(max(x, 0.0), channels.shape[2] - 1.001)
        a, b, c = np.uint64(z), np.uint64(y), np.uint64(x)
        u, v, w = np.float32(z - a), np.float32(y - b), np.float32(x - c)
        one, unit = np.uint64(1), np.float32(1)
        for n in range(4):
            low = (channels[a, b, c, n] * (unit - w) + channels[a, b, c + one, n] * w) * (unit - v)
            low += (channels[a, b + one, c, n] * (unit - w) + channels[a, b + one, c + one, n] * w) * v
            high = (channels[a + one, b, c, n] * (unit - w) + channels[a + one, b, c + one, n] * w) * (
                unit - v
            )
            high += (
                channels[a + one, b + one, c, n] * (unit - w) + channels[a + one, b + one, c + one, n] * w
            ) * v
            cube[n, k, j, i] = low * (unit - u) + high * u
    return cube


def to_tile(cube):
    return along_each_axis(cube, [_TO_TILE] * 3)


def random_scan(hu, blur_mm, noise_hu, rng):
    """A tile as the product would read it from a scan with this extra blur (sigma by axis) and noise."""
    pixel = rng.uniform(0.55, 0.85)
    spacing = (rng.uniform(0.55, max(0.7, 2.3 * blur_mm[0])), pixel, pixel)
    sharpening = rng.uniform(0.2, 1.0) * (rng.random() < 0.35)
    record, grain, read = [], [], []
    for axis, (step, sigma) in enumerate(zip(spacing, blur_mm, strict=True)):
        samples = np.arange(_CUT_AXIS_MM[0] + rng.random() * step / 2, _CUT_AXIS_MM[-1], step)
        kernel = _gaussian(samples, _CUT_AXIS_MM, sigma)
        if axis:
            kernel += sharpening * (kernel - _gaussian(samples, _CUT_AXIS_MM, sigma + 0.45))
        record.append(kernel)
        noise_kernel = _gaussian(samples, samples, max(0.9 * blur_mm[axis] - 0.3 * sharpening, 0.25))
        grain.append(noise_kernel / np.linalg.norm(noise_kernel, axis=1, keepdims=True))
        span, weights = cubic_weights((_TILE_AXIS_MM - samples[0]) / step, len(samples))
        read.append(np.pad(weights, ((0, 0), (span.start, len(samples) - span.stop))))
    recorded = along_each_axis(hu, record)
    recorded += (
        noise_hu * (1 + sharpening) * along_each_axis(rng.standard_normal(recorded.shape, np.float32), grain)
    )
    return along_each_axis(np.maximum(recorded + rng.normal(0, 15), -1024), read)


def _gaussian(at, over, sigma):
    weights = np.exp(-0.5 * ((at[:, None] - over) / sigma) ** 2)
    # Far tails would be denormal numbers, which make every product slow.
    weights *= weights > 1e-6
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_SMOOTHERS = {
    grain: cubic_weights(np.arange(CUT) * CUT_MM / grain, int(CUT * CUT_MM / grain) + 2)[1]
    for grain in (1.2, 2.5, 5, 12)
}


def field(grain_mm, rng):
    """A smooth random cube of about unit spread."""
    weights = _SMOOTHERS[grain_mm]
    return along_each_axis(rng.standard_normal((weights.shape[1],) * 3, np.float32), [weights] * 3) * 1.3


def sheet(rng):
    """Signed millimetres from a gently curved surface somewhere in the cube."""
    normal = Rotation.random(rng=rng).as_matrix()[0].astype(np.float32)
    axis = _CUT_AXIS_MM.astype(np.float32)
    plane = normal[0] * axis[:, None, None] + normal[1] * axis[:, None] + normal[2] * axis
    return plane + rng.uniform(-9, 9) + field(12, rng)
