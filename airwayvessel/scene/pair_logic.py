"""The bronchiectasis step, on the nodes of a case."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

from airwayvessel.contract import jobs as files
from airwayvessel.contract.jobs import HILUM_MARK, BronchiectasisJob
from airwayvessel.contract.messages import BRONCHIECTASIS_JOB, Request
from airwayvessel.contract.pairs import SPARSE_MM
from airwayvessel.contract.parameters import BronchiectasisParameters
from airwayvessel.contract.verdict import verdict
from airwayvessel.scene import cross_section, edits, export, pair_answers
from airwayvessel.scene.case import Case
from airwayvessel.scene.name_points import NAME_POINTS
from airwayvessel.scene.points_row import PointKind, points_by_label
from airwayvessel.scene.shared_worker import WORKER
from airwayvessel.scene.steps import Step, Steps, scaled, watched
from airwayvessel.scene.stored_file import StoredFile
from airwayvessel.scene.vessel_logic import VESSELS, VesselLogic, chest_masks

HILUM = PointKind(
    "Hilum", HILUM_MARK, (0.4, 0.9, 0.9), "Click midway between the two hila.", single=True, is_labelled=True
)
_SUMMARY = "PairSummary"
_USED_INPUTS = "UsedPairInputs"


class PairLogic:
    """The methods that return `Steps` do nothing until those are run, as by `steps.finish`."""

    def detect(self, case: Case) -> Steps[str]:
        """The airways and vessels in the scene are used as they are. Any that are missing are found first."""
        return watched(self._run(case), case.check_unchanged)

    def summary(self, case: Case) -> dict[str, Any]:
        """With the verdict after the answers as they are now."""
        if not (stored := json.loads(case.text(_SUMMARY) or "{}")):
            return {}
        return dict(stored) | verdict(
            pair_answers.found_pairs(case)[0], case.parameters(BronchiectasisParameters)
        )

    def is_current(self, case: Case) -> bool:
        return self._inputs(case) == case.text(_USED_INPUTS)

    def gallery(self, case: Case) -> StoredFile:
        return StoredFile(case, "PairGallery")

    def loaded_detector(self, case: Case) -> StoredFile:
        return StoredFile(case, "LoadedPairDetector")

    def retrained_detector(self, case: Case) -> StoredFile:
        return StoredFile(case, "RetrainedPairDetector")

    def _run(self, case: Case) -> Steps[str]:
        start = 0.0
        if not _is_sparse(case) and not {"airways", "vessels"} <= _masks(case).keys():
            start = 0.7
            yield from scaled(VesselLogic().provide(case), 0, start)
        with WORKER.job() as (worker, folder):
            inputs, masks = self._inputs(case), _masks(case)
            paths: dict[str, Any] = yield from export.write_inputs(case.scan, masks, folder)
            if points := _points(case) | points_by_label(case, pair_answers.ANSWER_POINTS):
                paths["points"] = str(folder / "points.mrk.json")
                export.write_points(points, folder / "points.mrk.json")
            out, model = folder / "out", self.loaded_detector(case).write(folder / files.DETECTOR_FILE)
            job = BronchiectasisJob(
                **paths, out=str(out), model=model, parameters=case.parameters(BronchiectasisParameters)
            )
            with export.naming_nodes({job.ct: case.scan} | {paths[name]: masks[name][0] for name in masks}):
                summary = yield from worker.run(Request(BRONCHIECTASIS_JOB, asdict(job)), start, 0.97)
            yield Step("Showing the results", 0.98)
            case.set_text(pair_answers.FOUND, (out / files.OUTLINES_FILE).read_text(encoding="utf-8"))
            self.gallery(case).keep(out / files.GALLERY_FILE)
            retrained = out / files.DETECTOR_FILE
            self.retrained_detector(case).keep(retrained if retrained.exists() else None)
            case.set_text(_SUMMARY, json.dumps(summary))
            case.set_text(_USED_INPUTS, inputs)
            cross_section.clear_outlines(case)
            return " ".join(["Done.", *pair_answers.show_scores(case)])

    def _inputs(self, case: Case) -> str:
        masks = {name: edits.fingerprint(node) for name, (node, _) in _masks(case).items()}
        state = (
            masks,
            _points(case),
            asdict(case.parameters(BronchiectasisParameters)),
            self.loaded_detector(case).text,
        )
        return hashlib.sha256(json.dumps(state).encode()).hexdigest()


def _is_sparse(case: Case) -> bool:
    return bool(max(case.scan.GetSpacing()) >= SPARSE_MM)


def _masks(case: Case) -> dict[str, tuple[Any, Any]]:
    return chest_masks(case, VESSELS)


def _points(case: Case) -> dict[str, Any]:
    hilum = export.placed_points(case.node(HILUM.role), case.scan)
    return points_by_label(case, NAME_POINTS) | (
        {HILUM_MARK: [[round(each, 2) for each in hilum[0]]]} if hilum else {}
    )
