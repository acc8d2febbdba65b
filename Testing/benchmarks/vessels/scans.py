"""Arteries and veins on the real scans, each with models that were not trained on it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from airwayvessel.imaging.read import read_ct
from airwayvessel.imaging.volume import bounding_box
from airwayvessel.imaging.write import write_volume
from airwayvessel.pipeline import prepare_vessels
from airwayvessel.vessels.forest import VesselForest
from Testing import shared_data
from Testing.benchmarks.models import analyse_unseen
from Testing.benchmarks.scoring import label_near

NOISE_HU = 30


@dataclass(frozen=True)
class Case:
    ct: object
    airways: object
    forest: object
    separator: object
    tree: object

    @classmethod
    def of(cls, ct, airways, forest):
        separator = prepare_vessels(ct, airways, forest=forest)
        return cls(ct, airways, forest, separator, separator.draw(separator.label()))


@cache
def unseen(name):
    ct = read_ct(shared_data.scan_folder(name)).volume
    return Case.of(
        ct, analyse_unseen(name, ct), VesselForest.shipped().without(shared_data.TRAINING_SCANS.index(name))
    )


def _judged(name):
    """For each labelled point: the label found, and whether that is right."""
    points_ras, is_artery, _ = shared_data.vessel_points(name)
    found = label_near(unseen(name).tree.labels, points_ras)
    return found, found == np.where(is_artery, 1, 2)


def labelled_points():
    for name in shared_data.TRAINING_SCANS:
        found, right = _judged(name)
        subtree = np.unique(shared_data.vessel_points(name)[2], return_inverse=True)[1]
        shares = np.bincount(subtree, right) / np.bincount(subtree)
        yield {
            "scan": name,
            "points": len(right),
            "right_percent": 100 * right.mean(),
            "no_vessel_percent": 100 * np.mean(found == 0),
            "subtrees": len(shares),
            "mostly_right_percent": 100 * np.mean(shares > 0.5),
            "wholly_right_percent": 100 * np.mean(shares == 1),
            "joined_percent": _joined_percent(unseen(name)),
        }


def _joined_percent(case):
    """The share of the centrelines that lies in the largest connected piece of its label."""
    graph, labels = case.separator.graph, case.tree.labels
    labels, joined = labels.crop(bounding_box(labels.voxels)), np.zeros(len(graph.side), bool)
    for value in (1, 2):
        pieces = labels.with_voxels(ndimage.label(labels.voxels == value, np.ones((3, 3, 3)))[0])
        largest = np.bincount(pieces.voxels[pieces.voxels > 0]).argmax()
        joined |= label_near(pieces, graph.points_ras) == largest
    return 100 * np.average(joined, weights=graph.tree.step_mm * graph.shown)


def confidence():
    stated, right = [], []
    for name in shared_data.TRAINING_SCANS:
        labelling, graph = unseen(name).tree.labelling, unseen(name).separator.graph
        rows = np.flatnonzero(graph.shown)
        nearest = rows[KDTree(graph.points_ras[rows]).query(shared_data.vessel_points(name)[0])[1]]
        found, is_right = _judged(name)
        stated += [labelling.subtrees[each].confidence for each in labelling.subtree_of[nearest[found > 0]]]
        right += list(is_right[found > 0])
    for low, high in ((0.5, 0.7), (0.7, 0.9), (0.9, 1.0)):
        chosen = [
            each for each, value in zip(right, stated, strict=True) if low <= value < high + (high == 1)
        ]
        yield {
            "confidence": f"{low} to {high}",
            "points": len(chosen),
            "right_percent": 100 * np.mean(chosen),
        }


def stability():
    for name in shared_data.TRAINING_SCANS:
        case, row = unseen(name), {"scan": name}
        graph = case.separator.graph
        before = label_near(case.tree.labels, graph.points_ras) * graph.shown
        lengths = graph.tree.step_mm * (before > 0)
        lengths *= 100 / lengths.sum()
        for change, ct in (("flipped", _stored_flipped(case.ct)), ("noisy", _noisy(case.ct))):
            after = label_near(
                Case.of(ct, analyse_unseen(name, ct), case.forest).tree.labels, graph.points_ras
            )
            row[f"{change}_relabelled_percent"] = lengths @ ((after > 0) & (after != before))
            row[f"{change}_lost_percent"] = lengths @ (after == 0)
        yield row


def _stored_flipped(ct):
    with TemporaryDirectory() as folder:
        path = Path(folder, "flipped.nrrd")
        write_volume(ct.regridded(ct.voxels[::-1], (ct.shape[0] - 1, 0, 0), (-1, 1, 1)), path, compress=False)
        return read_ct(path).volume


def _noisy(ct):
    noise = NOISE_HU * np.random.default_rng(0).standard_normal(ct.shape, np.float32)
    return ct.with_voxels(np.maximum(np.rint(ct.voxels + noise), -1024).astype(np.int16))
