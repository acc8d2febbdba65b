"""Testing/run.py on machines that lack something. Commands are recorded, not run."""

import os
import sys

import pytest

from Testing import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="system packages are a matter of Linux")


@pytest.fixture
def commands(monkeypatch):
    recorded = []
    installed = "installed libglib2.0-0t64 libglib2.0-0 (= 2.84), other\nconfig-files xvfb \n"
    monkeypatch.setattr(run, "run", lambda *command: recorded.append(" ".join(map(str, command))))
    monkeypatch.setattr(run.shutil, "which", lambda name, path=None: name == "apt-get")
    monkeypatch.setattr(run.subprocess, "check_output", lambda *_, **__: installed)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    return recorded


def test_root_gets_only_the_missing_packages(commands):
    run.get_system_packages(["libglib2.0-0"])
    assert commands == []
    run.get_system_packages(["libglib2.0-0", "xvfb"])
    assert commands[-1].endswith("--no-install-recommends xvfb")


def test_anyone_else_is_told_the_command(commands, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(SystemExit, match=r"sudo apt-get install xvfb$"):
        run.get_system_packages(["libglib2.0-0", "xvfb"])
    assert commands == []


def test_a_python_without_ensurepip_gets_it_before_the_venv_is_made(commands, monkeypatch):
    monkeypatch.setitem(sys.modules, "ensurepip", None)
    run.install(".")
    assert commands[1].endswith(f"python3.{sys.version_info.minor}-venv") and "-m venv" in commands[2]
