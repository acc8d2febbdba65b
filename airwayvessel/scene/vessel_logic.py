"""The vessel step, on the nodes of a case."""

import hashlib
import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from airwayvessel.contract import jobs as files
from airwayvessel.contract import messages
from airwayvessel.contract.errors import NO_LUNGS, NO_TRACHEA, InputError
from airwayvessel.contract.jobs import VesselJob
from airwayvessel.contract.labels import AIRWAY_LABELS, LOBE_LABELS, LUNG_LABELS, VESSEL_LABELS
from airwayvessel.contract.messages import Request
from airwayvessel.contract.parameters import VesselParameters
from airwayvessel.scene import edits, export, results, segmentations, tables, vessel_model, vessel_points
from airwayvessel.scene.airway_logic import AirwayLogic
from airwayvessel.scene.airway_nodes import AIRWAYS, LOBE_MASK, LOBES, LUNG_MASK, LUNGS, SEED
from airwayvessel.scene.case import Case
from airwayvessel.scene.shared_worker import WORKER
from airwayvessel.scene.steps import Step, Steps, scaled, watched
from airwayvessel.scene.stored_file import StoredFile
from airwayvessel.scene.worker_process import WorkerProcess

# The roles of a case's nodes.
VESSEL_MASK = "VesselMask"
VESSELS = "Vessels"
TUBES = "VesselModel"
SUBTREES = "Subtrees"

_SUMMARY = "VesselSummary"
_SOLVED_POINTS = "SolvedVesselPoints"
_SOLVED_INPUTS = "SolvedVesselInputs"
_SEED_IN_VAIN = "SeedWithoutAirways"
_PAUSE_S = 0.7
"""A user who clicks on is not made to wait for the segmentation."""


class VesselLogic:
    """The methods that return `Steps` do nothing until those are run, as by `steps.finish`."""

    def separate(self, case: Case) -> Steps[str]:
        """Bring the result up to date with the points, the paint and the inputs. Only new inputs are slow."""
        return watched(self._run(case), case.check_unchanged)

    def provide(self, case: Case) -> Steps[object]:
        """For a later step: find the airways and the vessels, if the scene has none."""
        return _provide_airways(case) if case.node(VESSELS) else self._run(case)

    def retrain(self, case: Case, path: Path) -> Steps[str]:
        """Save a forest that has learnt this scan's corrections."""

        def steps() -> Steps[str]:
            yield from self._run(case)
            with WORKER.job() as (worker, folder):
                made = folder / files.FOREST_FILE
                yield from worker.run(Request(messages.RETRAIN_VESSELS_JOB, {"file": str(made)}))
                path.write_bytes(made.read_bytes())
            return f"Saved {path.name}. Load it on another scan to use it there."

        return watched(steps(), case.check_unchanged)

    def summary(self, case: Case) -> dict[str, Any]:
        """The warnings, and the measures unless the segmentation is behind the model."""
        return dict(json.loads(case.text(_SUMMARY) or "{}"))

    def points_are_solved(self, case: Case) -> bool:
        return json.dumps(vessel_points.current(case)) == case.text(_SOLVED_POINTS)

    def has_result(self, case: Case) -> bool:
        return bool(case.node(TUBES) or case.node(VESSELS))

    def is_current(self, case: Case) -> bool:
        """Whether the result is whole, and no point, paint or input has changed since."""
        return bool(
            self.points_are_solved(case)
            and "artery_volume_ml" in self.summary(case)
            and case.node(TUBES)
            and case.node(VESSELS)
            and edits.is_as_made(case.node(VESSELS))
            and self._inputs(case) == case.text(_SOLVED_INPUTS)
        )

    def paint(self, case: Case) -> StoredFile:
        return StoredFile(case, "VesselPaint")

    def forest(self, case: Case) -> StoredFile:
        return StoredFile(case, "VesselForest")

    def _run(self, case: Case) -> Steps[str]:
        if case.node(VESSEL_MASK) is case.node(VESSELS):  # an input is never refilled
            case.set_node(VESSELS, None)
        start = 0.45 * (case.node(AIRWAYS) is None)
        yield from scaled(_provide_airways(case), 0, start)
        with WORKER.job() as (worker, folder):
            inputs = self._inputs(case)
            yield from scaled(self._prepare(case, inputs, worker, folder), start, 0.85)
            notes: list[str] = []
            while True:
                seen = yield from self._label(case, worker, folder, notes)
                case.set_text(_SOLVED_INPUTS, inputs)
                deadline = time.monotonic() + _PAUSE_S
                while self.points_are_solved(case) and time.monotonic() < deadline:
                    yield Step("Drawing both trees", 0.9)
                drawn = self.points_are_solved(case) and (
                    yield from self._draw(case, worker, folder, seen, notes)
                )
                if drawn and self.points_are_solved(case):
                    return " ".join(["Done.", *notes])

    def _inputs(self, case: Case) -> str:
        """A digest of all that the slow work depends on, besides the scan."""
        masks = {
            name: (edits.fingerprint(node), (np.round(export.placing(node, case.scan), 2) + 0.0).tolist())
            for name, (node, _) in chest_masks(case).items()
        }
        state = masks, asdict(case.parameters(VesselParameters)), self.forest(case).text
        return hashlib.sha256(json.dumps(state).encode()).hexdigest()

    def _prepare(self, case: Case, inputs: str, worker: WorkerProcess, folder: Path) -> Steps[None]:
        if worker.holds == (case.identity, inputs):
            return
        given, parameters = chest_masks(case), case.parameters(VesselParameters)
        worker.holds = None
        paths: dict[str, Any] = yield from export.write_inputs(case.scan, given, folder)
        model = self.forest(case).write(folder / files.FOREST_FILE)
        job = VesselJob(**paths, out=str(folder), model=model, parameters=parameters)
        with export.naming_nodes({paths["ct"]: case.scan} | {paths[name]: given[name][0] for name in given}):
            yield from worker.run(Request(messages.PREPARE_VESSELS_JOB, asdict(job)))
        worker.holds = case.identity, inputs

    def _label(self, case: Case, worker: WorkerProcess, folder: Path, notes: list[str]) -> Steps[str | None]:
        """Show the new model. Returns the fingerprint of the segmentation whose edits it took in."""
        points, old = vessel_points.current(case), case.node(VESSELS)
        export.write_points(points, folder / "points.mrk.json")
        arguments: dict[str, Any] = {"out": str(folder), "points": str(folder / "points.mrk.json")}
        arguments["painted"] = self.paint(case).write(folder / "painted.seg.nrrd")
        seen, edited = old and edits.fingerprint(old), folder / "edited.seg.nrrd"
        (folder / files.PAINT_FILE).unlink(missing_ok=True)
        if old is not None and seen != edits.first_fingerprint(old):
            export.write_mask(old, VESSEL_LABELS, case.scan, edited)
            arguments |= {"edited": str(edited), "before": _as_made(case).write(folder / "before.seg.nrrd")}
        with export.naming_nodes({str(edited): old} if old else {}):
            summary = yield from worker.run(Request(messages.LABEL_VESSELS_JOB, arguments), 0.85, 0.9)
        notes += _show_tubes(case, vessel_model.read_tubes(folder / files.TUBES_FILE))
        notes += results.replace(
            case, SUBTREES, tables.make_table(*tables.read_rows(folder / files.SUBTREES_FILE))
        )
        case.set_text(_SUMMARY, json.dumps(summary))
        case.set_text(_SOLVED_POINTS, json.dumps(points))
        return seen

    def _draw(
        self, case: Case, worker: WorkerProcess, folder: Path, seen: str | None, notes: list[str]
    ) -> Steps[bool]:
        """Returns False, and changes nothing, if the user has painted meanwhile."""
        measures = yield from worker.run(Request(messages.DRAW_VESSELS_JOB, {"out": str(folder)}), 0.9, 0.95)
        yield Step("Reading the vessels", 0.95)
        new = segmentations.read_segmentation(folder / files.VESSELS_FILE)
        yield Step("Reading the vessels", 0.98)
        segmentations.crop(new)
        if (old := case.node(VESSELS)) is not None and edits.fingerprint(old) != seen:
            return False
        if (folder / files.PAINT_FILE).exists():
            self.paint(case).keep(folder / files.PAINT_FILE)
        notes += _show_vessels(case, new)
        case.node(VESSELS).SetReferenceImageGeometryParameterFromVolumeNode(case.scan)
        _as_made(case).keep(folder / files.VESSELS_FILE)
        case.set_text(_SUMMARY, json.dumps(self.summary(case) | measures))
        return True


def _provide_airways(case: Case) -> Steps[None]:
    seed = repr(export.placed_points(case.node(SEED), case.scan))
    if case.node(AIRWAYS) is None and case.text(_SEED_IN_VAIN) != seed:
        try:
            yield from AirwayLogic().segment(case)
        except InputError as error:
            if str(error) not in (NO_TRACHEA, NO_LUNGS):  # the worker knows whether it can do without
                raise
            case.set_text(_SEED_IN_VAIN, seed)


def _show_tubes(case: Case, new: Any) -> list[str]:
    """The old node is filled anew where nothing is lost by that, so that it keeps its display."""
    if (old := case.node(TUBES)) is not None and edits.is_as_made(old):
        old.SetAndObservePolyData(new.GetPolyData())
        edits.mark_as_made(old)
        return []
    notes = results.replace(case, TUBES, new)
    vessel_model.style_tubes(new)
    return notes


def _show_vessels(case: Case, new: Any) -> list[str]:
    """All edits of our own segments are in the new one. Any other segment would be lost."""
    old, ours = case.node(VESSELS), {each.name for each in VESSEL_LABELS}
    if old is None or any(
        each.GetName() not in ours for each in segmentations.segments(old.GetSegmentation())
    ):
        return results.replace(case, VESSELS, new)
    old.GetSegmentation().DeepCopy(new.GetSegmentation())
    edits.mark_as_made(old)
    return []


def chest_masks(case: Case, vessels: str = VESSEL_MASK) -> dict[str, tuple[Any, Any]]:
    """Each with its labels, by its name in a job. `vessels` is the role of that one."""
    masks = {
        "lungs": (case.node(LUNG_MASK) or case.node(LUNGS), LUNG_LABELS),
        "lobes": (case.node(LOBE_MASK) or case.node(LOBES), LOBE_LABELS),
        "airways": (case.node(AIRWAYS), AIRWAY_LABELS),
        "vessels": (case.node(vessels), VESSEL_LABELS),
    }
    return {name: mask for name, mask in masks.items() if mask[0] is not None}


def _as_made(case: Case) -> StoredFile:
    """The last segmentation as the worker wrote it. Where the node differs, a user has painted."""
    return StoredFile(case, "VesselsAsMade")
