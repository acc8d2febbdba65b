"""A scan's cross-sections, as the worker measured them."""

import io
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from airwayvessel.contract.sections import Quality
from airwayvessel.scene.case import Case
from airwayvessel.scene.cross_section import outline_points
from airwayvessel.scene.stored_file import StoredFile


@dataclass(frozen=True, eq=False)
class Sections:
    """The arrays of CONTOURS_FILE."""

    version: np.ndarray
    branch_id: np.ndarray
    along_mm: np.ndarray
    quality: np.ndarray
    centres_ras: np.ndarray
    axes: np.ndarray
    mask_radii_mm: np.ndarray
    inner_mm: np.ndarray
    outer_mm: np.ndarray

    @staticmethod
    @lru_cache(maxsize=1)
    def read(content: bytes) -> "Sections":
        with np.load(io.BytesIO(content)) as arrays:
            return Sections(**arrays)

    def of_branch(self, branch_id: int) -> np.ndarray:
        return np.flatnonzero(self.branch_id == branch_id)

    def best_of(self, branch_id: int) -> int:
        """The middle one of those that are measured furthest."""
        rows = self.of_branch(branch_id)
        rows = rows[self.quality[rows] == self.quality[rows].min()]
        return int(rows[len(rows) // 2])

    def nearest(self, point_ras: object) -> int:
        return int(np.linalg.norm(self.centres_ras - np.asarray(point_ras), axis=1).argmin())

    def points(self, rows: np.ndarray | int, radii_mm: np.ndarray) -> np.ndarray:
        return outline_points(self.centres_ras[rows], self.axes[rows], radii_mm)

    def sizes_mm(self, rows: np.ndarray | int) -> dict[str, np.ndarray]:
        inner, outer = self.inner_mm[rows], self.outer_mm[rows]
        lumen, whole = (2 * np.sqrt(np.mean(each**2, axis=-1)) for each in (inner, outer))
        return {"Lumen": lumen, "Outer": whole, "Wall": np.mean(outer - inner, axis=-1)}

    def described(self, row: int) -> str:
        parts = [f"{name} {size:.2f} mm" for name, size in self.sizes_mm(row).items() if np.isfinite(size)]
        quality = Quality(self.quality[row])
        return ", ".join(parts + [f"Left out: {quality.words}"] * (quality != Quality.MEASURED))


def stored_sections(case: Case) -> StoredFile:
    return StoredFile(case, "WallContours")


def sections_of(case: Case) -> Sections | None:
    stored = stored_sections(case)
    return Sections.read(stored.content) if stored else None
