"""The lumen and wall of every bronchus of a chest CT. The work is in the airwayvessel package."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
)

# The package is beside this file when installed, and one folder up in a clone. That folder does not
# stay on the path, where its other contents would hide other extensions' packages.
sys.path.insert(0, str(next(p for p in Path(__file__).resolve().parents if (p / "airwayvessel").is_dir())))
import_module("airwayvessel")
del sys.path[0]

from airwayvessel.scene import self_test, tables  # noqa: E402
from airwayvessel.scene.panel import introduce  # noqa: E402
from airwayvessel.scene.wall_logic import WALL_SIZES, WallLogic  # noqa: E402
from airwayvessel.scene.wall_panel import WallPanel  # noqa: E402


class AirwayWall(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        introduce(
            parent,
            "Airway Wall",
            "Choose a chest CT and press Apply to measure the lumen and the wall of every bronchus. "
            "Choose a branch to see its cross-section.",
        )


class AirwayWallLogic(ScriptedLoadableModuleLogic, WallLogic):
    """From a script: `finish(logic.measure(Case(volume_node)))`."""


class AirwayWallWidget(WallPanel):
    def setup(self) -> None:
        self.logic = AirwayWallLogic()
        super().setup()


class AirwayWallTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()
        self.panel = self_test.open_panel("AirwayWall")

    def test_apply_measures_a_phantom_and_a_row_shows_its_section(self) -> None:
        panel = self.panel
        scan, _ = self_test.load_phantom(**self_test.SMALL_PHANTOM)
        panel.scan_selector.setCurrentNode(scan)
        self.assertEqual(self_test.press(panel, panel.apply_button), "Done.")
        branches = {row["name"]: row for row in tables.rows_of(panel.case().node(WALL_SIZES))}
        self.assertLessEqual({"Trachea", "RMB", "LMB", "RUL", "LLL"}, set(branches))
        self.assertAlmostEqual(float(branches["Trachea"]["lumen_diameter_mm"]), 8.4, delta=0.3)
        self.assertGreater(panel.logic.summary(panel.case())["measured_branch_count"], 10)

        panel.browser.table.choose(0)
        view = slicer.util.arrayFromVTKMatrix(slicer.util.getNode("vtkMRMLSliceNodeRed").GetSliceToRAS())
        outline = slicer.util.arrayFromMarkupsControlPoints(slicer.util.getNode("Phantom lumen outline"))
        in_view = (outline - view[:3, 3]) @ view[:3, :3]
        np.testing.assert_allclose(np.hypot(in_view[:, 0], in_view[:, 1]), 4.2, atol=0.4)
        np.testing.assert_allclose(in_view[:, 2], 0, atol=0.01)
