"""Reading an image in rings around a tube's axis."""

import numpy as np

from airwayvessel.imaging.resample import interpolate
from airwayvessel.imaging.volume import Volume


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


def across(directions: np.ndarray, count: int) -> np.ndarray:
    """For each unit direction, `count` unit vectors at right angles to it, evenly spread."""
    first = unit(np.cross(directions, np.eye(3)[np.abs(directions).argmin(axis=1)]))
    angles = np.arange(count)[:, None] * 2 * np.pi / count
    return first[:, None] * np.cos(angles) + np.cross(directions, first)[:, None] * np.sin(angles)


def rings(
    image: Volume,
    points_ras: np.ndarray,
    directions: np.ndarray,
    radii_mm: np.ndarray,
    rays: int,
    step_mm: float,
) -> np.ndarray:
    """Values by section, point, radius and ray. The three sections are `step_mm` apart along the tube."""
    samples = points_ras[:, None, None] + radii_mm[..., None, None] * across(directions, rays)[:, None]
    steps = step_mm * directions[:, None, None]
    return np.array([interpolate(image, each) for each in (samples - steps, samples, samples + steps)])
