"""What the classifier knows about a point: numbers that depend only on the CT within a few millimetres."""

import numpy as np

from airwayvessel.airways.classical.enhancement import Enhanced, enhanced_around
from airwayvessel.airways.classical.patches import CORE_SIDE, SPACING_MM
from airwayvessel.airways.classical.rings import cast_rays, ring_features
from airwayvessel.airways.classical.texture import texture
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.vesselness import strain_energy

_REGION_SIDES_MM = (2.1, 4.9, 7.7)
"""The paper's 3, 7 and 11 voxels."""
TABLE_3_COUNT = 26 * len(_REGION_SIDES_MM)
FEATURE_COUNT = TABLE_3_COUNT + 58


def describe_points(ct: Volume, points_ras: np.ndarray) -> np.ndarray:
    """A row for each point: Table 3 for each region, then the Hessian's eigenvalues and the wall."""
    rows = [describe(maps) for maps in enhanced_around(ct, np.reshape(points_ras, (-1, 3)))]
    return np.vstack([np.empty((0, FEATURE_COUNT)), *rows], dtype=np.float32)


def describe(maps: Enhanced) -> np.ndarray:
    """The rows of `describe_points` for the centres of one stack."""
    strain = np.max([strain_energy(shape, bright=False) for shape in maps.shapes], axis=0)
    responses = np.stack([maps.top_hat_hu, maps.vesselness, maps.connectedness, strain, maps.hef])
    columns = []
    for side_mm in _REGION_SIDES_MM:
        margin = (CORE_SIDE - round(side_mm / SPACING_MM)) // 2
        region = (slice(margin, CORE_SIDE - margin),) * 3
        # The root spreads out the weak responses, among which the hard cases lie.
        columns += [texture(maps.intensity_hu[region]), np.sqrt(responses[:, *region].mean(axis=(1, 2, 3))).T]
    middle = (CORE_SIDE // 2,) * 3
    columns += [np.arcsinh(shape.eigenvalues[:, *middle].T / 15) for shape in maps.shapes]
    return np.hstack([*columns, ring_features(cast_rays(maps.patches))])
