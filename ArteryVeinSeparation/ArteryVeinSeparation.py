"""The pulmonary arteries and veins of a chest CT. The work is in the airwayvessel package."""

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
from airwayvessel.scene.panel import introduce  # noqa: E402
from airwayvessel.scene.vessel_logic import VESSELS, VesselLogic  # noqa: E402
from airwayvessel.scene.vessel_panel import VesselPanel  # noqa: E402


class ArteryVeinSeparation(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        introduce(
            parent,
            "Artery Vein Separation",
            "Choose a chest CT and press Apply to get its pulmonary arteries, in blue, and veins, in red. "
            "Correct a vessel with one point, or in Segment Editor.",
        )


class ArteryVeinSeparationLogic(ScriptedLoadableModuleLogic, VesselLogic):
    """From a script: `finish(logic.separate(Case(volume_node)))`."""


class ArteryVeinSeparationWidget(VesselPanel):
    def setup(self) -> None:
        self.logic = ArteryVeinSeparationLogic()
        super().setup()


class ArteryVeinSeparationTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()
        self.panel = self_test.open_panel("ArteryVeinSeparation")

    def test_apply_separates_a_phantom_and_one_click_corrects_it(self) -> None:
        panel = self.panel
        scan, known = self_test.load_phantom("vessels", **self_test.SMALL_PHANTOM)
        panel.scan_selector.setCurrentNode(scan)
        self.assertEqual(self_test.press(panel, panel.apply_button), "Done.")
        found, true = (self_test.labels(each, scan) for each in (panel.case().node(VESSELS), known))
        both = (found > 0) & (true > 0)
        self.assertGreater(both.sum(), 0.5 * np.count_nonzero(true))
        self.assertGreater(np.mean(found[both] == true[both]), 0.75)

        review = panel.review
        review.list.currentRow = 0
        opposite = review.vein_button if "artery" in review.list.item(0).text() else review.artery_button
        self.assertEqual(self_test.press(panel, opposite), "Done.")
        self.assertGreater(np.count_nonzero(self_test.labels(panel.case().node(VESSELS), scan) != found), 20)
        self.assertEqual(self_test.press(panel, panel.undo_button), "Done.")
        self.assertTrue(np.array_equal(self_test.labels(panel.case().node(VESSELS), scan), found))
