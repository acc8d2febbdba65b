"""The whole product on a generated chest, whose airways are known."""

from os import PathLike
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.contract.jobs import AirwayJob
from airwayvessel.contract.labels import LUMEN
from airwayvessel.contract.progress import Progress, silent, within
from airwayvessel.imaging.orientation import Orientation
from airwayvessel.imaging.read import Scan
from airwayvessel.imaging.volume import Volume
from airwayvessel.imaging.write import write_segmentation, write_volume
from airwayvessel.jobs.airway_files import summarise, write_analysis
from airwayvessel.jobs.first_run import explaining_first_run
from airwayvessel.jobs.output_folder import OutputFolder, Summary, publish
from airwayvessel.phantoms.chest import chest_phantom
from airwayvessel.pipeline import analyse_airways
from airwayvessel.tubes.centreline import trace_centrelines

PHANTOM_CT_FILE = "phantom_ct.nrrd"
PHANTOM_AIRWAYS_FILE = "phantom_airways.seg.nrrd"
_FOUND_WITHIN_MM = 1.0
_SAMPLE_MM = 0.5


def run_demo(out: str | PathLike[str], progress: Progress = silent) -> Summary:
    """Write a phantom and its analysis into `out`. The summary also says how much of the tree was found."""
    folder = OutputFolder(Path(out))
    job = AirwayJob(PHANTOM_CT_FILE, str(out), case_id="phantom")
    with explaining_first_run(progress) as report:
        report("Generating a chest phantom", 0.0)
        phantom = chest_phantom()
        analysis = analyse_airways(phantom.ct, job.parameters, progress=within(report, 0.35, 0.85))
        report("Comparing with the known tree", 0.85)
        score = score_against(phantom.airways, analysis.tree.labels)
    progress("Writing the results", 0.9)
    scan = Scan(phantom.ct, Orientation(), [])
    with folder.staging() as stage:
        write_volume(phantom.ct, stage / PHANTOM_CT_FILE, compress=False)
        truth = phantom.airways.with_voxels(phantom.airways.voxels != 0)
        write_segmentation(truth, [LUMEN], scan, stage / PHANTOM_AIRWAYS_FILE)
        write_analysis(analysis, scan, stage)
        summary = publish(folder, stage, summarise(analysis, job, []) | score)
    progress("Done", 1.0)
    return summary


def score_against(known: Volume, found: Volume) -> Summary:
    """The known tree's length, and the share of its centreline that the found mask reaches."""
    branches = trace_centrelines(known)
    points = np.concatenate([each.points_at(np.arange(0, each.length_mm, _SAMPLE_MM)) for each in branches])
    distances_mm, _ = KDTree(found.to_ras(np.argwhere(found.voxels))).query(points)
    return {
        "known_tree_length_mm": round(sum(each.length_mm for each in branches), 1),
        "known_tree_found_percent": round(100 * float(np.mean(distances_mm <= _FOUND_WITHIN_MM)), 1),
    }
