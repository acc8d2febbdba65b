"""How much each voxel looks like the axis of a tube, from the Hessian's eigenvalues."""

from collections.abc import Iterable

import numpy as np

from airwayvessel.tubes.hessian import Curvature

_TINY = np.float32(1e-6)


def frangi(
    shape: Curvature, *, bright: bool, contrast: float, alpha: float = 0.5, beta: float = 0.5
) -> np.ndarray:
    """Frangi's vesselness, from 0 to 1.

    `alpha` sets how strictly plates are rejected and `beta` blobs. Curvature well under `contrast`,
    in the image's units, counts as noise.
    """
    along, weak, strong = _as_dark(shape, bright)
    is_tube = weak > np.abs(along)
    weak, strong = np.maximum(weak, _TINY), np.maximum(strong, _TINY)
    along, weak_squared, strong_squared = along * along, weak * weak, strong * strong
    not_plate = 1 - np.exp(weak_squared / strong_squared * (-0.5 / alpha**2))
    not_blob = np.exp(np.minimum(along / (weak * strong), 1) * (-0.5 / beta**2))
    not_noise = 1 - np.exp(np.maximum((along + weak_squared + strong_squared) * (-0.5 / contrast**2), -30))
    return np.asarray(not_plate * not_blob * not_noise * is_tube)


def multiscale_frangi(
    shapes: Iterable[Curvature], *, bright: bool, contrast: float, alpha: float = 0.5, beta: float = 0.5
) -> tuple[np.ndarray, np.ndarray]:
    """The highest vesselness over the scales, and the scale in mm that gave it (0 where none responds)."""
    best = scale_mm = np.zeros((), np.float32)
    for shape in shapes:
        response = frangi(shape, bright=bright, contrast=contrast, alpha=alpha, beta=beta)
        scale_mm = scale_mm + (response > best) * (shape.scale_mm - scale_mm)
        best = np.maximum(best, response)
    return best, scale_mm


def strain_energy(
    shape: Curvature,
    *,
    bright: bool,
    alpha: float = 0.0,
    beta: float = 0.3,
    nu: float = 0.0,
    kappa: float = 0.8,
) -> np.ndarray:
    """Xiao's strain-energy vesselness, in the image's units. Unlike Frangi's, it stays high at forks.

    `alpha` is the least mean curvature as a share of the greatest, `beta` suppresses step edges, `nu`
    is Poisson's ratio, and `kappa` sets how strictly shapes other than tubes are rejected.
    """
    low, middle, high = _as_dark(shape, bright)
    mean = (low + middle + high) / 3
    greatest = np.maximum(np.maximum(high, -low), _TINY)
    low, middle, high = low - mean, middle - mean, high - mean
    isotropic, deviatoric = 3 * mean * mean, low * low + middle * middle + high * high + _TINY
    energy = np.sqrt((1 - 2 * nu) * isotropic + (1 + nu) * deviatoric)
    anisotropy = np.sqrt(3 * deviatoric / (isotropic + deviatoric))
    # 1 for a tube and -1 for a plate.
    mode = -(54**0.5) * low * middle * high / (deviatoric * np.sqrt(deviatoric))
    tubeness = np.maximum(np.where(anisotropy > 1, (mode + 1) / 2, np.sqrt(anisotropy)), _TINY)
    weight = np.exp(kappa * np.log(tubeness) - np.minimum(beta * shape.slope / greatest, 30))
    return np.asarray(energy * weight * (mean > alpha * greatest))


def _as_dark(shape: Curvature, bright: bool) -> np.ndarray:
    """Rising eigenvalues, with the sign that they would have if the tubes were dark."""
    return -shape.eigenvalues[::-1] if bright else shape.eigenvalues
