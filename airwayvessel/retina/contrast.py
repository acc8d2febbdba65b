"""A photograph without its lighting and its camera's colour."""

import numpy as np
from PIL import Image
from scipy import ndimage

from airwayvessel.retina.field import Field

_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 12)
_BLOCK = 8
_LIGHTING_PX = 24.0
_LEAST_SPREAD = 0.012


def local_contrast(field: Field) -> np.ndarray:
    """Four planes: each colour against its surroundings, and the surroundings' own brightness."""
    inside = field.inside
    planes = np.empty((4, *inside.shape), np.float32)
    cover = _smooth(inside.astype(np.float32)).clip(1e-4)
    lighting = []
    for colour in range(3):
        planes[colour] = _LOGARITHMS[field.rgb[..., colour]]
        lighting.append(_smooth(planes[colour] * inside) / cover)
        planes[colour] -= _enlarged(lighting[-1])
    brightness = (lighting[0] + lighting[1]) / 2
    planes[3] = _enlarged(brightness - np.median(brightness[cover > 0.5]))
    spreads = np.abs(planes[:, ::4, ::4][:, inside[::4, ::4]]).mean(axis=1) + _LEAST_SPREAD
    # Half of the scale is green's, so that a colour with no signal is not raised to the others' level.
    planes /= 2 * np.sqrt(spreads * np.r_[[spreads[1]] * 3, spreads[3]], dtype=np.float32)[:, None, None]
    return np.clip(planes * inside, -6, 6)


def _smooth(plane: np.ndarray) -> np.ndarray:
    coarse = np.asarray(Image.fromarray(plane).reduce(_BLOCK))
    return ndimage.gaussian_filter(coarse, _LIGHTING_PX / _BLOCK, mode="constant")


def _enlarged(coarse: np.ndarray) -> np.ndarray:
    size = coarse.shape[1] * _BLOCK, coarse.shape[0] * _BLOCK
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BILINEAR))
