"""The spatially constrained random walk (Xu and others, 2013).

Wall seeds lie midway between two ellipses, and background seeds on a closed curve to either side. The
graph's nodes fill the two bands between the seeds, ray by ray, so that no walker can leave them.
"""

import numpy as np
from scipy.linalg import solveh_banded

from airwayvessel.contract.parameters import WallParameters
from airwayvessel.tubes.contours import Contours
from airwayvessel.tubes.half_maximum import Rays
from airwayvessel.tubes.outlines import fit_ellipses
from airwayvessel.tubes.planes import RAYS

_STEPS = 10
_BETA = 10.0
"""An edge's weight is exp(-beta g²), with g its gradient over the band's steepest."""
_LAMBDA = 1e-6
"""The weight of the soft constraint, which draws each free node toward a half."""


def walk(rays: Rays, edges: Contours, parameters: WallParameters) -> Contours:
    """From the half-maximum `edges`. A section with no outer edge has nowhere to put its seeds."""
    inner, outer = (fit_ellipses(each).radii_mm for each in edges)
    wall = (outer - inner).mean(axis=1, keepdims=True)
    rows = np.flatnonzero(wall[:, 0] > 0)
    found = Contours(np.full_like(inner, np.nan), np.full_like(inner, np.nan))
    seeds = np.maximum(inner - parameters.inner_seeds * wall, 0.05), outer + parameters.outer_seeds * wall
    for contour, background in zip(found, seeds, strict=True):
        if len(rows):
            radii = np.linspace((inner + outer)[rows] / 2, background[rows], _STEPS + 1, axis=1)
            contour[rows] = _level(
                radii, _wall_chances(radii, _values(rays[rows], radii)), 0.5 - parameters.softness
            )
    return found


def _values(rays: Rays, radii_mm: np.ndarray) -> np.ndarray:
    places = np.clip(radii_mm / rays.steps_mm[:, None, None], 0, rays.profiles.shape[2] - 1.001)
    low, high = (np.take_along_axis(rays.profiles.swapaxes(1, 2), places.astype(int) + n, 1) for n in (0, 1))
    return low + (high - low) * (places % 1)


def _wall_chances(radii: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The Dirichlet problem, by section, ring and ray. The first ring is seeded 1, and the last 0."""
    step, arc = np.abs(radii[:, 1:2] - radii[:, :1]).clip(1e-3), radii * 2 * np.pi / RAYS
    outward, round_ = np.diff(values, axis=1) / step, (np.roll(values, -1, 2) - values) / arc
    steepest = np.abs(outward).max(axis=(1, 2), keepdims=True) + 1e-6
    radial = np.exp(-_BETA * (outward / steepest) ** 2) * (arc[:, 1:] + arc[:, :-1]) / (2 * step)
    beside = (np.exp(-_BETA * (round_ / steepest) ** 2) * step / arc)[:, 1:-1]
    bands = np.zeros((RAYS + 1, *beside.shape))
    bands[0] = radial[:, :-1] + radial[:, 1:] + beside + np.roll(beside, 1, 2) + _LAMBDA
    bands[1, ..., :-1], bands[RAYS - 1, ..., 0] = -beside[..., :-1], -beside[..., -1]
    bands[RAYS, :, :-1] = -radial[:, 1:-1]
    sources = np.full(beside.shape, _LAMBDA / 2)
    sources[:, 0] += radial[:, 0]
    free = solveh_banded(bands.reshape(RAYS + 1, -1), sources.ravel(), lower=True).reshape(beside.shape)
    return np.pad(free, ((0, 0), (1, 1), (0, 0)), constant_values=((0, 0), (1, 0), (0, 0)))


def _level(radii: np.ndarray, chances: np.ndarray, level: float) -> np.ndarray:
    after = (chances < level).argmax(axis=1)[:, None]
    (near, far), (high, low) = (
        [np.take_along_axis(each, after + n, 1) for n in (-1, 0)] for each in (radii, chances)
    )
    return (near + (far - near) * (high - level) / (high - low))[:, 0]
