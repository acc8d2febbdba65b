"""Cross-sections that each hold a bronchus and a vessel."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from airwayvessel.bronchiectasis.arteries import Arteries, outer_radii
from airwayvessel.contract.pairs import Pair
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.contours import Contours
from airwayvessel.tubes.planes import CIRCLE, RAYS, Planes

_INTRUSION = 0.7


@dataclass(frozen=True, eq=False)
class PairSections:
    planes: Planes
    contours: Contours
    arteries: Arteries

    def __len__(self) -> int:
        return len(self.planes)

    def __getitem__(self, rows: np.ndarray) -> "PairSections":
        arteries = Arteries(self.arteries.planes[rows], self.arteries.radii_mm[rows])
        return PairSections(self.planes[rows], self.contours.of(rows), arteries)

    @property
    def artery_outlines_mm(self) -> np.ndarray:
        """As seen along the bronchus."""
        points = self.arteries.planes.to_ras(self.arteries.radii_mm[..., None] * CIRCLE)
        return (points - self.planes.centres_ras[:, None]) @ self.planes.axes[:, :2].transpose(0, 2, 1)

    @property
    def surroundings_ras(self) -> np.ndarray:
        """A circle of points outside each wall. A mask of the lungs may leave out the bronchus itself."""
        return self.planes.to_ras((outer_radii(self.contours) + 2)[..., None] * CIRCLE)

    @property
    def gaps_mm(self) -> np.ndarray:
        """Between the wall and the vessel. Where they overlap it is negative, and NaN if that cannot be."""
        x, y = np.moveaxis(self.artery_outlines_mm, 2, 0)
        rays = np.rint(np.nan_to_num(np.arctan2(y, x)) * RAYS / (2 * np.pi)).astype(int)
        gaps = (np.hypot(x, y) - np.take_along_axis(outer_radii(self.contours), rays, 1)).min(axis=1)
        # An outline that runs into the lumen, or round it, is no vessel's.
        intrudes = (np.hypot(x, y) < _INTRUSION * np.take_along_axis(self.contours.inner_mm, rays, 1)).any(
            axis=1
        )
        encloses = np.hypot(x.mean(axis=1), y.mean(axis=1)) < self.arteries.radii_mm.min(axis=1)
        return np.where(intrudes | encloses, np.nan, gaps)

    def pair(self, row: int, sizes_mm: Iterable[float], lungs: Volume, **rest: Any) -> Pair:
        """The sizes are of the lumen, the artery and the wall."""
        one = self[np.array([row])]
        inner, outer = (each[0, :, None] * CIRCLE for each in one.contours)
        outlines = {"lumen": inner, "outer": outer, "artery": one.artery_outlines_mm[0]}
        lumen, artery, wall = (round(float(each), 3) for each in sizes_mm)
        return Pair(
            one.planes.centres_ras[0].round(3).tolist(),
            one.planes.axes[0].round(4).tolist(),
            {name: each[::2].round(2).tolist() for name, each in outlines.items() if np.isfinite(each).all()},
            lumen,
            artery,
            None if np.isnan(wall) else wall,
            lung=("", "right", "left")[lungs.at(one.surroundings_ras).max()],
            **rest,
        )
