"""The airway step, on the nodes of a case."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.jobs import CLASSIFIER_FILE
from airwayvessel.contract.messages import AIRWAYS_JOB, Request
from airwayvessel.scene import edits, export, results
from airwayvessel.scene.airway_nodes import (
    AIRWAYS,
    CENTRELINES,
    CURVES,
    LUNG_MASK,
    LUNGS,
    read_results,
    style_results,
    write_job,
)
from airwayvessel.scene.case import Case, in_scene
from airwayvessel.scene.classifier import StoredClassifier
from airwayvessel.scene.shared_worker import WORKER
from airwayvessel.scene.steps import Step, Steps, watched

_SUMMARY = "AirwaySummary"
_MEASURED = "MeasuredAirways"
_CURVE_GENERATION = "CurveGeneration"
_DEFAULT_CURVE_GENERATION = 2
_WORKER_SHARE = (0.02, 0.85)


class AirwayLogic:
    """The methods that return `Steps` do nothing until those are run, as by `steps.finish`."""

    def segment(self, case: Case) -> Steps[str]:
        """Find the airways and the lungs."""
        return watched(self._run(case, None), case.check_unchanged)

    def measure(self, case: Case) -> Steps[str]:
        """Make the table, the centrelines and the summary again from the airways as they are now."""
        if (airways := case.node(AIRWAYS)) is None:
            raise InputError("There are no airways to measure. Press Apply, or choose a segmentation.")

        def check() -> None:
            case.check_unchanged()
            if not in_scene(airways):
                raise InputError("The run was stopped, because its segmentation was deleted.")

        return watched(self._run(case, airways), check)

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
        airways = case.node(AIRWAYS)
        return airways is not None and edits.fingerprint(airways) == case.text(_MEASURED)

    def given_lungs(self, case: Case) -> Any:
        """The chosen lung mask, or else the last result if the user has edited it."""
        found = case.node(LUNGS)
        return case.node(LUNG_MASK) or (found if found and not edits.is_as_made(found) else None)

    def curve_generation(self, case: Case) -> int:
        return int(case.text(_CURVE_GENERATION) or _DEFAULT_CURVE_GENERATION)

    def set_curve_generation(self, case: Case, generation: int) -> None:
        case.set_text(_CURVE_GENERATION, str(generation))

    def _run(self, case: Case, airways: Any) -> Steps[str]:
        with WORKER.job() as (worker, folder):
            measured = airways and edits.fingerprint(airways)
            lungs = self.given_lungs(case) or (airways and case.node(LUNGS))
            job = yield from write_job(case, airways, lungs, folder)
            with export.naming_nodes({job.ct: case.scan, job.lungs: lungs, job.airways: airways}):
                summary = yield from worker.run(Request(AIRWAYS_JOB, asdict(job)), *_WORKER_SHARE)
            new = yield from read_results(job)
            notes = yield from results.remove_curves(case, CURVES, 0.96)
            yield Step("Showing the results", 0.97)
            # One step from here on, so that Stop leaves either the old results or the new ones.
            for role, node in new.items():
                notes += results.replace(case, role, node, role.lower())
            style_results(case, new)
            case.set_text(_SUMMARY, json.dumps(summary))
            case.set_text(_MEASURED, measured or edits.fingerprint(new[AIRWAYS]))
            if airways is None:
                retrained = Path(job.out, CLASSIFIER_FILE)
                StoredClassifier(case).retrained.keep(
                    retrained if job.points and retrained.exists() else None
                )
        yield from self._add_curves(case, 0.99)
        return " ".join(["Done.", *notes])

    def _add_curves(self, case: Case, done: float | None) -> Steps[None]:
        if model := case.node(CENTRELINES):
            yield from results.add_curves(case, CURVES, model, self.curve_generation(case), done)
