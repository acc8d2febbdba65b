"""Where each chain may leave another, and how unlike a real fork that would be.

Costs add up like negative log likelihoods: a clean fork costs about 1, and a mere contact 5 or more.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.imaging.resample import interpolate
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.chains import Chains
from airwayvessel.tubes.sections import unit

DEAREST = 9.0
CONTACT = 5.0
"""A dearer joint may be a mere contact."""

_NECK_COST = 2.5
_GAP_COST = 0.15
_WIDENING_COST = 4.0
_TURN_COST = 2.5
_SIDE_COST = 1.0
"""Of leaving a chain's side. Going on from its tip is free, since a vessel does not just end."""
_WORST_AIM = 2.8
_LONGEST_GAP = 10.0
"""In radii, and for thin vessels in millimetres."""
_CANDIDATES = 40
_WIDE_MM = 2.5
_CHAMBER_MM = 9.0


@dataclass(frozen=True, eq=False)
class Joints:
    """One row for each way in which an end of a chain could hang from a particle of another: its stock."""

    end: np.ndarray
    """Twice the chain's number, plus 1 for its last particle."""
    row: np.ndarray
    stock: np.ndarray
    costs: np.ndarray
    """n by 2: if the stock's chain runs from its first particle to its last, and if it runs backward."""


def possible_joints(chains: Chains, depth_mm: Volume) -> Joints:
    points, radii = chains.particles.points_ras, chains.particles.radii_mm
    ends = np.column_stack([chains.firsts, chains.lasts]).ravel()
    inward = np.tile([1, -1], len(chains.firsts))
    behind = np.stack([chains.shifted(ends, inward * steps) for steps in range(5)], axis=1)
    headings = unit(chains.particles.directions[behind[:, :4]].sum(axis=1)) * -inward[:, None]
    calibres = np.median(radii[behind], axis=1)

    end, stock = _pairs(points, radii, points[ends] + 4 * headings)
    spans = points[stock] - points[ends[end]]
    lengths, ahead = np.linalg.norm(spans, axis=1), np.einsum("ni,ni->n", spans, headings[end])
    miss = np.where(ahead > 0, np.sqrt(np.maximum(lengths**2 - ahead**2, 0)), lengths - ahead)
    aim = miss / (0.5 * radii[stock] + 0.25 * calibres[end] + 0.3 + 0.2 * np.maximum(ahead, 0))
    gaps = np.maximum(lengths - radii[stock] - calibres[end], 0) / np.maximum(calibres[end], 1)
    keep = (aim < _WORST_AIM) & (gaps < _LONGEST_GAP) & (chains.of_row[stock] != end // 2)
    end, stock, spans, aim, gaps = (each[keep] for each in (end, stock, spans, aim, gaps))

    necks = _necks(depth_mm, points[ends[end]], spans, np.minimum(calibres[end], radii[stock]))
    shared = np.where(aim < 1, aim**2, 2 * aim - 1) + _NECK_COST * necks + _GAP_COST * gaps
    costs = np.column_stack(
        [shared + _fork_costs(chains, stock, sign, -headings[end], calibres[end]) for sign in (1, -1)]
    )
    keep = costs.min(axis=1) < DEAREST
    return Joints(end[keep], ends[end[keep]], stock[keep], costs[keep])


def _pairs(points: np.ndarray, radii: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each place's number with the particles around it. Wide ones are sparse, and sought apart."""
    pairs = []
    for chosen, count in ((radii <= _WIDE_MM, _CANDIDATES), (radii > _WIDE_MM, _CANDIDATES // 3)):
        rows = np.flatnonzero(chosen)
        _, near = KDTree(points[rows]).query(places, count)
        place, rank = np.nonzero(near < len(rows))
        pairs.append((place, rows[near[place, rank]]))
    return np.hstack(pairs)


def _necks(depth_mm: Volume, starts: np.ndarray, spans: np.ndarray, narrower: np.ndarray) -> np.ndarray:
    """A branch is at least its own width all the way into its parent. Two vessels that touch have a waist."""
    way = starts[:, None] + spans[:, None] * np.linspace(0.1, 0.9, 7)[:, None]
    lack = np.maximum(1 - interpolate(depth_mm, way) / narrower[:, None], 0)
    return lack.max(axis=1) + lack.mean(axis=1) * np.linalg.norm(spans, axis=1) / 2 / np.maximum(narrower, 1)


def _fork_costs(
    chains: Chains, stock: np.ndarray, sign: int, courses: np.ndarray, calibres: np.ndarray
) -> np.ndarray:
    """A path that turns sharply or widens outward has changed trees. `sign` is the way the stock runs."""
    upstream = chains.running_mean(chains.particles.radii_mm, range(0, -4 * sign, -sign))[stock]
    flows = sign * unit(chains.running_mean(chains.particles.directions, range(-2, 3)))[stock]
    widening = np.log(calibres / upstream)
    # A twig may leave at a right angle, but not a branch nearly as wide as its parent.
    least_cosine = np.clip(0.75 + 0.9 * widening, 0, 0.75)
    turn = np.maximum(least_cosine - np.einsum("ni,ni->n", flows, courses), 0) * (upstream < _CHAMBER_MM)
    to_tip = np.abs((chains.lasts if sign > 0 else chains.firsts)[chains.of_row[stock]] - stock)
    return (
        _TURN_COST * turn
        + _WIDENING_COST * np.maximum(widening - 0.05, 0)
        + _SIDE_COST * np.minimum(to_tip / 3, 1)
    )
