"""The conservative first tree: the air that joins the trachea, at a threshold that does not yet leak."""

import numpy as np
from scipy import ndimage

from airwayvessel.contract.errors import InputError
from airwayvessel.imaging.volume import Volume, bounding_box
from airwayvessel.tubes.morphology import close, dilate
from airwayvessel.tubes.paths import voxel_indices

_REACH_MM = 30.0
"""How far past the trunk the first tree may go. The directional tubes do the rest more safely."""
_SMOOTHING_MM = 0.6
_RISES_HU = np.arange(10, 101, 15)
"""Thresholds over the trunk's own air, which reads differently on every scanner."""
_LEAK_ML = 2.0
"""One rise of the threshold adds less than this in real branches."""
_TRUNK_RIM_MM = 3.0
_AIR_HU = -800
_CLOSING_MM = 0.8
_RIM_MM = 1.4
_RIM_HU = -700


def grow_first_tree(ct: Volume, trunk: Volume, root_ras: np.ndarray) -> Volume:
    """A mask on a box of the CT's grid. It stops at the root, above which air leads out of the body."""
    around = _around_trunk(ct, trunk, root_ras)
    smoothed = ndimage.gaussian_filter(
        around.voxels, _SMOOTHING_MM / ct.spacing_mm, output=np.float32, truncate=2
    )
    in_trunk = _on_grid(trunk, around)
    tree = seeds = in_trunk & (smoothed < _AIR_HU)
    if not seeds.any():
        raise InputError("The trachea holds no air in this scan. Put the seed inside an open airway.")
    beyond_trunk = ~dilate(in_trunk, ct.spacing_mm, _TRUNK_RIM_MM)
    reached_ml, safe = 0.0, seeds
    for threshold in np.median(smoothed[seeds]) + _RISES_HU:
        grown = joined_to(seeds | (smoothed < threshold), seeds)
        grown_ml = np.count_nonzero(grown & beyond_trunk) * ct.voxel_ml
        if grown_ml - reached_ml > _LEAK_ML:
            # A leak starts small, so the threshold before this one is not trusted either.
            tree = safe
            break
        safe, tree, reached_ml = tree, grown, grown_ml
    closed = close(tree, ct.spacing_mm, _CLOSING_MM) & (smoothed < _AIR_HU) | tree
    return around.with_voxels(_without_holes(closed))


def with_rim(ct: Volume, first: Volume) -> np.ndarray:
    """The first tree on the CT's whole grid, with the partly filled voxels that its threshold left out."""
    start = np.rint(ct.to_index(first.to_ras([0, 0, 0]))).astype(int)
    box = tuple(map(slice, start, start + first.shape))
    rim = dilate(first.voxels, ct.spacing_mm, _RIM_MM) & (ct.voxels[box] < _RIM_HU)
    mask = np.zeros(ct.shape, bool)
    mask[box] = joined_to(first.voxels | rim, first.voxels)
    return mask


def joined_to(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The pieces of a mask that hold a seed."""
    pieces, count = ndimage.label(mask)
    holds_seed = np.zeros(count + 1, bool)
    holds_seed[pieces[seeds]] = True
    holds_seed[0] = False
    return np.asarray(holds_seed[pieces])


def _without_holes(mask: np.ndarray) -> np.ndarray:
    border = np.ones(mask.shape, bool)
    border[1:-1, 1:-1, 1:-1] = False
    return ~joined_to(~mask, border)


def _around_trunk(ct: Volume, trunk: Volume, root_ras: np.ndarray) -> Volume:
    indices = ct.to_index(trunk.to_ras(voxel_indices(trunk.voxels)))
    low = np.maximum(indices.min(axis=0) - _REACH_MM / ct.spacing_mm, 0).astype(int)
    high = (indices.max(axis=0) + _REACH_MM / ct.spacing_mm).astype(int) + 1
    high[0] = round(max(indices[:, 0].max(), ct.to_index(root_ras)[0])) + 1
    return ct.crop(tuple(slice(*span) for span in zip(low, high, strict=True)))


def _on_grid(mask: Volume, grid: Volume) -> np.ndarray:
    mask = mask.crop(bounding_box(mask.voxels))
    to_mask = np.linalg.inv(mask.index_to_ras) @ grid.index_to_ras
    nearest = ndimage.affine_transform(
        mask.voxels, to_mask, output_shape=grid.shape, order=0, mode="grid-constant"
    )
    return np.asarray(nearest != 0)
