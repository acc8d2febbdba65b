"""The airway tree of a chest CT. The work is in the airwayvessel package."""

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

from airwayvessel.scene import self_test  # noqa: E402
from airwayvessel.scene.airway_logic import AirwayLogic  # noqa: E402
from airwayvessel.scene.airway_nodes import AIRWAYS, BRANCHES, CENTRELINES, CURVES  # noqa: E402
from airwayvessel.scene.airway_panel import AirwayPanel  # noqa: E402
from airwayvessel.scene.panel import introduce  # noqa: E402


class AirwaySegmentation(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        introduce(
            parent,
            "Airway Segmentation",
            "Choose a chest CT and press Apply to get its bronchial tree, lungs, centrelines and a table of "
            "branches. Correct the tree with points, or in Segment Editor.",
        )


class AirwaySegmentationLogic(ScriptedLoadableModuleLogic, AirwayLogic):
    """From a script: `finish(logic.segment(Case(volume_node)))`."""


class AirwaySegmentationWidget(AirwayPanel):
    def setup(self) -> None:
        self.logic = AirwaySegmentationLogic()
        super().setup()


class AirwaySegmentationTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()
        self.panel = self_test.open_panel("AirwaySegmentation")

    def test_apply_after_stop_finds_the_tree_of_a_phantom(self) -> None:
        scan, known = self_test.load_phantom(**self_test.SMALL_PHANTOM)
        self.panel.scan_selector.setCurrentNode(scan)
        self.panel.apply_button.click()
        self.assertEqual(self.panel.apply_button.text, "Stop")
        self.assertEqual(self_test.press(self.panel, self.panel.apply_button), "Stopped.")
        self.assertIsNone(self.panel.case().node(AIRWAYS))

        self.assertEqual(self_test.press(self.panel, self.panel.apply_button), "Done.")
        case = self.panel.case()
        found, true = (self_test.lumen(each, scan) for each in (case.node(AIRWAYS), known))
        self.assertGreater(2 * np.sum(found & true) / (found.sum() + true.sum()), 0.7)
        branch_count = case.node(BRANCHES).GetNumberOfRows()
        self.assertGreater(branch_count, 10)
        self.assertEqual(case.node(CENTRELINES).GetPolyData().GetNumberOfLines(), branch_count)
        self.assertGreaterEqual(len(case.nodes(CURVES)), 3)

    def test_a_volume_that_is_no_chest_is_refused(self) -> None:
        scan = slicer.util.addVolumeFromArray(np.full((60, 100, 100), 40, np.int16), np.diag([2, 2, 2, 1]))
        self.panel.scan_selector.setCurrentNode(scan)
        self.assertIn("chest", self_test.press(self.panel, self.panel.apply_button))
        self.assertIsNone(self.panel.case().node(AIRWAYS))
