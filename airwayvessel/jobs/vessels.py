"""The arteries and veins of a CT, from files to files."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.jobs import ARTERY_MARK, FOREST_FILE, VEIN_MARK, VesselJob
from airwayvessel.contract.labels import PAINT_LABELS, VESSEL_LABELS
from airwayvessel.contract.progress import Progress, silent, within
from airwayvessel.imaging.masks import sample_points
from airwayvessel.imaging.read import Scan, read_mask
from airwayvessel.imaging.volume import Volume
from airwayvessel.jobs.airway_files import summarise, write_analysis
from airwayvessel.jobs.airway_inputs import read_inputs
from airwayvessel.jobs.airways import analyse_inputs
from airwayvessel.jobs.first_run import explaining_first_run
from airwayvessel.jobs.output_folder import OutputFolder, Summary, publish
from airwayvessel.jobs.vessel_files import measures, write_subtrees, write_vessels
from airwayvessel.pipeline import AirwayAnalysis, airways_for_vessels, prepare_vessels
from airwayvessel.vessels.corrections import VesselMarks
from airwayvessel.vessels.forest import VesselForest
from airwayvessel.vessels.separator import Separator

_BLOOD_HU = -700
_LEAST_BLOOD_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Prepared:
    scan: Scan
    airways: AirwayAnalysis
    separator: Separator
    marks: VesselMarks
    painted: Volume | None
    warnings: list[str]


def run_vessels(job: VesselJob, progress: Progress = silent) -> Summary:
    """Write the job's results, the airway step's among them, into `job.out`, and return the summary."""
    folder = OutputFolder(Path(job.out), job.inputs)
    if job.retrain and job.points is None and job.painted is None:
        raise InputError("--retrain learns from corrections. Give --points or --painted with it.")
    with explaining_first_run(progress) as report:
        prepared = prepare(job, within(report, 0, 0.85))
        report("Drawing both trees", 0.85)
        separator = prepared.separator
        tree = separator.draw(separator.label(prepared.marks, prepared.painted))
        forest = separator.retrained(tree.labelling) if job.retrain else None
    progress("Writing the results", 0.95)
    summary = summarise(prepared.airways, job.airway_job, prepared.warnings + tree.labelling.warnings)
    summary |= asdict(job.parameters) | {"vessels_given": job.vessels is not None} | measures(tree)
    with folder.staging() as stage:
        write_analysis(prepared.airways, prepared.scan, stage)
        write_vessels(tree, prepared.scan, stage)
        write_subtrees(tree.labelling, stage)
        if forest:
            forest.save(stage / FOREST_FILE)
        summary = publish(folder, stage, summary)
    progress("Done", 1.0)
    return summary


def prepare(job: VesselJob, progress: Progress) -> Prepared:
    """Read and check all that the job names, and do the slow work."""
    progress("Reading the scan", 0.0)
    forest = None if job.model is None else VesselForest.load(job.model)
    inputs = read_inputs(job.airway_job, (ARTERY_MARK, VEIN_MARK))
    scan, warnings = inputs.scan, inputs.warnings
    vessels = None if job.vessels is None else read_vessels(job.vessels, scan, warnings)
    painted = None if job.painted is None else read_mask(job.painted, scan, PAINT_LABELS, warnings.append)
    airways_done = 0.5 if job.airways is None else 0.1
    finding = within(progress, 0.05, airways_done)
    airways = airways_for_vessels(
        scan.volume,
        lambda: analyse_inputs(job.airway_job, inputs, finding),
        inputs.lungs,
        vessels,
        inputs.lobes,
    )
    tracing = within(progress, airways_done, 1)
    separator = prepare_vessels(
        scan.volume, airways, job.parameters, vessels=vessels, forest=forest, progress=tracing
    )
    marks = VesselMarks(inputs.points[ARTERY_MARK], inputs.points[VEIN_MARK])
    return Prepared(scan, airways, separator, marks, painted, warnings)


def read_vessels(path: str, scan: Scan, warnings: list[str]) -> Volume:
    mask = read_mask(path, scan, VESSEL_LABELS, warnings.append)
    points_ras = sample_points(mask)
    values, is_blood = mask.at(points_ras), scan.volume.at(points_ras) > _BLOOD_HU
    for value in np.unique(values):
        if (share := is_blood[values == value].mean()) < _LEAST_BLOOD_SHARE:
            raise InputError(
                f"{1 - share:.0%} of label {value} in {Path(path).name} lies on air in this CT. "
                "Give a mask of vessels alone, made on this scan."
            )
    return mask
