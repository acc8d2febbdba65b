"""Every bronchus of a CT against its artery, from files to files."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

from airwayvessel.bronchiectasis.findings import Findings
from airwayvessel.bronchiectasis.slices.detector import PairDetector
from airwayvessel.contract.jobs import ARTERY_MARK, HILUM_MARK, VEIN_MARK, BronchiectasisJob
from airwayvessel.contract.labels import UNDECIDED
from airwayvessel.contract.pairs import ANSWERS, SPARSE_MM
from airwayvessel.contract.progress import Progress, silent, within
from airwayvessel.imaging.masks import sample_points
from airwayvessel.imaging.volume import Volume
from airwayvessel.jobs import pair_files, vessel_files
from airwayvessel.jobs.airway_files import summarise, write_analysis
from airwayvessel.jobs.airway_inputs import AirwayInputs, read_inputs
from airwayvessel.jobs.airways import analyse_inputs
from airwayvessel.jobs.first_run import explaining_first_run
from airwayvessel.jobs.output_folder import OutputFolder, Summary, publish
from airwayvessel.jobs.vessels import read_vessels
from airwayvessel.jobs.wall_files import WallTables
from airwayvessel.pipeline import (
    airways_for_vessels,
    analyse_pairs,
    analyse_sparse_slices,
    analyse_walls,
    prepare_vessels,
    without_airways,
)
from airwayvessel.vessels.corrections import VesselMarks

Writers = list[Callable[[Path], object]]
_THICKEST_SPARSE_MM, _ASSUMED_MM = 2.0, 1.0


def run_bronchiectasis(job: BronchiectasisJob, progress: Progress = silent) -> Summary:
    """Write the job's results, and those of the steps that it ran, into `job.out`, and return the summary."""
    folder = OutputFolder(Path(job.out), job.inputs)
    progress("Reading the scan", 0.0)
    detector = PairDetector.shipped() if job.model is None else PairDetector.load(job.model)
    inputs = read_inputs(job.airway_job, (ARTERY_MARK, VEIN_MARK, HILUM_MARK, *ANSWERS))
    ct = inputs.scan.volume
    with explaining_first_run(progress) as report:
        analyse = _on_sparse_slices if ct.spacing_mm[0] >= SPARSE_MM else _on_volume
        findings, summary, writers = analyse(job, inputs, detector, within(report, 0.05, 0.9))
    progress("Writing the results", 0.9)
    summary |= asdict(job.parameters) | pair_files.measures(findings, job.parameters)
    summary["warnings"] += findings.warnings
    writers.append(partial(pair_files.write_findings, findings, job.parameters, ct))
    with folder.staging() as stage, ThreadPoolExecutor() as pool:
        list(pool.map(lambda write: write(stage), writers))
        summary = publish(folder, stage, summary)
    progress("Done", 1.0)
    return summary


def _on_sparse_slices(
    job: BronchiectasisJob, inputs: AirwayInputs, detector: PairDetector, progress: Progress
) -> tuple[Findings, Summary, Writers]:
    ct, warnings = inputs.scan.volume, inputs.warnings
    progress("Finding the lungs", 0.0)
    chest = without_airways(ct, inputs.lungs, inputs.lobes)
    stated_mm = job.parameters.slice_thickness_mm or inputs.scan.slice_thickness_mm
    if (thickness_mm := stated_mm or _ASSUMED_MM) > _THICKEST_SPARSE_MM:
        warnings.append(
            f"The slices are {thickness_mm:g} mm thick and {ct.spacing_mm[0]:g} mm apart. "
            f"That hides the bronchi: give slices of at most {_THICKEST_SPARSE_MM:g} mm."
        )
        findings = Findings([], detector, False, [])
    else:
        progress("Searching the slices", 0.3)
        findings = analyse_sparse_slices(ct, chest, thickness_mm, job.parameters, detector, inputs.points)
    if not stated_mm:
        warnings.append(
            f"The slices are {ct.spacing_mm[0]:g} mm apart, and were assumed to be {_ASSUMED_MM:g} mm thick."
        )
    if job.airways or job.vessels:
        warnings.append("Sparse slices hold no tree, so the airway and vessel masks were not used.")
    summary = summarise(chest, job.airway_job, warnings) | {
        "pairs_from": "slices",
        "used_thickness_mm": thickness_mm,
    }
    return findings, summary, [partial(write_analysis, chest, inputs.scan)]


def _on_volume(
    job: BronchiectasisJob, inputs: AirwayInputs, detector: PairDetector, progress: Progress
) -> tuple[Findings, Summary, Writers]:
    scan, ct, warnings, writers = inputs.scan, inputs.scan.volume, inputs.warnings, Writers()
    vessels = None if job.vessels is None else read_vessels(job.vessels, scan, warnings)
    finding = partial(analyse_inputs, job.airway_job, inputs, within(progress, 0, 0.35))
    airways = airways_for_vessels(ct, finding, inputs.lungs, vessels, inputs.lobes)
    measures: Summary = {"pairs_from": "volume", "vessels_given": job.vessels is not None}
    # In a phantom, which has no lungs, every vessel of a mask with one label may be the artery.
    if vessels is None or (airways.lungs.voxels.any() and not _is_separated(vessels)):
        separator = prepare_vessels(ct, airways, vessels=vessels, progress=within(progress, 0.35, 0.7))
        tree = separator.draw(
            separator.label(VesselMarks(inputs.points[ARTERY_MARK], inputs.points[VEIN_MARK]))
        )
        vessels, measures, warnings = (
            tree.labels,
            measures | vessel_files.measures(tree),
            warnings + tree.labelling.warnings,
        )
        writers += [
            partial(vessel_files.write_vessels, tree, scan),
            partial(vessel_files.write_subtrees, tree.labelling),
        ]
    profile = columns = None
    if airways.tree.branches:
        profile = analyse_walls(ct, airways, progress=within(progress, 0.7, 0.8))
        tables = WallTables(airways, profile)
        measures, columns = (
            measures | tables.measures() | {"wall_method": "corrected"},
            tables.branch_columns(),
        )
        writers.append(partial(tables.write, scan))
    progress("Pairing bronchi with arteries", 0.8)
    findings = analyse_pairs(ct, airways, profile, vessels, job.parameters, detector, inputs.points)
    writers.append(partial(write_analysis, airways, scan, more=columns))
    return findings, summarise(airways, job.airway_job, warnings) | measures, writers


def _is_separated(vessels: Volume) -> bool:
    return bool((vessels.at(sample_points(vessels)) != UNDECIDED.value).any())
