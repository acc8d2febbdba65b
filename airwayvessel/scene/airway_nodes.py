"""The airway step's nodes: what goes to the worker, and what comes back."""

from pathlib import Path
from typing import Any

from airwayvessel.contract import jobs as files
from airwayvessel.contract.jobs import AIRWAY_MARK, NOT_AIRWAY_MARK, AirwayJob
from airwayvessel.contract.labels import AIRWAY_LABELS, LUNG_LABELS
from airwayvessel.contract.parameters import AirwayParameters
from airwayvessel.scene import centrelines, export, segmentations, tables
from airwayvessel.scene.case import Case
from airwayvessel.scene.classifier import StoredClassifier
from airwayvessel.scene.steps import Step, Steps

# The roles of a case's nodes.
SEED = "Seed"
MARKS = {AIRWAY_MARK: "AirwayPoints", NOT_AIRWAY_MARK: "NotAirwayPoints"}
LUNG_MASK = "LungMask"
AIRWAYS = "Airways"
LUNGS = "Lungs"
BRANCHES = "Branches"
CENTRELINES = "Centrelines"
CURVES = "Curves"


def write_job(case: Case, airways: Any, lungs: Any, folder: Path) -> Steps[AirwayJob]:
    """With `airways`, the job only measures them, so corrections play no part in it."""
    parameters = case.parameters(AirwayParameters)
    seed = next(iter(export.placed_points(case.node(SEED), case.scan)), None)
    paths: dict[str, Any] = {"out": str(folder / "out")}
    if airways is None:
        marks = {label: export.placed_points(case.node(role), case.scan) for label, role in MARKS.items()}
        if any(marks.values()):
            paths["points"] = str(folder / "points.mrk.json")
            export.write_points(marks, Path(paths["points"]))
        paths["model"] = StoredClassifier(case).loaded.write(folder / "classifier.npz")
    masks = {"airways": (airways, AIRWAY_LABELS), "lungs": (lungs, LUNG_LABELS)}
    given = {name: mask for name, mask in masks.items() if mask[0] is not None}
    paths |= yield from export.write_inputs(case.scan, given, folder)
    return AirwayJob(**paths, seed_ras=seed, parameters=parameters)


def read_results(job: AirwayJob) -> Steps[dict[str, Any]]:
    """New nodes by their roles, in no scene yet. A mask that the user gave does not come back."""
    out = Path(job.out)
    new = {}
    masks = ((AIRWAYS, job.airways, files.AIRWAYS_FILE, 0.86), (LUNGS, job.lungs, files.LUNGS_FILE, 0.89))
    for role, given, name, done in masks:
        if given is None:
            step = Step(f"Reading the {role.lower()}", done)
            yield step
            new[role] = segmentations.read_segmentation(out / name)
            yield step
            segmentations.crop(new[role])
    if AIRWAYS in new:
        yield Step("Making the 3D surface", 0.92)
        segmentations.add_surface(new[AIRWAYS])
    yield Step("Reading the branches", 0.95)
    columns, branches = tables.read_rows(out / files.BRANCHES_FILE)
    new[BRANCHES] = tables.make_table(columns, branches)
    new[CENTRELINES] = centrelines.read_centrelines(out / files.CENTRELINES_FILE, branches)
    return new


def style_results(case: Case, new: dict[str, Any]) -> None:
    """For nodes from `read_results` that are now in the scene."""
    centrelines.style_centrelines(new[CENTRELINES])
    for role in new.keys() & {AIRWAYS, LUNGS}:
        new[role].SetReferenceImageGeometryParameterFromVolumeNode(case.scan)
    if LUNGS in new:  # they get no surface; if the user asks for one, the tree must show through it
        display = new[LUNGS].GetDisplayNode()
        display.SetOpacity3D(0.15)
        display.SetOpacity2DFill(0.0)
