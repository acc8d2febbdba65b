"""What the vessel step writes into OUT."""

from pathlib import Path

from airwayvessel.contract.jobs import ARTERY_MARK, SUBTREES_FILE, VEIN_MARK, VESSELS_FILE
from airwayvessel.contract.labels import ARTERY, LEFT_LUNG, RIGHT_LUNG, UNDECIDED, VEIN, VESSEL_LABELS
from airwayvessel.imaging.read import Scan
from airwayvessel.imaging.write import write_segmentation
from airwayvessel.jobs.output_folder import Summary
from airwayvessel.jobs.tables import Columns, position_columns, write_table
from airwayvessel.vessels.separator import Labelling, VesselTree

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
    subtrees = labelling.subtrees
    columns: Columns = {
        "subtree_id": range(1, len(subtrees) + 1),
        "label": [_LABELS.get(each.label) for each in subtrees],
        "lung": [_LUNGS.get(each.lung) for each in subtrees],
        **{
            name: [getattr(each, name) for each in subtrees]
            for name in ("confidence", "length_mm", "radius_mm")
        },
        **position_columns([each.point_ras for each in subtrees]),
    }
    write_table(columns, folder / SUBTREES_FILE)
