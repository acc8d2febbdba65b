"""Train the vessel forest that ships: python -m Testing.training.train_forest"""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from airwayvessel.imaging.read import read_ct
from airwayvessel.vessels.features import Bronchi, describe
from airwayvessel.vessels.forest import SHIPPED_PATH, VesselForest
from airwayvessel.vessels.graph import trace_vessels
from airwayvessel.vessels.separation import TreeCut
from Testing import shared_data
from Testing.benchmarks.models import analyse_unseen

SEED = 0
SHARES = {99: 0.45, 6: 0.2}
"""For the airway tree down to a generation, the share of particles taken. A short tree is learnt too."""


def labels_from_points(graph, name):
    """The labelled points, spread by the trees and their interleaving alone: no other scan has a say."""
    points_ras, is_artery, _ = shared_data.vessel_points(name)
    distances, rows = KDTree(graph.points_ras).query(points_ras)
    tree = graph.tree
    children = np.flatnonzero(tree.parent >= 0)
    lengths = (tree.step_mm + 8 * np.nan_to_num(tree.cost))[children]
    links = sparse.csr_array((lengths, (children, tree.parent[children])), (len(tree.parent),) * 2)
    to_artery, to_vein = (
        sparse.csgraph.dijkstra(links, False, rows[(is_artery == kind) & (distances < 2)], min_only=True)
        for kind in (True, False)
    )
    return TreeCut(graph).solve(3 * (np.exp(-to_artery / 12) - np.exp(-to_vein / 12))) > 0


def samples_of(name, ct, analysis, graph, rng):
    is_artery = labels_from_points(graph, name)
    # Wide vessels are few, and decide the most.
    worth = (graph.side > 0) * np.clip(graph.radii_mm / 0.9, 0.5, 2.2)
    for generation, share in SHARES.items():
        bronchi = Bronchi.of([each for each in analysis.tree.branches if each.generation <= generation])
        taken = rng.random(len(worth)) < share * worth
        yield describe(graph, ct, bronchi)[taken], is_artery[taken]


def trained(cases):
    rng = np.random.default_rng(SEED)
    parts = [(n, *part) for n, case in enumerate(cases) for part in samples_of(*case, rng)]
    sources, features, labels = zip(*parts, strict=True)
    provenance = shared_data.provenance(
        shared_data.TRAINING_SCANS, "Their artery and vein points are model-labelled."
    )
    sources = np.repeat(sources, list(map(len, labels)))
    return VesselForest.trained(np.vstack(features), np.concatenate(labels), sources, provenance)


def cases():
    for name in shared_data.TRAINING_SCANS:
        ct = read_ct(shared_data.scan_folder(name)).volume
        analysis = analyse_unseen(name, ct)
        yield name, ct, analysis, trace_vessels(ct, analysis.lungs, analysis.tree.labels)


if __name__ == "__main__":
    trained(cases()).save(SHIPPED_PATH)
