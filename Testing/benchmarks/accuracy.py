"""Coverage, length, leak and width on the real scans."""

from airwayvessel.imaging.read import read_ct
from Testing import shared_data
from Testing.benchmarks.models import analyse_unseen
from Testing.benchmarks.scoring import score_airways


def real_scans(method):
    for name in shared_data.SCANS:
        ct = read_ct(shared_data.scan_folder(name)).volume
        tree = analyse_unseen(name, ct, method).tree
        score = score_airways(ct, tree.labels, shared_data.reference(name))
        yield {"scan": name, **score, "tree_length_mm": tree.length_mm, "branches": len(tree.branches)}
