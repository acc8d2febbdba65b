"""The airway step, on the nodes of a case."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.jobs import CLASSIFIER_FILE, AirwayJob
from airwayvessel.contract.messages import AIRWAYS_JOB, Request
from airwayvessel.scene import edits, export, name_points, results
from airwayvessel.scene.airway_nodes import (
    AIRWAYS,
    CENTRELINES,
    CURVES,
    LOBE_MASK,
    LOBES,
    LUNG_MASK,
    LUNGS,
    read_results,
    style_results,
    write_job,
)
from airwayvessel.scene.case import Case, in_scene
from airwayvessel.scene.classifier import StoredClassifier
from airwayvessel.scene.points_row import points_by_label
from airwayvessel.scene.shared_worker import WORKER
from airwayvessel.scene.steps import Step, Steps, watched

_SUMMARY = "AirwaySummary"
_MEASURED = "MeasuredAirways"
_CURVE_GENERATION = "CurveGeneration"
_DEFAULT_CURVE_GENERATION = 2
_WORKER_SHARE = (0.02, 0.85)


class LaterStep(Protocol):
    """A step whose job does the airway step's work too, so that the scan is handed over once."""

    def request(self, job: AirwayJob) -> Request: ...

    def read(self, out: Path) -> Steps[None]:
        """Make its nodes, and leave the scene as it is."""

    def show(self, out: Path, summary: dict[str, Any], state: str) -> list[str]:
        """Put them into the scene. `state` is that of the airways which they describe. Returns notes."""


class AirwayLogic:
    """The methods that return `Steps` do nothing until those are run, as by `steps.finish`."""

    def segment(self, case: Case) -> Steps[str]:
        """Find the airways and the lungs."""
        return self.run(case, None)

    def measure(self, case: Case) -> Steps[str]:
        """Make the table, the centrelines and the summary again from the airways as they are now."""
        if (airways := case.node(AIRWAYS)) is None:
            raise InputError("There are no airways to measure. Press Apply, or choose a segmentation.")
        return self.run(case, airways)

    def run(self, case: Case, airways: Any, later: LaterStep | None = None) -> Steps[str]:
        def check() -> None:
            case.check_unchanged()
            if airways is not None and not in_scene(airways):
                raise InputError("The run was stopped, because its segmentation was deleted.")

        return watched(self._run(case, airways, later), check)

    def remake_curves(self, case: Case) -> Steps[str]:
        def steps() -> Steps[str]:
            notes = yield from results.remove_curves(case, CURVES, None)
            yield from self._add_curves(case, None)
            return " ".join([f"Made {len(case.nodes(CURVES))} curves.", *notes])

        return watched(steps(), case.check_unchanged)

    def summary(self, case: Case) -> dict[str, Any]:
        return dict(json.loads(case.text(_SUMMARY) or "{}"))

    def is_measured(self, case: Case) -> bool:
        """Whether the table, the centrelines and the summary describe the airways as they are now."""
        return case.node(AIRWAYS) is not None and self.state(case) == case.text(_MEASURED)

    def state(self, case: Case) -> str:
        """Changes with the airways, and with what the user has said of their names, lungs and lobes."""
        airways = case.node(AIRWAYS)
        return (edits.fingerprint(airways) if airways else "") + _naming_state(case)

    def curve_generation(self, case: Case) -> int:
        return int(case.text(_CURVE_GENERATION) or _DEFAULT_CURVE_GENERATION)

    def set_curve_generation(self, case: Case, generation: int) -> None:
        case.set_text(_CURVE_GENERATION, str(generation))

    def _run(self, case: Case, airways: Any, later: LaterStep | None) -> Steps[str]:
        with WORKER.job() as (worker, folder):
            measured, naming = airways and edits.fingerprint(airways), _naming_state(case)
            lungs = _given(case, LUNG_MASK, LUNGS) or (airways and case.node(LUNGS))
            masks = {"airways": airways, "lungs": lungs, "lobes": _given(case, LOBE_MASK, LOBES)}
            masks = {name: node for name, node in masks.items() if node is not None}
            job = yield from write_job(case, masks, folder)
            request = later.request(job) if later else Request(AIRWAYS_JOB, asdict(job))
            with export.naming_nodes(
                {job.ct: case.scan} | {getattr(job, name): masks[name] for name in masks}
            ):
                summary = yield from worker.run(request, *_WORKER_SHARE)
            new = yield from read_results(job, summary)
            if later:
                yield from later.read(Path(job.out))
            notes = yield from results.remove_curves(case, CURVES, 0.96)
            yield Step("Showing the results", 0.97)
            # One step from here on, so that Stop leaves either the old results or the new ones.
            for role, node in new.items():
                notes += results.replace(case, role, node)
            style_results(case, new)
            case.set_text(_SUMMARY, json.dumps(summary))
            case.set_text(_MEASURED, (measured or edits.fingerprint(new[AIRWAYS])) + naming)
            if airways is None:
                retrained = Path(job.out, CLASSIFIER_FILE)
                StoredClassifier(case).retrained.keep(retrained if retrained.exists() else None)
            if later:
                notes += later.show(Path(job.out), summary, case.text(_MEASURED))
        yield from self._add_curves(case, 0.99)
        return " ".join(["Done.", *notes])

    def _add_curves(self, case: Case, done: float | None) -> Steps[None]:
        if model := case.node(CENTRELINES):
            yield from results.add_curves(case, CURVES, model, self.curve_generation(case), done)


def _given(case: Case, chosen: str, found: str) -> Any:
    """The chosen mask, or else the last result if the user has edited it."""
    result = case.node(found)
    return case.node(chosen) or (result if result and not edits.is_as_made(result) else None)


def _naming_state(case: Case) -> str:
    points, masks = (
        points_by_label(case, name_points.NAME_POINTS),
        (_given(case, LUNG_MASK, LUNGS), _given(case, LOBE_MASK, LOBES)),
    )
    return (json.dumps(points) if points else "") + "".join(map(edits.fingerprint, filter(None, masks)))
