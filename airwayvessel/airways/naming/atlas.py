"""Where each bronchus usually ends and where it leads, and how well a tree's branches match that."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from airwayvessel.airways.naming.shape import TreeShape
from airwayvessel.contract.names import LOBE_OF
from airwayvessel.tubes.sections import unit

# Name: its end, in RAS millimetres from the carina of an adult; the way to its subtree's tips; and how far
# the end varies. Means over seven model-labelled trees, as docs/models.md lists them.
_ATLAS = {
    "RUL": ((28, -2, -17), (0.71, 0.27, 0.65), 6),
    "RB1": ((31, 0, -3), (0.16, 0.11, 0.98), 7),
    "RB2": ((37, -7, -10), (0.60, -0.65, 0.45), 7),
    "RB3": ((37, 7, -17), (0.46, 0.89, 0.01), 7),
    "RML": ((35, 8, -56), (0.46, 0.76, -0.45), 7),
    "RB4": ((46, 11, -58), (0.78, 0.45, -0.40), 8),
    "RB5": ((39, 18, -59), (0.20, 0.87, -0.46), 8),
    "RB6": ((33, -15, -51), (0.45, -0.89, 0.03), 7),
    "RB7": ((32, -5, -74), (0.00, 0.13, -0.99), 8),
    "RB8": ((47, -6, -78), (0.78, 0.21, -0.58), 9),
    "RB9": ((49, -20, -88), (0.66, -0.16, -0.74), 10),
    "RB10": ((40, -23, -86), (0.18, -0.53, -0.83), 10),
    "LUL": ((-45, -3, -34), (-0.64, 0.53, 0.56), 6),
    "upper division": ((-48, -3, -28), (-0.23, 0.31, 0.92), 6),
    "LB1+2": ((-50, -3, -18), (-0.14, -0.21, 0.97), 8),
    "LB3": ((-53, 4, -25), (-0.31, 0.88, 0.36), 8),
    "lingula": ((-56, 4, -44), (-0.62, 0.55, -0.56), 7),
    "LB4": ((-66, 8, -44), (-0.85, 0.45, -0.20), 9),
    "LB5": ((-60, 12, -54), (-0.39, 0.60, -0.70), 9),
    "LB6": ((-43, -23, -44), (-0.38, -0.92, 0.11), 7),
    "LB7+8": ((-54, -11, -69), (-0.64, 0.15, -0.75), 9),
    "LB9": ((-59, -22, -84), (-0.58, -0.25, -0.78), 10),
    "LB10": ((-50, -25, -76), (-0.12, -0.48, -0.87), 10),
}
ORIGINS = {"RUL": (13, -4, -19), "RML": (27, -7, -47), "LUL": (-34, -8, -36)}
"""Where the bronchi of all but the lower lobes leave the stem."""
_MIDDLES = {
    "RUL": (42, 4, 0),
    "RML": (50, 33, -66),
    "RLL": (50, -20, -82),
    "LUL": (-59, 9, -19),
    "LLL": (-60, -24, -76),
}
"""Of each lobe's tips."""
NAMES = list(_ATLAS)
LOBES = [LOBE_OF.get(name, "LUL") for name in NAMES]
_ENDS, _WAYS, _SPREADS_MM = (np.array(each, float) for each in zip(*_ATLAS.values(), strict=True))
_WAY_SPREAD = np.radians(16)
_SCALES = 1.1 ** np.arange(-10, 4)
_PITCHES, _YAWS = np.arange(-24, 33, 8), (-15, 0, 15)
_LEAST_SCORE = 6.0
"""Of 32: one for each name and three for each fork. Tubes that are no bronchial tree get less."""
_SEGMENT_SHARE, _STEM_SHARE = 0.025, 0.2
_FORK_SPREAD_MM = 4.0
_STEM_FORKS = 4
_HIDDEN_CARINA_MM = np.arange(7, 64, 7)
_ONE_LUNG_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Match:
    carina: int
    """The trachea's last branch. With one lung gone, that runs on into the other's main bronchus."""
    misfits: np.ndarray
    """By branch and by name in NAMES: a sum of squared standard deviations."""
    score: float
    carina_ras: np.ndarray
    turn: np.ndarray
    """From RAS, with the tree's size taken out."""

    def in_atlas(self, points_ras: np.ndarray) -> np.ndarray:
        return (points_ras - self.carina_ras) @ self.turn


def nearest_lobes(places: np.ndarray) -> np.ndarray:
    distances = np.linalg.norm(places[:, None] - np.array(list(_MIDDLES.values())), axis=2)
    return np.array(list(_MIDDLES))[distances.argmin(axis=1)]


def match_atlas(shape: TreeShape) -> Match | None:
    """The carina, size and lean with which most names find a branch. None for tubes that are no such tree."""
    trachea = shape.branches[0]
    matches = [_posed(shape, fork, shape.ends_ras[fork]) for fork in shape.stem[:_STEM_FORKS]]
    share_right = np.mean(shape.ends_ras[:, 0] > trachea.midpoint_ras[0])
    if min(share_right, 1 - share_right) < _ONE_LUNG_SHARE:
        matches += [_posed(shape, 0, at) for at in trachea.points_at(trachea.length_mm - _HIDDEN_CARINA_MM)]
    best = max(matches, key=lambda each: each.score)
    return best if best.score >= _LEAST_SCORE else None


def _posed(shape: TreeShape, carina: int, carina_ras: np.ndarray) -> Match:
    rows = np.flatnonzero(shape.below(carina) & shape.is_central)
    misfits = np.full((len(shape.parents), len(NAMES)), np.inf)
    if not len(rows):
        return Match(carina, misfits, 0.0, carina_ras, np.eye(3))
    angles = np.array(list(product(_PITCHES, _YAWS)))
    turns = Rotation.from_euler("xz", angles, degrees=True).as_matrix()
    ends, ways = (shape.ends_ras[rows] - carina_ras) @ turns, shape.ways[rows] @ turns
    scales = _SCALES[:, None, None, None]
    squared = (
        (ends**2).sum(axis=2)[..., None] / scales**2 - 2 * (ends @ _ENDS.T) / scales + (_ENDS**2).sum(axis=1)
    )
    every = squared / _SPREADS_MM**2 + 2 * (1 - ways @ unit(_WAYS).T) / _WAY_SPREAD**2
    unusual = ((angles / 40) ** 2).sum(axis=1) + np.log(_SCALES[:, None]) ** 2
    shares = shape.lengths_mm[rows] / shape.lengths_mm[carina]
    # Among the many twigs, some would match in any pose.
    every += 4 * np.log(np.minimum(shares / _SEGMENT_SHARE, 1))[:, None] ** 2
    forks = ends[:, shares > _STEM_SHARE, None] / scales[..., None] - np.array(list(ORIGINS.values()))
    at_forks = (forks**2).sum(axis=4).min(axis=2, initial=np.inf) / _FORK_SPREAD_MM**2
    scores = np.exp(-every.min(axis=2) / 8).sum(axis=2) + 3 * np.exp(-at_forks / 8).sum(axis=2) - unusual
    pose = np.unravel_index(scores.argmax(), scores.shape)
    misfits[rows] = every[pose]
    return Match(carina, misfits, float(scores[pose]), carina_ras, turns[pose[1]] / _SCALES[pose[0]])
