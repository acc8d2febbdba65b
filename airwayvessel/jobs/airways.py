"""The airway tree of a CT, from files to files."""

from pathlib import Path

import numpy as np

from airwayvessel.contract.jobs import AirwayJob
from airwayvessel.contract.names import NAME_MARKS
from airwayvessel.contract.progress import Progress, silent, within
from airwayvessel.jobs.airway_files import summarise, write_analysis
from airwayvessel.jobs.airway_inputs import AirwayInputs, read_inputs
from airwayvessel.jobs.first_run import explaining_first_run
from airwayvessel.jobs.output_folder import OutputFolder, Summary, publish
from airwayvessel.pipeline import AirwayAnalysis, analyse_airways


def run_airways(job: AirwayJob, progress: Progress = silent) -> Summary:
    """Write the job's results into `job.out` and return the content of its summary.json."""
    folder = OutputFolder(Path(job.out), job.inputs)
    progress("Reading the scan", 0.0)
    inputs = read_inputs(job)
    with explaining_first_run(progress) as report:
        analysis = analyse_inputs(job, inputs, within(report, 0.1, 0.95))
    progress("Writing the results", 0.95)
    with folder.staging() as stage:
        write_analysis(analysis, inputs.scan, stage)
        summary = publish(folder, stage, summarise(analysis, job, inputs.warnings))
    progress("Done", 1.0)
    return summary


def analyse_inputs(job: AirwayJob, inputs: AirwayInputs, progress: Progress) -> AirwayAnalysis:
    return analyse_airways(
        inputs.scan.volume,
        job.parameters,
        lungs=inputs.lungs,
        airways=inputs.airways,
        lobes=inputs.lobes,
        seed_ras=None if job.seed_ras is None else np.array(job.seed_ras, float),
        marks=inputs.marks,
        names_ras={name: inputs.points[name] for name in NAME_MARKS},
        classifier=inputs.classifier,
        progress=progress,
    )
