"""Names and lobes on real trees: pictures to check by eye, and what changes when a lobe is cut away."""

import numpy as np
from PIL import Image, ImageDraw

from airwayvessel.airways.naming.names import name_branches
from airwayvessel.airways.naming.shape import TreeShape
from airwayvessel.contract.labels import LOBE_LABELS
from airwayvessel.contract.names import SEGMENTS
from airwayvessel.tubes.centreline import trace_centrelines
from Testing import shared_data
from Testing.benchmarks.found import scan_and_airways
from Testing.pruned_trees import without

_COLOURS = {each.name: each.colour for each in LOBE_LABELS}
_PX_PER_MM = 2.2
_VIEW_PX = 560


def without_lobes(pictures):
    trees = {name: scan_and_airways(name)[1].tree.branches for name in shared_data.SCANS}
    for name in (*shared_data.TRAINING_TREES, *shared_data.LEFT_OUT_TREES):
        trees[name] = trace_centrelines(shared_data.tree(name))
    for name, branches in trees.items():
        whole, shape = name_branches(branches), TreeShape(branches)
        if pictures:
            _picture(branches, whole).save(pictures / f"names_{name}.png")
        lobes = [lobe for lobe in SEGMENTS if lobe in whole.lobes]
        changes = np.zeros(4, int)
        for lobe in lobes:
            left, sources = without(branches, ~shape.above((whole.lobes != "") & (whole.lobes != lobe)))
            found, kept = name_branches(left), sources >= 0
            names, old = found.names[kept], whole.names[sources[kept]]
            lobe_changes = np.sum(found.lobes[kept] != whole.lobes[sources[kept]])
            changes += lobe_changes, kept.sum(), np.sum((names != "") & (names != old)), np.sum(names != "")
        yield {
            "tree": name,
            "lobes": len(lobes),
            "segments_named": len(set(whole.segments) - {""}),
            "lobe_changed_percent": 100 * changes[0] / changes[1],
            "name_changed_percent": 100 * changes[2] / changes[3],
        }


def _picture(branches, names):
    """From the front, and each lung from the side."""
    picture = Image.new("RGB", (3 * _VIEW_PX, _VIEW_PX))
    drawing, middle = ImageDraw.Draw(picture), branches[0].points_ras[-1] - (0, 0, 40)
    for view, (axis, side) in enumerate(((0, ""), (1, "R"), (1, "L"))):
        for branch, name, lobe in zip(branches, names.names, names.lobes, strict=True):
            if not lobe or lobe.startswith(side):
                places = (middle - branch.points_ras)[:, [axis, 2]] * _PX_PER_MM + np.array(
                    [view + 0.5, 0.5]
                ) * _VIEW_PX
                drawing.line(places.ravel().tolist(), _COLOURS.get(lobe, "grey"), 3 if name else 1)
                if bool(side) == (name not in (lobe, "") and bool(lobe)):
                    drawing.text(places[-1].tolist(), name, "white")
    return picture
