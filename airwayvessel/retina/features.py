"""The paper's 92 features of a sub-segment's averaged profile."""

import numpy as np
from PIL import Image
from scipy import ndimage

from airwayvessel.retina.field import Field
from airwayvessel.retina.profiles import Edges, SubSegments, averaged

FEATURE_COUNT = 92
_MEDIAN_PAPER_PX = 125
_MEDIAN_CELLS = 9
_ACROSS = np.linspace(-0.75, 0.75, 19)
"""In diameters from the middle. The outer area is all of it."""
_CENTRAL, _INNER = np.abs(_ACROSS) < 0.51, np.abs(_ACROSS) < 0.26


def profile_features(
    field: Field, pieces: SubSegments, edges: Edges, lengths: np.ndarray, paper_pixel: float
) -> np.ndarray:
    """A row for each sub-segment. Those with no width have NaN in theirs."""
    places = pieces.places(np.nan_to_num(edges.middles[:, None] + edges.widths[:, None] * _ACROSS))
    hsv = np.array(Image.fromarray(field.rgb).convert("HSV"))
    hsv[..., 0] += 128  # or the reds of a fundus would lie at both ends of the scale
    # The median is taken on cells: on pixels it would take a minute.
    cell = max(round(_MEDIAN_PAPER_PX * paper_pixel / _MEDIAN_CELLS), 1)
    columns = []
    for plane in np.moveaxis(np.dstack([field.rgb, hsv]), -1, 0):
        lighting = ndimage.median_filter(plane[::cell, ::cell], _MEDIAN_CELLS)
        raw, smooth = averaged(plane, places), averaged(lighting, places / cell)
        columns += [*_of_profile(raw), *_of_profile(raw - smooth), smooth[:, len(_ACROSS) // 2]]
    return np.column_stack([*columns, edges.widths / paper_pixel, lengths[pieces.segment] / paper_pixel])


def standardised(features: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """Not in the paper, which has one camera. The last two features are sizes, and stay as they are."""
    if not peers.any():
        return features
    colours = features[:, :-2]
    scores = (colours - colours[peers].mean(axis=0)) / (colours[peers].std(axis=0) + 1e-3)
    return np.column_stack([scores, features[:, -2:]])


def _of_profile(profile: np.ndarray) -> list[np.ndarray]:
    middle = len(_ACROSS) // 2
    floor = (profile[:, : middle + 1].min(axis=1) + profile[:, middle:].min(axis=1)) / 2
    height = profile[:, [0, -1]].mean(axis=1) - floor
    central_height = profile[:, _INNER].max(axis=1) - floor
    central = profile[:, _CENTRAL]
    return [
        height,
        central_height,
        height / (central_height + 1),  # one grey level keeps it finite where there is no reflex
        *(measure(area, axis=1) for measure in (np.mean, np.std) for area in (central, profile)),
    ]
