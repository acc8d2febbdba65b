"""Crossings told from bifurcations, and labels that agree with both."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from airwayvessel.retina.segments import Segments

TIP, JOINT, BIFURCATION, CROSSING, TANGLE = "tip", "joint", "bifurcation", "crossing", "tangle"

_ARM_PX = 14
_STRAIGHT = 0.7
"""The cosine of the largest turn that a vessel makes through a crossing."""
# In log odds. A side branch counts for less: it may be another vessel that ends under this one.
_THROUGH, _BRANCH, _OPPOSITE = 5.0, 3.0, -1.0
_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Junctions:
    kinds: dict[int, str]
    links: np.ndarray
    """Two segments and the junction where they meet, in each row."""
    couplings: np.ndarray
    """The log odds that the two have the same label."""


def join(segments: Segments) -> Junctions:
    arms: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for n in np.flatnonzero(~segments.is_neck).tolist():
        for junction, path in zip(
            segments.ends[n], (segments.paths[n], segments.paths[n][::-1]), strict=True
        ):
            away = path[min(_ARM_PX, len(path) - 1)] - path[min(2, len(path) - 2)]
            arms[int(junction)].append((n, away / max(np.hypot(*away), 1e-6)))
    kinds, links, couplings = {}, [], list[float]()
    for junction, own in arms.items():
        members = [n for n, _ in own]
        directions = np.array([direction for _, direction in own])
        kinds[junction], pairs = _pairs(-directions @ directions.T, segments.rough_widths[members])
        links += [(members[a], members[b], junction) for a, b in pairs]
        couplings += pairs.values()
    return Junctions(kinds, np.array(links, int).reshape(-1, 3), np.array(couplings))


def _pairs(straightness: np.ndarray, widths: np.ndarray) -> tuple[str, dict[tuple[int, int], float]]:
    count = len(widths)
    if count < 3:  # a joint is where a centreline was cut between two labels
        return (TIP if count == 1 else JOINT), {}
    fit = straightness - 0.5 * np.abs(np.log(widths[:, None] / widths))
    ranked = sorted(combinations(range(count), 2), key=lambda pair: -fit[pair])
    if count == 3:
        a, b = ranked[0]
        return BIFURCATION, {(a, b): _THROUGH, (a if widths[a] > widths[b] else b, 3 - a - b): _BRANCH}
    through: list[tuple[int, int]] = []
    for pair in ranked:
        if straightness[pair] > _STRAIGHT and not any(set(pair) & set(each) for each in through):
            through.append(pair)
    pairs = dict.fromkeys(through, _THROUGH)
    if count == 4 and len(through) == 2:
        return CROSSING, pairs | {(through[0][0], through[1][0]): _OPPOSITE}
    return TANGLE, pairs


def consistent(evidence: np.ndarray, junctions: Junctions) -> np.ndarray:
    """Each segment's log odds of artery, given its neighbours' too.

    By belief propagation: a minimum cut can neither ask for opposite labels nor say how sure it is.
    """
    sources, targets = junctions.links[:, :2].T.ravel(), junctions.links[:, 1::-1].T.ravel()
    pull = np.tile(np.tanh(junctions.couplings / 2), 2)
    messages, beliefs = np.zeros(len(pull)), evidence
    for _ in range(_ROUNDS):
        others = beliefs[sources] - np.roll(messages, len(pull) // 2)
        messages = messages / 2 + np.arctanh(pull * np.tanh(others / 2))
        beliefs = evidence + np.bincount(targets, messages, len(evidence))
    return beliefs


def heads(segments: Segments, origin: np.ndarray) -> np.ndarray:
    """Which end of each segment, 0 or 1, is nearer to the origin along the vessels."""
    tips = np.array([path[[0, -1]] for path in segments.paths])
    way = np.full(segments.ends.max() + 1, np.inf)
    # A piece that hangs on nothing is reached across the background, at a higher price.
    np.minimum.at(way, segments.ends, 3 * np.linalg.norm(tips - origin, axis=2))
    while ((onward := way[segments.ends[:, ::-1]] + segments.lengths[:, None]) < way[segments.ends]).any():
        np.minimum.at(way, segments.ends, onward)
    return way[segments.ends].argmin(axis=1)


def subtree(root: int, segments: Segments, junctions: Junctions, head_ends: np.ndarray) -> list[int]:
    """A segment and all that branches from it away from the disc, straight on through crossings."""
    starts = segments.ends[np.arange(len(segments)), head_ends]
    tails = segments.ends[np.arange(len(segments)), 1 - head_ends]
    same = junctions.links[junctions.couplings > 0]
    found = [root]
    for parent in found:
        onward = starts == tails[parent]
        if junctions.kinds.get(int(tails[parent])) != BIFURCATION:
            pairs = same[(same[:, 2] == tails[parent]) & (same[:, :2] == parent).any(axis=1), :2]
            onward &= np.isin(np.arange(len(segments)), pairs)
        found += [n for n in np.flatnonzero(onward).tolist() if n not in found]
    return found
