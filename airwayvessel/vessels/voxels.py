"""From labelled centrelines to labels on the scan's grid, and the blood volumes that those hold."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.contract.jobs import SECTIONS_MM2
from airwayvessel.contract.labels import ARTERY, LOBES_OF, VEIN
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.paths import voxel_indices
from airwayvessel.tubes.territory import territories
from airwayvessel.vessels.hilum import Tubes
from airwayvessel.vessels.reach import THICKEST_SLICE_MM, slice_step_mm

_HALF_HU = -400
_THIN_MM = 1.5
_GIVEN_MARGIN_MM = 2.0


@dataclass(frozen=True, eq=False)
class Owners:
    """Voxels of vessel, each with its node."""

    indices: np.ndarray
    nodes: np.ndarray


def find_owners(ct: Volume, tubes: Tubes, airways: Volume) -> Owners:
    """A thin vessel is a tube of its measured radius. A wide one is seldom round, and ends at its edge."""
    shown = np.flatnonzero(tubes.signs)
    radii = tubes.radii_mm
    indices, nodes, out_mm = _territories(ct, tubes, shown, np.clip(0.3 * (radii - 1), 0, 1))
    at = tuple(indices.T)
    is_blood = (ct.voxels[at] > _HALF_HU) | (radii[nodes] < _THIN_MM) & (out_mm <= 0)
    is_blood &= airways.voxels[at] == 0
    return Owners(indices[is_blood], nodes[is_blood])


def owners_in(mask: Volume, tubes: Tubes) -> Owners:
    """Of every voxel of a mask."""
    shown = np.flatnonzero(tubes.signs)
    indices = voxel_indices(mask.voxels)
    near, near_nodes, _ = _territories(mask, tubes, shown, np.full(len(tubes.signs), _GIVEN_MARGIN_MM))
    places, claimed = (np.ravel_multi_index(tuple(each.T), mask.shape) for each in (indices, near))
    found = np.minimum(np.searchsorted(claimed, places), len(claimed) - 1)
    nodes, far = near_nodes[found], claimed[found] != places
    nodes[far] = shown[KDTree(tubes.points_ras[shown]).query(mask.to_ras(indices[far]))[1]]
    return Owners(indices, nodes)


def nearest_labels(mask: Volume, points_ras: np.ndarray) -> np.ndarray:
    """A thin vessel's particle can lie just outside its mask."""
    indices = voxel_indices(mask.voxels)
    nearest = KDTree(mask.to_ras(indices), balanced_tree=False).query(points_ras)[1]
    return mask.voxels[tuple(indices[nearest].T)]


def _territories(
    grid: Volume, tubes: Tubes, shown: np.ndarray, margins_mm: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    place = np.full(len(tubes.signs) + 1, -1)
    place[shown] = np.arange(len(shown))
    own = tubes.points_ras[shown], place[tubes.parent[shown]], tubes.radii_mm[shown], margins_mm[shown]
    indices, nodes, out_mm = territories(grid, *own)
    return indices, shown[nodes], out_mm


def blood_volumes(
    labels: Volume, tubes: Tubes, side: np.ndarray, decided: dict[int, bool], lobes: Volume | None
) -> dict[str, float | None]:
    """In millilitres, by name. `side` is each node's lung, and `decided` has the lungs that hold vessels."""
    shows_widths = slice_step_mm(labels) <= THICKEST_SLICE_MM
    owners = owners_in(labels, tubes)
    values, lung = labels.voxels[tuple(owners.indices.T)], side[owners.nodes]
    areas_mm2 = np.pi * tubes.radii_mm[owners.nodes] ** 2
    lobe = lobes.voxels[tuple(owners.indices.T)] if lobes else np.zeros_like(lung)
    regions: dict[str, tuple[np.ndarray, bool | None]] = {"": (lung >= 0, all(decided.values()))}
    for whole, parts in LOBES_OF.items():
        is_decided = decided.get(whole.value, decided.get(0))
        regions[f"{whole.key}_"] = lung == whole.value, is_decided
        regions |= {f"{each.key}_": (lobe == each.value, is_decided) for each in parts}
    kinds = {"vessel": values > 0, "artery": values == ARTERY.value, "vein": values == VEIN.value}
    volumes = {}
    for region, (inside, is_decided) in regions.items():
        for kind, of_kind in kinds.items():
            areas = areas_mm2[inside & of_kind]
            counts = {"volume": len(areas)} | {
                f"{name}_mm2_volume": np.count_nonzero((areas >= low) & (areas < high))
                for name, (low, high) in SECTIONS_MM2.items()
            }
            measured = inside.any() and of_kind.any() and (is_decided or kind == "vessel")
            for name, count in counts.items():
                volumes[f"{region}{kind}_{name}_ml"] = (
                    count * labels.voxel_ml if measured and (shows_widths or name == "volume") else None
                )
    return volumes
