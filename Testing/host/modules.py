"""Slicer's modules: loading scripted ones, and standing in for those that the panels call on."""

import importlib.util
import sys
from dataclasses import dataclass, field
from pathlib import Path

import slicer

from Testing.host.qt_names import qt


@dataclass(slots=True)
class LogicModule:
    _logic: object

    def logic(self):
        return self._logic


class qSlicerScriptedLoadableModuleWidget:
    def __init__(self, widget):
        self._widget = widget

    def self(self):
        return self._widget


@dataclass(slots=True)
class ScriptedModule:
    """It has slots, so setting a property that Slicer's module lacks is an error."""

    name: str
    path: str
    _widget_class: type
    title: str = ""
    categories: list = field(default_factory=list)
    dependencies: list = field(default_factory=list)
    contributors: list = field(default_factory=list)
    helpText: str = ""
    acknowledgementText: str = ""
    _representation: object = None

    def widgetRepresentation(self):
        if self._representation is None:
            parent = qt.QWidget()
            qt.QVBoxLayout(parent)
            widget = self._widget_class(parent)
            widget.setup()
            self._representation = qSlicerScriptedLoadableModuleWidget(widget)
        return self._representation

    def unload(self):
        if self._representation is not None:
            self._representation.self().cleanup()


def load_scripted_modules(folder):
    """As Slicer does: every .py file in the folder must be a module."""
    sys.path.append(str(folder))
    for path in sorted(Path(folder).glob("*.py")):
        spec = importlib.util.spec_from_file_location(path.stem, path)
        code = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(code)
        module = ScriptedModule(path.stem, str(path), getattr(code, f"{path.stem}Widget"))
        getattr(code, path.stem)(module)
        yield module


class SegmentEditorWidget:
    """Its choices go into Slicer's real editor node, where a test can read them."""

    def __init__(self, parent):
        self.editor = _SegmentEditor()

    def setup(self):
        """There is nothing to draw."""

    enter = exit = cleanup = setup


class _SegmentEditor:
    __slots__ = ()

    def setSegmentationNode(self, node):
        self.mrmlSegmentEditorNode().SetAndObserveSegmentationNode(node)

    def setSourceVolumeNode(self, node):
        assert self.mrmlSegmentEditorNode().GetSegmentationNode(), "Slicer wants the segmentation first"
        self.mrmlSegmentEditorNode().SetAndObserveSourceVolumeNode(node)

    def setCurrentSegmentID(self, segment_id):
        self.mrmlSegmentEditorNode().SetSelectedSegmentID(segment_id)

    def mrmlSegmentEditorNode(self):
        kind = "vtkMRMLSegmentEditorNode"
        return slicer.mrmlScene.GetFirstNodeByClass(kind) or slicer.mrmlScene.AddNewNodeByClass(kind)
