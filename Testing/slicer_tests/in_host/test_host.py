"""The host behaves as PythonQt does, where PySide6 would not."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import qt
import slicer


def test_a_property_is_an_attribute():
    combo, box = qt.QComboBox(), qt.QCheckBox()
    combo.addItem("a", 7)
    combo.addItem("b", 8)
    combo.currentIndex = 1
    box.checked = True
    assert (combo.count, combo.currentText, combo.currentIndex, combo.currentData) == (2, "b", 1, 8)
    assert (qt.QLabel("x").text, qt.QTableWidget(3, 2).rowCount, box.checked) == ("x", 3, True)


def test_calling_a_property_fails():
    with pytest.raises(TypeError):
        qt.QLabel("x").text()


def test_setters_and_is_methods_work():
    label = qt.QLabel()
    label.setText("y")
    assert label.text == "y"
    assert qt.QCheckBox().isChecked() is False


def test_what_is_no_property_stays_a_method():
    assert qt.QTableWidgetItem("cell").text() == "cell"
    assert qt.QHBoxLayout().count() == 0
    assert qt.QTableWidget(3, 2).currentRow() == -1


@pytest.mark.parametrize("name, value", [("mine", 1), ("setText", 1), ("wordWrap", "yes")])
def test_setting_an_unknown_attribute_or_a_wrong_type_fails(name, value):
    with pytest.raises(AttributeError):
        setattr(qt.QLabel(), name, value)


def test_keyword_arguments_fail():
    with pytest.raises(ValueError):
        qt.QLabel(text="x")
    with pytest.raises(ValueError):
        qt.QComboBox().addItem("a", userData=1)


def test_enums_are_integers():
    box = qt.QCheckBox()
    box.checked = True
    assert box.checkState() == qt.Qt.Checked == 2


def test_a_signal_connects_by_its_signature_and_a_misspelt_one_returns_false():
    button, calls = qt.QPushButton(), []
    assert button.connect("clicked(bool)", lambda checked: calls.append(checked)) is True
    assert button.connect("clickd(bool)", lambda: calls.append("never")) is False
    button.click()
    assert calls == [False]


def test_clicked_fills_a_default_argument():
    button, calls = qt.QPushButton(), []
    button.clicked.connect(lambda name="mine": calls.append(name))
    button.clicked.connect(lambda: calls.append("none"))
    button.click()
    assert calls == [False, "none"]


def test_numpy_scalars_and_paths_are_accepted():
    box = qt.QSpinBox()
    box.value = np.int64(4)
    assert box.value == 4
    assert qt.QLabel(Path("file")).text == "file"


@pytest.mark.parametrize(
    "use",
    [
        lambda: qt.QDial,
        lambda: qt.Qt.AlignLeft,
        lambda: qt.QProcess().startCommand,  # only Qt 6 has it
        lambda: slicer.app.settings,
        lambda: slicer.app.layoutManager().threeDWidget,
        lambda: slicer.modules.cropvolume,
        lambda: slicer.getNode,  # only the wheel has it here
        lambda: slicer.qMRMLNodeComboBox().choose,
    ],
)
def test_an_unknown_name_fails(use):
    with pytest.raises(AttributeError):
        use()


def test_errors_that_slicer_would_only_log_are_collected():
    button = qt.QPushButton()
    button.clicked.connect(lambda: 1 / 0)
    button.click()
    slicer.vtkMRMLSegmentationNode().CreateDefaultDisplayNodes()
    slot_error, vtk_error = slicer.app.errors
    slicer.app.errors.clear()
    assert "ZeroDivisionError" in slot_error and "Scene is invalid" in vtk_error


def test_python_slicer_is_a_launcher_whose_child_outlives_it():
    code = "import sys; print('ready', flush=True); print(sys.stdin.readline().upper())"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([shutil.which("PythonSlicer"), "-c", code], **pipes) as launcher:
        launcher.stdout.readline()
        launcher.kill()
        launcher.wait()
        assert launcher.communicate("alive\n")[0].strip() == "ALIVE"
