"""Joining pieces of airway across a plug, a stenosis or a stretch too thin to see."""

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.airways.tree import DENSE_HU
from airwayvessel.imaging.resample import interpolate
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.forest import Skeleton
from airwayvessel.tubes.sections import unit

_HEADING_MM = 6.5
_END_MM = 4.5
_LEAST_PIECE_MM = 3.0
# Only mucus or tissue explains a long gap. One through aerated lung is an airway with too faint a wall.
_FAINT_GAP_MM = 8.0
_SIDE_GAP_MM = 4.0
_LEAST_COSINE = 0.7
_SIDEWAYS_SLACK_MM = 1.0
# No thin twig leaves a wider tube than this, and the oesophagus lies beside those.
_WIDEST_SIDE_MM = 4.0
_WIDEST_FORK_MM = 5.0
_LEAST_BLUNT_MM = 1.0
_WIDEST_CHILD = 1.2
_AIMED_COSINE = 0.95


class Pieces:
    """The axis points of a skeleton's pieces, each with the direction that its tube runs in there."""

    def __init__(self, skeleton: Skeleton, grid: Volume, ct: Volume) -> None:
        piece = skeleton.piece
        lengths = np.bincount(piece, skeleton.step_mm * skeleton.on_axis)
        rows = np.flatnonzero(skeleton.on_axis & ((lengths >= _LEAST_PIECE_MM)[piece] | (piece == 0)))
        self._ct, self._rows, self._piece = ct, rows, piece[rows]
        self._points = grid.to_ras(skeleton.indices[rows])
        self._nearby = KDTree(self._points)
        self._is_end = skeleton.is_tip[rows] | ((skeleton.parent[rows] < 0) & (self._piece > 0))
        self._radii = skeleton.depth_mm[rows]
        self._widest = np.zeros(len(lengths))
        np.maximum.at(self._widest, self._piece, self._radii)
        self._headings = unit(self._points - grid.to_ras(skeleton.indices[skeleton.ancestors(rows, 5)]))
        ends = np.flatnonzero(self._is_end).tolist()
        for end, near in zip(
            ends, self._nearby.query_ball_point(self._points[ends], _HEADING_MM), strict=True
        ):
            self._settle_end(end, np.compress(self._piece[near] == self._piece[end], near))

    def _settle_end(self, end: int, behind: np.ndarray) -> None:
        """The axis hooks into a corner of a blunt end, so the tube just behind gives its width and course."""
        points, radii = self._points[behind], self._radii[behind]
        distances = np.linalg.norm(points - self._points[end], axis=1)
        self._radii[end] = radii[distances < _END_MM].mean()
        last = distances <= min(2 * self._radii[end], distances.max() / 2)
        if not last.all():
            self._headings[end] = unit(
                np.average(points[last], 0, radii[last] ** 2)
                - np.average(points[~last], 0, radii[~last] ** 2)
            )

    def behind_plugs(self, max_gap_mm: float) -> np.ndarray:
        """Points worth a look: ahead of each airway that ends against something dense."""
        ends = np.flatnonzero(self._is_end & (self._radii > _LEAST_BLUNT_MM))
        ahead = (
            self._points[ends, None] + self._headings[ends, None] * np.arange(1.0, max_gap_mm + 6)[:, None]
        )
        dense = interpolate(self._ct, ahead) > DENSE_HU
        blocked = dense[:, 1:5].sum(axis=1) >= 3
        first_air = np.where(dense[:, 4:].all(axis=1), dense.shape[1] - 1, 4 + dense[:, 4:].argmin(axis=1))
        return np.asarray(ahead[blocked, np.minimum(first_air[blocked] + 3, dense.shape[1] - 1)])

    def bridges(self, max_gap_mm: float) -> list[tuple[int, int]]:
        """The rows that the cheapest bridges join, to each piece that the first reaches by way of any."""
        ends = np.flatnonzero(self._is_end & (self._piece > 0))
        pairs = KDTree(self._points[ends]).sparse_distance_matrix(
            self._nearby, max_gap_mm + _WIDEST_SIDE_MM, output_type="ndarray"
        )
        far, near = ends[pairs["i"]], pairs["j"]
        possible = (self._piece[far] != self._piece[near]) & (self._is_end[near] | (self._piece[near] == 0))
        far, near = far[possible], near[possible]
        costs = self._costs(near, far, max_gap_mm)
        order = np.argsort(costs)[: np.count_nonzero(np.isfinite(costs))]
        far, near = far[order], near[order]

        joined = np.arange(self._piece.max() + 1) == 0
        bridges = []
        while (ready := joined[self._piece[near]] & ~joined[self._piece[far]]).any():
            a, b = near[ready.argmax()], far[ready.argmax()]
            joined[self._piece[b]] = True
            bridges.append((int(self._rows[a]), int(self._rows[b])))
        return bridges

    def _costs(self, near: np.ndarray, far: np.ndarray, max_gap_mm: float) -> np.ndarray:
        """Infinite where the two tubes do not continue each other."""
        span = self._points[far] - self._points[near]
        length = np.linalg.norm(span, axis=1)
        gap = length - self._radii[near] - self._radii[far]
        leaving = ((span * self._headings[near]).sum(axis=1) + _SIDEWAYS_SLACK_MM) / length
        arriving = (-(span * self._headings[far]).sum(axis=1) + _SIDEWAYS_SLACK_MM) / length
        onward = self._is_end[near] & (leaving > _LEAST_COSINE)
        sideways = (gap < _SIDE_GAP_MM) & (leaving > 0) & (self._radii[near] < _WIDEST_SIDE_MM)
        # A plug that starts at a fork leaves no stump, so only the blunt end behind it shows the way.
        from_fork = (
            (self._radii[far] > _LEAST_BLUNT_MM)
            & (self._radii[far] < self._radii[near] * _WIDEST_CHILD)
            & (self._radii[near] < _WIDEST_FORK_MM)
            & (arriving > _AIMED_COSINE)
            & (leaving > 0)
        )
        fits = (onward | sideways | from_fork) & (arriving > _LEAST_COSINE) & (gap < max_gap_mm)
        long = np.flatnonzero(fits & ((gap > _FAINT_GAP_MM) | ~(onward | sideways)))
        middles = self._points[near[long], None] + span[long, None] * np.linspace(0.25, 0.75, 7)[:, None]
        fits[long] = (interpolate(self._ct, middles) > DENSE_HU).all(axis=1)
        bend = 2 - np.minimum(leaving, 1) - np.minimum(arriving, 1)
        # A bronchus is not fed by a twig that happens to end near it.
        widening = np.maximum(self._widest[self._piece[far]] / self._radii[near], 1)
        return np.where(fits, length * (1 + 2 * bend) * widening**3, np.inf)
