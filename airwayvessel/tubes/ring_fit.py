"""Fitting blurred rings to cross-sections, and the scanner's blur to many rings at once."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes import ring_model
from airwayvessel.tubes.blur import Blur
from airwayvessel.tubes.planes import ANGLES, RAYS, Planes
from airwayvessel.tubes.ring_model import (
    HARMONICS,
    INSIDE,
    MISFIT,
    OUTSIDE,
    RING_TERMS,
    SECTORS,
    THICKNESS,
    ZONE_MM,
)
from airwayvessel.tubes.slabs import gather

_WAVES = np.array(
    [np.ones(RAYS), *(f(k * ANGLES) for k in range(1, HARMONICS + 1) for f in (np.cos, np.sin))]
)
_VOXEL_ERROR_HU = 100.0
_CLUTTER_HU_MM2 = 390.0
"""A sector this far from the ring holds something else. Blur spreads that thing over its own area."""
_MARGIN_MM = 0.6
_LONGEST_STEP = np.r_[np.full(OUTSIDE, 0.3), 100, 200]
_BLUR_SPREAD_MM2 = np.array([0.5, 0.5, 0.3, 0.05])
_LEAST_BLUR_MM2 = np.array([0.02, 0.02, 0, 0])
_ROUNDS = 8
_BLUR_ROUNDS = 12


class Prior(NamedTuple):
    """How far each term is expected to lie from its guess."""

    harmonics: tuple[float, float, float, float]
    """From a circle, as shares of the radius."""
    thickness_mm: float
    outside_hu: float
    inside_hu: float


class RingFit:
    """Gauss-Newton steps on all the sections at once. Each step also decides which sectors are clear."""

    def __init__(
        self,
        ct: Volume,
        planes: Planes,
        inner_mm: np.ndarray,
        guesses: tuple[ArrayLike, ArrayLike, ArrayLike],
        prior: Prior,
        wall_hu: float = 0.0,
        barred: np.ndarray | bool = False,
    ) -> None:
        """`guesses` are of the thickness and the levels outside and inside. No `barred` sector is clear."""
        shapes = inner_mm @ _WAVES.T / (_WAVES**2).sum(axis=1)
        self._rings = np.column_stack([shapes, *np.broadcast_arrays(shapes[:, 0], *guesses)[1:]])
        self._expected = self._rings * np.r_[1, np.zeros(THICKNESS - 1), 1, 1, 1]
        spreads = np.tile(np.r_[10, np.repeat(prior.harmonics, 2), prior[1:]], (len(planes), 1))
        spreads[:, :THICKNESS] *= shapes[:, :1]
        self._firmness = (_VOXEL_ERROR_HU / spreads) ** 2
        self._wall_hu, self._planes, self._is_open = wall_hu, planes, np.logical_not(barred)
        reach = inner_mm.max(axis=1) + self.thickness_mm + ZONE_MM + _MARGIN_MM
        self._slabs = gather(ct, planes, inner_mm.min(axis=1) - ZONE_MM - _MARGIN_MM, reach)
        self.clear = np.zeros((len(planes), SECTORS))
        """From 0 to 1: whether nothing but the outside's level lies behind the wall in each sector."""
        self._behind = np.zeros_like(self.clear)

    @property
    def inner_mm(self) -> np.ndarray:
        return self._rings[:, :THICKNESS] @ _WAVES

    @property
    def thickness_mm(self) -> np.ndarray:
        return self._rings[:, THICKNESS]

    @property
    def outside_hu(self) -> np.ndarray:
        return self._rings[:, OUTSIDE]

    @property
    def inside_hu(self) -> np.ndarray:
        return self._rings[:, INSIDE]

    def remove_neighbours(self, rings_mm: np.ndarray, wall_hu: float, air_hu: float, blur: Blur) -> None:
        """Of a known tube beside each section: its centre in the plane, inner radius and thickness."""
        levels = wall_hu - np.column_stack([self.outside_hu, np.full(len(rings_mm), air_hu)])
        leaning = self._planes.axes[:, :2] @ blur.normal
        ring_model.remove_rings(
            self._slabs.starts, self._slabs.rows, rings_mm, levels, leaning, blur.terms_mm2
        )

    def settle(self, blur: Blur) -> None:
        self._compare(blur)
        for _ in range(_ROUNDS - 1):
            self._move(self._steps(self._compare(blur))[..., -1])

    def find_blur(self, expected: Blur) -> Blur:
        """The blur with which the rings fit best. What they cannot tell stays as expected."""
        blur, firmness = expected, (_VOXEL_ERROR_HU / _BLUR_SPREAD_MM2) ** 2
        self._compare(blur)
        for _ in range(_BLUR_ROUNDS):
            products = self._compare(blur)
            steps, own = self._steps(products), products[:, RING_TERMS:MISFIT]
            variances = products[:, MISFIT, MISFIT] / np.maximum(products[:, OUTSIDE, OUTSIDE], 1)
            weights = self.clear.mean(axis=1) / (1 + (variances / (np.median(variances) + 1)) ** 2)
            total = np.tensordot(weights, own[..., RING_TERMS:] - own[..., :RING_TERMS] @ steps, 1)
            pull = total[:, -1] + firmness * (expected.terms_mm2 - blur.terms_mm2)
            change = _bounded_step(total[:, :-1] + np.diag(firmness), pull, _LEAST_BLUR_MM2 - blur.terms_mm2)
            change /= max(np.abs(change / (0.3 * np.tile(blur.terms_mm2[:2], 2))).max(), 1)
            self._move(steps[..., -1] - steps[..., :-1] @ change)
            blur = replace(blur, terms_mm2=blur.terms_mm2 + change)
        return blur

    def _compare(self, blur: Blur) -> np.ndarray:
        """The products of `ring_model.compare`. The sectors are then judged anew."""
        products = np.empty((len(self._rings), MISFIT + 1, MISFIT + 1))
        sums = np.zeros((len(self._rings), SECTORS, 4))
        leaning = self._planes.axes[:, :2] @ blur.normal
        ring_model.compare(
            *(self._slabs.starts, self._slabs.rows, self._rings, self._wall_hu, leaning, blur.terms_mm2),
            *(self.clear, self._behind, products, sums),
        )
        excess = sums[..., 0] / sums[..., 1].clip(1e-6) * blur.fwhm_mm.prod() / _CLUTTER_HU_MM2
        beside = np.maximum(np.roll(excess, 1, 1), np.roll(excess, -1, 1))
        self.clear = np.maximum(1 - excess**2, 0) ** 2 * np.clip(2 - beside, 0, 1) * (sums[..., 1] > 0)
        self.clear *= self._is_open
        self._behind = sums[..., 2] / (sums[..., 3] + 0.05)
        return products

    def _steps(self, products: np.ndarray) -> np.ndarray:
        """For each ring: how it would move to make up for each term of the blur, and then its best step."""
        own = products[:, :RING_TERMS]
        pulls = own[..., RING_TERMS:].copy()
        pulls[..., -1] += self._firmness * (self._expected - self._rings)
        return np.linalg.solve(own[..., :RING_TERMS] + self._firmness[:, None] * np.eye(RING_TERMS), pulls)

    def _move(self, steps: np.ndarray) -> None:
        self._rings += steps / np.maximum(np.abs(steps / _LONGEST_STEP).max(axis=1, keepdims=True), 1)
        self._rings[:, THICKNESS] = self.thickness_mm.clip(0)


def _bounded_step(normal: np.ndarray, pull: np.ndarray, least: np.ndarray) -> np.ndarray:
    """The best of the steps with each set of terms held at its bound. scipy.optimize is slow to import."""
    held = np.array(list(product((True, False), repeat=len(pull))))
    rows = np.where(held[..., None], np.eye(len(pull)), normal)
    steps = np.maximum(np.linalg.solve(rows, np.where(held, least, pull)[..., None])[..., 0], least)
    return steps[np.argmin(((steps @ normal / 2 - pull) * steps).sum(axis=1))]
