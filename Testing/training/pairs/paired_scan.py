"""A shared scan with the pairs that its airway tree gives."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from airwayvessel.bronchiectasis.tree_pairs import Bronchi, PairedTree, pair_tree
from airwayvessel.imaging.volume import Volume
from airwayvessel.pipeline import AirwayAnalysis, analyse_walls, prepare_vessels
from airwayvessel.walls.profile import WallProfile
from Testing.benchmarks.found import scan_and_airways
from Testing.training.pairs.labelled_slices import pairs_by_slice

FOLDS = {"a": ("lidc0002", "lidc0295"), "b": ("lidc0293", "r01001")}
"""The scans that each fold's models leave out."""
LABELS = "The pairs are model-labelled, from those scans' airway trees, or simulated."


def fold_of(name):
    return next((fold for fold, names in FOLDS.items() if name in names), None)


def fold_file(fold, shipped):
    """Where a fold has its copy of a shipped model. With no fold, that model itself."""
    if fold is None:
        return shipped
    return Path(__file__).parents[2] / "benchmarks" / "folds" / f"pairs_{fold}" / shipped.name


@dataclass(frozen=True, eq=False)
class PairedScan:
    ct: Volume
    analysis: AirwayAnalysis
    vessels: Volume
    walls: WallProfile
    tree: PairedTree
    pairs_by_slice: list

    @classmethod
    def of(cls, ct, analysis, vessels=None):
        if vessels is None:
            separator = prepare_vessels(ct, analysis)
            vessels = separator.draw(separator.label()).labels
        walls, names = analyse_walls(ct, analysis), analysis.names
        bronchi = Bronchi(
            analysis.tree.branches, names.names, names.lobes, walls.stations, walls.contours, walls.blur
        )
        tree = pair_tree(ct, bronchi, vessels)
        return cls(ct, analysis, vessels, walls, tree, pairs_by_slice(ct, tree))


@cache
def paired_scan(name):
    return PairedScan.of(*scan_and_airways(name))
