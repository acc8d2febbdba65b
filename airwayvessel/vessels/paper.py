"""The graph cut of Jimenez-Carretero and others, with their parameters. Equation numbers are theirs."""

import numpy as np
from scipy import sparse
from scipy.spatial import ConvexHull, KDTree

from airwayvessel.tubes.cut import cut
from airwayvessel.tubes.ridges import Particles
from airwayvessel.tubes.sections import unit
from airwayvessel.vessels.features import FEWEST_BRONCHUS_POINTS, Bronchi
from airwayvessel.vessels.graph import VesselGraph
from airwayvessel.vessels.interleaving import neighbours

NEIGHBOURHOOD_MM = 3.0
CONNECTIONS = 5
HULL_MARGIN_MM = 20.0
TRUSTED_RADII_MM = (1.0, 4.0)
"""The paper's scales start at 1.5 mm. Our radii have the blur taken off, and few reach that."""
ALPHA = 8.0
"""It weighs the neighbour links, as in equation 1. On the terminal links, as in 2, no label would change."""


def trusted(graph: VesselGraph, bronchi: Bronchi) -> np.ndarray:
    """Equation 6: the particles of middling size within the bronchi's convex hull and its margin."""
    if len(bronchi.radii_mm) < FEWEST_BRONCHUS_POINTS:
        return np.zeros(len(graph.side), bool)
    planes = ConvexHull(bronchi.points_ras, qhull_options="QJ").equations
    inside = (graph.points_ras @ planes[:, :3].T + planes[:, 3]).max(axis=1) < HULL_MARGIN_MM
    return (
        inside
        & (graph.side > 0)
        & (graph.radii_mm >= TRUSTED_RADII_MM[0])
        & (graph.radii_mm < TRUSTED_RADII_MM[1])
    )


def terminal_links(artery_chance: np.ndarray, is_trusted: np.ndarray) -> np.ndarray:
    """The link to the artery terminal less that to the vein terminal."""
    return (2 * artery_chance - 1) * is_trusted


def neighbour_links(particles: Particles) -> np.ndarray:
    """Equations 7 and 8: the nearest few within a ball, and within a cylinder along the vessel."""
    points = particles.points_ras
    pairs = KDTree(points).query_pairs(NEIGHBOURHOOD_MM, output_type="ndarray")
    own, other = np.vstack([pairs, pairs[:, ::-1]]).T
    spans = points[other] - points[own]
    inside = np.linalg.norm(np.cross(spans, particles.directions[own]), axis=1) < NEIGHBOURHOOD_MM / 2
    order = np.lexsort((np.linalg.norm(spans, axis=1), own))
    order = order[inside[order]]
    rank = np.arange(len(order)) - np.searchsorted(own[order], own[order])
    return np.unique(np.sort(np.column_stack([own, other])[order[rank < CONNECTIONS]], axis=1), axis=0)


def refined(particles: Particles, links: np.ndarray) -> np.ndarray:
    """Section 2.2.3. Joining the nearest isolated subtree, again and again, gives a minimum spanning tree."""
    points, count = particles.points_ras, len(particles)
    gaps = neighbours(points, np.arange(count))
    linked = sparse.coo_array((np.ones(len(links)), tuple(links.T)), (count, count))
    piece = sparse.csgraph.connected_components(linked, directed=False)[1]
    gaps = gaps[piece[gaps[:, 0]] != piece[gaps[:, 1]]]
    lengths = np.append(
        np.ones(len(links)), 2 + np.linalg.norm(points[gaps[:, 0]] - points[gaps[:, 1]], axis=1)
    )
    both = sparse.coo_array((lengths, tuple(np.vstack([links, gaps]).T)), (count, count))
    spanning = sparse.csgraph.minimum_spanning_tree(both).tocoo()
    return np.vstack([links, np.column_stack([spanning.row, spanning.col])[spanning.data > 1]])


def link_weights(particles: Particles, links: np.ndarray) -> np.ndarray:
    """Equation 15, which the paper chose of nine that used scale, distance and direction."""
    first, second = particles.directions[links.T]
    spans = np.subtract(*particles.points_ras[links.T])
    along = np.maximum(*(np.abs(np.einsum("ni,ni->n", unit(spans), each)) for each in (first, second)))
    return np.einsum("ni,ni->n", first, second) ** 2 * along**2 / (2 + np.linalg.norm(spans, axis=1))


class PaperCut:
    """Has the methods of `TreeCut`."""

    def __init__(self, graph: VesselGraph, refine: bool = True) -> None:
        particles = graph.tree.particles
        self._links = neighbour_links(particles)
        if refine:
            self._links = refined(particles, self._links)
        self._weights = ALPHA * link_weights(particles, self._links)

    def solve(self, preference: np.ndarray, *guesses: np.ndarray) -> np.ndarray:
        return np.where(cut(self._links, self._weights, preference), 1, -1)
