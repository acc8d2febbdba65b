"""The paper's stages side by side, and what a shorter airway tree costs."""

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.phantoms.chest import chest_phantom
from airwayvessel.pipeline import analyse_airways
from airwayvessel.vessels import paper
from airwayvessel.vessels.features import Bronchi, describe
from airwayvessel.vessels.forest import VesselForest
from airwayvessel.vessels.reach import reaches
from airwayvessel.vessels.separation import TreeCut, evidence
from Testing import shared_data
from Testing.benchmarks.scoring import dice
from Testing.benchmarks.vessels.scans import Case, unseen

PHANTOM_SEEDS = (1, 2)


def _truth(name):
    """The particle nearest to each labelled point, and whether the point is artery."""
    points_ras, is_artery, _ = shared_data.vessel_points(name)
    return KDTree(unseen(name).separator.graph.points_ras).query(points_ras)[1], is_artery


def paper_stages():
    for name in shared_data.TRAINING_SCANS:
        yield {"case": name, **_f1_scores(unseen(name), *_truth(name))}
    for seed in PHANTOM_SEEDS:
        phantom = chest_phantom(seed)
        case = Case.of(phantom.ct, analyse_airways(phantom.ct), VesselForest.shipped())
        known = phantom.vessels.at(case.separator.graph.points_ras)
        rows = np.flatnonzero((known > 0) & (case.separator.graph.side > 0))
        yield {"case": f"phantom {seed}", **_f1_scores(case, rows, known[rows] == 1)}


def _f1_scores(case, rows, is_artery):
    graph = case.separator.graph
    chance = case.forest.artery_chance(case.separator.features, "paper")
    trusted = paper.trusted(graph, Bronchi.of(case.airways.tree.branches))
    links, near = paper.terminal_links(chance, trusted), trusted[rows]
    return {
        "forest": 100 * dice(chance[rows] > 0.5, is_artery),
        "forest_near_airways": 100 * dice(chance[rows][near] > 0.5, is_artery[near]),
        "cut": 100 * dice(paper.PaperCut(graph, refine=False).solve(links)[rows] > 0, is_artery),
        "refined": 100 * dice(paper.PaperCut(graph).solve(links)[rows] > 0, is_artery),
        "trees": 100 * dice(case.separator.signs[rows] > 0, is_artery),
    }


def pruned_airways():
    for generation in (-1, 3, 4, 5, 6, 7, 8, 99):
        lungs = [lung for name in shared_data.TRAINING_SCANS for lung in _pruned_lungs(name, generation)]
        reached, right, paper_right = zip(*lungs, strict=True)
        yield {
            "generations": {-1: "none", 99: "all"}.get(generation, generation),
            "airway_mm_per_lung": round(np.mean([each.airway_mm for each in reached])),
            "far_percent": round(100 * np.mean([each.far_share for each in reached])),
            "right_percent": 100 * np.mean(right),
            "worst_lung_percent": 100 * np.min(right),
            "paper_right_percent": 100 * np.mean(paper_right),
            "lungs_called_unsure": sum(not each.is_enough for each in reached),
        }


def _pruned_lungs(name, generation):
    """For each lung: the tree's reach, and the share of points that our cut and the paper's get right."""
    case, (rows, is_artery) = unseen(name), _truth(name)
    graph = case.separator.graph
    bronchi = Bronchi.of([each for each in case.airways.tree.branches if each.generation <= generation])
    features = describe(graph, case.ct, bronchi)
    links = paper.terminal_links(case.forest.artery_chance(features, "paper"), paper.trusted(graph, bronchi))
    both = TreeCut(graph).solve(evidence(graph, features, case.forest)), paper.PaperCut(graph).solve(links)
    for reach in reaches(graph, case.airways.lungs, bronchi, features, both[0]):
        yield reach, *(np.mean(((signs[rows] > 0) == is_artery)[reach.own[rows]]) for signs in both)
