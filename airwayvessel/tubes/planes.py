"""Planes across tubes, and the image on rays from their centres."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from airwayvessel.imaging.resample import value_at
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.sections import across

RAYS = 32
ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
"""An outline is a radius on each of these directions, from its plane's centre."""


@dataclass(frozen=True, eq=False)
class Planes:
    centres_ras: np.ndarray
    axes: np.ndarray
    """n by 3 by 3: two unit vectors in each plane, then its normal, along the tube."""

    @classmethod
    def across(cls, centres_ras: np.ndarray, directions: np.ndarray) -> "Planes":
        return cls(centres_ras, np.concatenate([across(directions, 4)[:, :2], directions[:, None]], axis=1))

    @classmethod
    def joined(cls, parts: Iterable["Planes"]) -> "Planes":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.centres_ras)

    def __getitem__(self, rows: np.ndarray | slice) -> "Planes":
        return Planes(self.centres_ras[rows], self.axes[rows])

    def to_ras(self, places_mm: np.ndarray) -> np.ndarray:
        """From n by m by 2 places in the planes."""
        return self.centres_ras[:, None] + places_mm @ self.axes[:, :2]

    def shifted(self, by_mm: np.ndarray) -> "Planes":
        """With each centre moved within its plane."""
        return replace(self, centres_ras=self.to_ras(by_mm[:, None])[:, 0])

    def in_indices(self, grid: Volume) -> tuple[np.ndarray, np.ndarray]:
        """The centres, and a millimetre along each axis."""
        return grid.to_index(self.centres_ras), self.axes @ np.linalg.inv(grid.index_to_ras[:3, :3]).T


def profiles(image: Volume, planes: Planes, steps_mm: np.ndarray, count: int, depth_mm: float) -> np.ndarray:
    """Values by plane, ray and step from the centre: the mean of the plane and two `depth_mm` beside it."""
    return _profiles(np.ascontiguousarray(image.voxels), *planes.in_indices(image), steps_mm, count, depth_mm)


@njit(cache=True, nogil=True, fastmath=True)
def _profiles(
    voxels: np.ndarray, centres: np.ndarray, axes: np.ndarray, steps: np.ndarray, count: int, depth: float
) -> np.ndarray:
    values = np.zeros((len(centres), RAYS, count), np.float32)
    beside = 1 if depth > 0 else 0
    for n in range(len(centres)):
        for ray in range(RAYS):
            cos, sin = CIRCLE[ray, 0] * steps[n], CIRCLE[ray, 1] * steps[n]
            dz = cos * axes[n, 0, 0] + sin * axes[n, 1, 0]
            dy = cos * axes[n, 0, 1] + sin * axes[n, 1, 1]
            dx = cos * axes[n, 0, 2] + sin * axes[n, 1, 2]
            for side in range(-beside, beside + 1):
                z = centres[n, 0] + side * depth * axes[n, 2, 0]
                y = centres[n, 1] + side * depth * axes[n, 2, 1]
                x = centres[n, 2] + side * depth * axes[n, 2, 2]
                for step in range(count):
                    value = value_at(voxels, z + step * dz, y + step * dy, x + step * dx)
                    values[n, ray, step] += value / (2 * beside + 1)
    return values
