"""slicer.app, and starting the host in this process."""

import os
import sys
from types import SimpleNamespace

import slicer
import vtk
from PySide6 import QtWidgets

from Testing.host import core, imitations, launcher, modules, qt_names, scripted_module


class Application:
    """Also plays the main window, the module manager and the layout manager, each with its own names."""

    __slots__ = ("_logic", "_modules", "_qt", "_selected", "errors", "temporaryPath", "three_d_view")
    applicationName = "Slicer"

    def __init__(self, logic, temporary):
        self._qt = QtWidgets.QApplication(["Slicer", "-platform", "offscreen"])
        self._logic = logic
        self._modules = {}
        self._selected = None
        self.temporaryPath = str(temporary)
        self.three_d_view = None
        self.errors = []
        """What Slicer would only have logged: VTK's errors, and exceptions in slots and observers."""

    def applicationLogic(self):
        return self._logic

    def processEvents(self):
        self._qt.processEvents()

    def testingEnabled(self):
        """So slicer.util opens no dialog, as under `Slicer --testing`."""
        return True

    def pauseRender(self):
        """Nothing is drawn unless a picture is asked for."""

    resumeRender = pauseRender

    def moduleManager(self):
        return SimpleNamespace(module=self._modules.get)

    def topLevelWidgets(self):
        selector = SimpleNamespace(selectModule=self._select, selectedModule=self._selected)
        return [SimpleNamespace(objectName="qSlicerMainWindow", moduleSelector=lambda: selector)]

    def layoutManager(self):
        node = self._modules["Layout"].logic().GetLayoutNode()
        return SimpleNamespace(
            layout=node.GetViewArrangement(),
            setLayout=node.SetViewArrangement,
            resetThreeDViews=lambda: self.three_d_view and self.three_d_view.centre(),
        )

    def _select(self, name):
        if name != self._selected:
            if self._selected is not None:
                slicer.util.getModuleWidget(self._selected).exit()
            self._selected = name
            slicer.util.getModuleWidget(name).enter()


def start(home, module_folders):
    """Make this process a Slicer whose files are all under `home`. It cannot be undone."""
    temporary = home / "temporary"
    temporary.mkdir(parents=True, exist_ok=True)
    os.environ["PATH"] = f"{launcher.write(home)}{os.pathsep}{os.environ['PATH']}"
    set_data_folder(home / "data")
    for name in set(vars(slicer)) & set(vars(slicer.util)):  # the wheel has them in both; Slicer does not
        if not name.startswith("_"):
            delattr(slicer, name)
    sys.modules |= {"qt": qt_names.qt, "ctk": qt_names.ctk, "slicer.ScriptedLoadableModule": scripted_module}
    slicer.qMRMLNodeComboBox = qt_names.qMRMLNodeComboBox
    slicer.qSlicerScriptedLoadableModuleWidget = modules.qSlicerScriptedLoadableModuleWidget
    slicer.mrmlScene, logic, logics = core.make_scene(temporary)
    app = slicer.app = Application(logic, temporary)
    _collect_errors(app.errors)
    app._modules |= {name: modules.LogicModule(each) for name, each in logics.items()}
    app._modules["SegmentEditor"] = modules.ScriptedModule("SegmentEditor", "", modules.SegmentEditorWidget)
    for folder in module_folders:
        for module in modules.load_scripted_modules(folder):
            assert set(module.dependencies) <= set(app._modules), f"{module.name} needs an unknown module"
            app._modules[module.name] = module
    slicer.modules = SimpleNamespace(**{name.lower(): module for name, module in app._modules.items()})


def set_data_folder(folder):
    imitations.QStandardPaths.locations[imitations.QStandardPaths.GenericDataLocation] = str(folder)


def stop():
    """What Slicer does as it exits."""
    for module in vars(slicer.modules).values():
        if isinstance(module, modules.ScriptedModule):
            module.unload()


def _collect_errors(errors):
    @vtk.calldata_type(vtk.VTK_STRING)
    def on_vtk_error(window, event, text):
        errors.append(text)

    def on_exception(kind, error, trace):
        errors.append(repr(error))
        sys.__excepthook__(kind, error, trace)

    vtk.vtkOutputWindow.GetInstance().AddObserver("ErrorEvent", on_vtk_error)
    sys.excepthook = on_exception
