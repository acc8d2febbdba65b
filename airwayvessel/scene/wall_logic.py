"""The wall step, on the nodes of a case."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from airwayvessel.contract import jobs as files
from airwayvessel.contract.jobs import AirwayJob, WallJob
from airwayvessel.contract.messages import WALLS_JOB, Request
from airwayvessel.contract.parameters import WallParameters
from airwayvessel.scene import cross_section, results, segmentations, tables, views, wall_models, wall_plots
from airwayvessel.scene.airway_logic import AirwayLogic
from airwayvessel.scene.airway_nodes import AIRWAYS, CENTRELINES
from airwayvessel.scene.case import Case
from airwayvessel.scene.steps import Step, Steps
from airwayvessel.scene.wall_sections import Sections, stored_sections

# The roles of a case's nodes.
WALLS = "Walls"
LUMEN_SURFACE = "LumenSurface"
WALL_SURFACE = "WallSurface"
WALL_SIZES = "WallSizes"
TABLES = {
    WALL_SIZES: files.BRANCHES_FILE,
    "WallRegions": files.REGIONS_FILE,
    "WallGenerations": files.GENERATIONS_FILE,
    "WallSections": files.SECTIONS_FILE,
}

_SUMMARY = "WallSummary"
_MEASURED = "MeasuredWallInputs"


class WallLogic:
    """The methods that return `Steps` do nothing until those are run, as by `steps.finish`."""

    def measure(self, case: Case) -> Steps[str]:
        """Of the airways as they are now. If there are none, they are found first."""
        return AirwayLogic().run(case, case.node(AIRWAYS), _WallStep(case))

    def summary(self, case: Case) -> dict[str, Any]:
        return dict(json.loads(case.text(_SUMMARY) or "{}"))

    def is_current(self, case: Case) -> bool:
        return _inputs(case, AirwayLogic().state(case)) == case.text(_MEASURED)


class _WallStep:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._new: dict[str, Any] = {}

    def request(self, job: AirwayJob) -> Request:
        own = self._case.parameters(WallParameters)
        return Request(
            WALLS_JOB, asdict(WallJob(**job.chest_fields(), airway_parameters=job.parameters, parameters=own))
        )

    def read(self, out: Path) -> Steps[None]:
        yield Step("Reading the walls", 0.95)
        self._new[WALLS] = segmentations.read_segmentation(out / files.WALLS_FILE)
        yield Step("Reading the walls", 0.95)
        segmentations.crop(self._new[WALLS])
        for role, name in TABLES.items():
            yield Step("Reading the tables", 0.95)
            self._new[role] = tables.make_table(*tables.read_rows(out / name))
        yield Step("Joining the sections", 0.95)
        sections = Sections.read((out / files.CONTOURS_FILE).read_bytes())
        surfaces = wall_models.make_surfaces(sections, tables.rows_of(self._new[WALL_SIZES]))
        self._new[LUMEN_SURFACE], self._new[WALL_SURFACE] = surfaces

    def show(self, out: Path, summary: dict[str, Any], state: str) -> list[str]:
        case, new = self._case, self._new
        notes = [note for role, node in new.items() for note in results.replace(case, role, node)]
        new[WALLS].SetReferenceImageGeometryParameterFromVolumeNode(case.scan)
        new[WALLS].GetDisplayNode().SetVisibility2D(False)  # its voxels would hide the contours
        wall_models.style_surfaces(case, new[LUMEN_SURFACE], new[WALL_SURFACE])
        views.uncover(case, in_3d=(AIRWAYS, CENTRELINES), in_slices=(AIRWAYS,))
        stored_sections(case).keep(out / files.CONTOURS_FILE)
        cross_section.clear_outlines(case)
        wall_plots.plot_pi10(case, tables.rows_of(new[WALL_SIZES]), summary)
        case.set_text(_SUMMARY, json.dumps(summary))
        case.set_text(_MEASURED, _inputs(case, state))
        return notes


def _inputs(case: Case, airway_state: str) -> str:
    return json.dumps([airway_state, asdict(case.parameters(WallParameters))])
