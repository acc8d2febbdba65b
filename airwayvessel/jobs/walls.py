"""The lumen and wall of every bronchus of a CT, from files to files."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from airwayvessel.contract.jobs import ARTERY_MARK, VEIN_MARK, WallJob
from airwayvessel.contract.progress import Progress, silent, within
from airwayvessel.jobs.airway_files import summarise, write_analysis
from airwayvessel.jobs.airway_inputs import read_inputs
from airwayvessel.jobs.airways import analyse_inputs
from airwayvessel.jobs.first_run import explaining_first_run
from airwayvessel.jobs.output_folder import OutputFolder, Summary, publish
from airwayvessel.jobs.wall_files import WallTables
from airwayvessel.pipeline import analyse_walls


def run_walls(job: WallJob, progress: Progress = silent) -> Summary:
    """Write the job's results, the airway step's among them, into `job.out`, and return the summary."""
    folder = OutputFolder(Path(job.out), job.inputs)
    progress("Reading the scan", 0.0)
    inputs = read_inputs(job.airway_job, (ARTERY_MARK, VEIN_MARK))
    airways_done = 0.7 if job.airways is None else 0.4
    with explaining_first_run(progress) as report:
        airways = analyse_inputs(job.airway_job, inputs, within(report, 0.1, airways_done))
        profile = analyse_walls(
            inputs.scan.volume, airways, job.parameters, within(report, airways_done, 0.9)
        )
    progress("Writing the results", 0.9)
    tables = WallTables(airways, profile)
    with folder.staging() as stage, ThreadPoolExecutor() as pool:
        written = pool.submit(tables.write, inputs.scan, stage)
        write_analysis(airways, inputs.scan, stage, tables.branch_columns())
        summary = summarise(airways, job.airway_job, inputs.warnings + tables.warnings())
        written.result()
        summary = publish(folder, stage, summary | asdict(job.parameters) | tables.measures())
    progress("Done", 1.0)
    return summary
