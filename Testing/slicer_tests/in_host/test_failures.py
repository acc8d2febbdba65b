"""Runs that do not finish. Each says why, leaves no file, and loses nothing."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
import slicer

from airwayvessel.contract.errors import InputError
from airwayvessel.scene import self_test
from airwayvessel.scene.airway_nodes import AIRWAYS, BRANCHES
from airwayvessel.scene.private_folder import PrivateFolder
from airwayvessel.scene.shared_worker import WORKER
from airwayvessel.scene.steps import finish
from Testing.slicer_tests.in_host import user


@pytest.fixture(autouse=True)
def _ends_tidily(panel):
    yield
    assert panel.apply_button.text == "Apply"
    assert not user.files_left()


def assert_ended(pid):
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_stop_kills_the_worker_and_keeps_the_last_result(panel, case):
    before = case.node(AIRWAYS), user.names("vtkMRMLStorableNode")
    pid = user.start_and_reach_the_worker(panel)
    assert WORKER.process.folder.path.stat().st_mode & 0o077 == 0
    panel.apply_button.click()
    assert panel.message.text == "Stopped."
    assert_ended(pid)
    assert (case.node(AIRWAYS), user.names("vtkMRMLStorableNode")) == before


def test_stop_while_results_are_read_adds_none_of_them(panel, scan):
    panel.apply_button.click()
    self_test.wait_until(lambda: panel.message.text == "Making the 3D surface" or not panel.runner.busy)
    panel.apply_button.click()
    assert panel.message.text == "Stopped."
    assert not user.names("vtkMRMLSegmentationNode")


def test_a_worker_that_dies_is_reported_and_replaced(panel, scan):
    os.kill(user.start_and_reach_the_worker(panel), signal.SIGKILL)
    assert "ended unexpectedly" in user.wait(panel)
    assert not user.files_left()
    assert user.apply(panel) == "Done."


def test_a_worker_that_died_while_idle_is_replaced_unnoticed(panel, case):
    os.kill(WORKER.process.pid, signal.SIGKILL)
    self_test.wait_until(lambda: not WORKER.process.alive)
    assert user.apply(panel) == "Done."


@pytest.mark.parametrize("how", ["delete", "close", "refill"])
def test_a_run_ends_with_its_scan(panel, scan, chest, how):
    pid = user.start_and_reach_the_worker(panel)
    if how == "delete":
        slicer.mrmlScene.RemoveNode(scan)
    elif how == "close":
        slicer.mrmlScene.Clear()
    else:
        slicer.util.updateVolumeFromArray(scan, chest.voxels + 1)
    chest.load("B")  # after a close, it gets the first scan's ID
    assert "The run was stopped, because its scan was" in user.wait(panel)
    assert_ended(pid)
    assert not user.names("vtkMRMLSegmentationNode")


def test_deleting_the_last_result_during_a_run_does_no_harm(panel, case):
    user.start_and_reach_the_worker(panel)
    slicer.mrmlScene.RemoveNode(case.node(AIRWAYS))
    slicer.mrmlScene.RemoveNode(case.node(BRANCHES))
    assert user.wait(panel) == "Done."
    assert user.names("vtkMRMLSegmentationNode") == ["A airways", "A lobes", "A lungs"]


def test_deleting_the_airways_ends_their_measuring(panel, case):
    panel.measure_button.click()
    slicer.mrmlScene.RemoveNode(case.node(AIRWAYS))
    assert "segmentation was deleted" in user.wait(panel)


def test_with_no_scan_apply_asks_for_one(panel):
    assert "Choose a chest CT" in user.apply(panel)
    slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode")
    assert "Choose a chest CT" in user.apply(panel)


def test_a_head_is_refused(panel):
    radius = np.linalg.norm(np.indices((90, 110, 110)) - 50.0, axis=0)
    head = np.select([radius < 38, radius < 42], [35, 900], -1000).astype(np.int16)
    slicer.util.addVolumeFromArray(head, np.diag([2, 2, 2, 1]))
    message = user.apply(panel)
    assert "chest" in message and "fault" not in message and len(message) < 250
    assert panel.message.styleSheet and not user.names("vtkMRMLSegmentationNode")


def test_a_seed_outside_any_airway_is_refused_until_it_is_cleared(panel, scan, chest):
    user.place(panel.seed_row, chest.ras(np.argwhere(chest.voxels > 400)[0]))
    assert not panel.seed_row.place_button.enabled
    message = user.apply(panel)
    assert "seed" in message and "fault" not in message
    panel.seed_row.clear_button.click()
    assert user.apply(panel) == "Done."


def test_a_second_job_is_refused_while_one_runs(panel, scan):
    panel.apply_button.click()
    with pytest.raises(InputError, match="Another AirwayVessel job"):
        finish(panel.logic.segment(panel.case()))
    assert user.wait(panel) == "Done."


def test_a_folder_left_by_a_crash_is_removed_and_one_in_use_is_not(tmp_path):
    in_use, abandoned = PrivateFolder(tmp_path), PrivateFolder(tmp_path)
    (abandoned.path / "scan.nrrd").touch()
    abandoned._lock.unlock()
    new = PrivateFolder(tmp_path)
    assert set(tmp_path.iterdir()) == {in_use.path, new.path}


def test_leaving_slicer_during_a_run_leaves_nothing(panel, scan):
    """Last, since the panel is of no use afterwards."""
    pid = user.start_and_reach_the_worker(panel)
    panel.cleanup()
    assert_ended(pid)
    assert not list(Path(slicer.app.temporaryPath).glob("airwayvessel-*"))
