"""The wall around a point, as rays across the local course see it."""

from dataclasses import dataclass

import numpy as np

from airwayvessel.airways.classical.patches import CORE, CORE_OFFSETS_MM, read_patches

RADII_MM = np.arange(9) * 0.55
_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_ALONG_MM = np.array([-2.6, -1.3, 0.0, 1.3, 2.6])
_OFFSETS_MM = CORE_OFFSETS_MM.reshape(-1, 3)
_DISTANCES_MM = np.linalg.norm(_OFFSETS_MM, axis=1)
_WINDOW = np.exp(-0.5 * (_DISTANCES_MM / 2.0) ** 2).astype(np.float32)
_RAYS_MM = np.stack(
    np.broadcast_arrays(
        _ALONG_MM[:, None, None], np.outer(np.cos(_ANGLES), RADII_MM), np.outer(np.sin(_ANGLES), RADII_MM)
    ),
    axis=-1,
)


@dataclass(frozen=True, eq=False)
class Rings:
    profiles_hu: np.ndarray
    """By point, cross-section, ray and radius."""
    straightness: np.ndarray
    """By point: the structure tensor's two lesser eigenvalues over its greatest."""

    @property
    def averaged_hu(self) -> np.ndarray:
        """By point, ray and radius: the three middle cross-sections as one, with less noise."""
        return np.asarray(self.profiles_hu[:, 1:-1].mean(axis=1))

    @property
    def rises_hu(self) -> np.ndarray:
        """By point and ray: the height of the wall above the centre."""
        averaged = self.averaged_hu
        return np.asarray(averaged.max(axis=-1) - averaged[..., 0])

    @property
    def wall_distances_mm(self) -> np.ndarray:
        """By point and ray: where it has risen half as far as the weaker rays do in all."""
        risen = self.averaged_hu - self.averaged_hu[..., :1]
        level = np.clip(np.quantile(self.rises_hu, 0.3, axis=1) / 2, 30, 250)[:, None, None]
        highest = np.maximum.accumulate(risen, axis=-1)
        shares = (level - highest[..., :-1]) / np.maximum(np.diff(highest, axis=-1), 1e-3)
        return np.asarray(shares.clip(0, 1).sum(axis=-1) * RADII_MM[1])


def cast_rays(patches: np.ndarray) -> Rings:
    count = patches.shape[-1]
    strengths, frames = np.linalg.eigh(_structure_tensors(patches))
    # An eigenvector's sign is arbitrary. The rays are symmetric under a change of any, so it does not matter.
    near = _DISTANCES_MM < 1.05
    darkness = patches[CORE].reshape(-1, count)[near] + 15 * _DISTANCES_MM[near, None]
    weights = np.exp((darkness.min(axis=0) - darkness) / 15)
    centres_mm = (weights / weights.sum(axis=0)).T @ _OFFSETS_MM[near]
    places_mm = _RAYS_MM.reshape(-1, 3) @ frames.mT + centres_mm[:, None]
    profiles = read_patches(patches, np.arange(count), places_mm).reshape(count, *_RAYS_MM.shape[:-1])
    return Rings(profiles, strengths[:, :2] / np.maximum(strengths[:, 2:], 1e-6))


def ring_features(rings: Rings) -> np.ndarray:
    """What Table 3 cannot see: whether the wall closes all round, how thin it is, and whether it goes on."""
    averaged, profiles = rings.averaged_hu, rings.profiles_hu
    ranks = [0, 1, 2, 3, 6, 10]
    near_rises = averaged[..., :5].max(axis=-1) - averaged[..., 0]
    falls = (np.maximum.accumulate(averaged, axis=-1) - averaged).max(axis=-1)
    by_section = np.sort(profiles[..., :7].max(axis=-1) - profiles[..., 0], axis=-1)[..., :3].mean(axis=-1)
    centres = profiles[:, :, 0, 0]
    contrasts = [
        *(np.sort(values, axis=1)[:, ranks] for values in (rings.rises_hu, near_rises, falls)),
        np.sort(by_section, axis=1),
        np.sort(centres[:, [0, -1]] - centres[:, 2:3], axis=1),
        *(np.sort(averaged, axis=1)[:, rank, 1:] - averaged[:, 0, :1] for rank in (1, 5)),
    ]
    distances = np.sort(rings.wall_distances_mm, axis=1)[:, [0, 3, 6, 9, 11]]
    return np.hstack([np.arcsinh(np.hstack(contrasts) / 40), distances, centres[:, 2:3], rings.straightness])


def _structure_tensors(patches: np.ndarray) -> np.ndarray:
    """Their least eigenvector runs along an airway. The logarithm stops a vessel from outweighing a wall."""
    compressed = np.log(np.maximum(patches, -1024) + 1200)
    core = CORE[0]
    ahead, behind = slice(core.start + 1, core.stop + 1), slice(core.start - 1, core.stop - 1)
    slopes = [
        compressed[(*CORE[:axis], ahead, *CORE[axis + 1 :])]
        - compressed[(*CORE[:axis], behind, *CORE[axis + 1 :])]
        for axis in range(3)
    ]
    products = [[_WINDOW @ (a * b).reshape(len(_WINDOW), -1) for a in slopes] for b in slopes]
    return np.moveaxis(np.array(products), -1, 0)
