"""Every bronchus of a chest CT against its artery. The work is in the airwayvessel package."""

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
from airwayvessel.scene.pair_answers import PAIRS  # noqa: E402
from airwayvessel.scene.pair_logic import PairLogic  # noqa: E402
from airwayvessel.scene.pair_panel import PairPanel  # noqa: E402
from airwayvessel.scene.panel import introduce  # noqa: E402


class BronchiectasisDetection(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        introduce(
            parent,
            "Bronchiectasis Detection",
            "Choose a chest CT and press Apply to grade each bronchus against its artery. "
            "Check the findings in the gallery, with the keys A, R and 0 to 3.",
        )


class BronchiectasisDetectionLogic(ScriptedLoadableModuleLogic, PairLogic):
    """From a script: `finish(logic.detect(Case(volume_node)))`."""


class BronchiectasisDetectionWidget(PairPanel):
    def setup(self) -> None:
        self.logic = BronchiectasisDetectionLogic()
        super().setup()


class BronchiectasisDetectionTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()
        self.panel = self_test.open_panel("BronchiectasisDetection")

    def test_a_normal_phantom_is_free_of_disease_until_a_pair_is_regraded(self) -> None:
        panel = self.panel
        scan, _ = self_test.load_phantom(**self_test.SMALL_PHANTOM)
        panel.scan_selector.setCurrentNode(scan)
        self.assertEqual(self_test.press(panel, panel.apply_button), "Done.")
        ratios = [float(row["inner_ratio"]) for row in tables.rows_of(panel.case().node(PAIRS))]
        self.assertTrue(0.55 < np.median(ratios) < 1.0)  # each of its arteries is wider than its bronchus
        self.assertIn("Bronchiectasis: absent", panel.summary.text)

        panel.gallery.list.currentRow = 0
        self_test.press(panel, panel.gallery.buttons["3"])
        self.assertIn("Bronchiectasis: present", panel.summary.text)
        self.assertEqual(slicer.util.getNode("Phantom severe findings").GetNumberOfControlPoints(), 1)
