"""The arteries, veins and AVR of a fundus photograph. The work is in the airwayvessel package."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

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

from airwayvessel.scene import retina_marks, self_test  # noqa: E402
from airwayvessel.scene.panel import introduce  # noqa: E402
from airwayvessel.scene.retina_logic import RETINA, RetinaLogic  # noqa: E402
from airwayvessel.scene.retina_panel import RetinaPanel  # noqa: E402


class RetinalAV(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        introduce(
            parent,
            "Retinal AV",
            "Load a fundus photograph and press Apply to see its arteries, veins, disc and AVR. "
            "To correct a label, choose a segment and press a key.",
        )


class RetinalAVLogic(ScriptedLoadableModuleLogic, RetinaLogic):
    """From a script: `finish(logic.measure(Case(photograph_node)))`."""


class RetinalAVWidget(RetinaPanel):
    def setup(self) -> None:
        self.logic = RetinalAVLogic()
        super().setup()


class RetinalAVTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()
        self.panel = self_test.open_panel("RetinalAV")

    def test_apply_measures_the_sample_and_a_label_can_be_given_and_taken_back(self) -> None:
        panel = self.panel
        self_test.press(panel, panel.sample_button)
        self.assertEqual(self_test.press(panel, panel.apply_button), "Done.")
        case = panel.case()
        summary = panel.logic.summary(case)
        self.assertAlmostEqual(summary["disc_x_px"], 225, delta=30)
        self.assertAlmostEqual(summary["disc_y_px"], 640, delta=30)
        self.assertTrue(0.55 < summary["avr"] < 0.95)
        before = self_test.labels(case.node(RETINA), case.scan)

        panel.tool.buttons["next"].click()
        self.assertEqual(self_test.press(panel, panel.tool.buttons["no vessel"]), "Done.")
        self.assertIn("no vessel, marked", panel.tool.chosen.text)
        self.assertLess((self_test.labels(case.node(RETINA), case.scan) > 0).sum(), (before > 0).sum())

        self.assertEqual(self_test.press(panel, panel.tool.buttons["undo"]), "Done.")
        self.assertEqual(retina_marks.marks_of(case), [])
        self.assertTrue((self_test.labels(case.node(RETINA), case.scan) == before).all())
