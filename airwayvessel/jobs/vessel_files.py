"""What the vessel step writes into OUT."""

import csv
from pathlib import Path

from airwayvessel.contract.jobs import ARTERY_MARK, SUBTREES_FILE, VEIN_MARK, VESSELS_FILE
from airwayvessel.contract.labels import ARTERY, LEFT_LUNG, RIGHT_LUNG, UNDECIDED, VEIN, VESSEL_LABELS
from airwayvessel.imaging.read import Scan
from airwayvessel.imaging.write import write_segmentation
from airwayvessel.jobs.airway_files import Summary
from airwayvessel.vessels.separator import Labelling, VesselTree

SUBTREE_COLUMNS = [
    "subtree_id",
    "label",
    "lung",
    "confidence",
    "length_mm",
    "radius_mm",
    "r_mm",
    "a_mm",
    "s_mm",
]
_LABELS = {ARTERY.value: ARTERY_MARK, VEIN.value: VEIN_MARK}
_LUNGS = {RIGHT_LUNG.value: "right", LEFT_LUNG.value: "left"}


def measures(tree: VesselTree) -> Summary:
    volumes = {name: None if ml is None else round(ml, 2) for name, ml in tree.volumes_ml.items()}
    return {"separation_sure": tree.labelling.is_sure, **volumes}


def write_vessels(tree: VesselTree, scan: Scan, folder: Path) -> None:
    undecided = (tree.labels.voxels == UNDECIDED.value).any()
    write_segmentation(
        tree.labels, VESSEL_LABELS if undecided else (ARTERY, VEIN), scan, folder / VESSELS_FILE
    )


def write_subtrees(labelling: Labelling, folder: Path) -> None:
    with (folder / SUBTREES_FILE).open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(SUBTREE_COLUMNS)
        for n, each in enumerate(labelling.subtrees, 1):
            confidence = None if each.confidence is None else f"{each.confidence:.3f}"
            millimetres = (f"{value:z.2f}" for value in (each.length_mm, each.radius_mm, *each.point_ras))
            table.writerow([n, _LABELS.get(each.label), _LUNGS.get(each.lung), confidence, *millimetres])
