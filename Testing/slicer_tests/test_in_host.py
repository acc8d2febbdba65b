"""Each file of in_host/, in a host of its own. One can also be run by hand: see docs/slicer.md."""

import sys
from pathlib import Path

import pytest

from Testing.slicer_tests.running import run

FOLDER = Path(__file__).parent / "in_host"


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.glob("test_*.py")))
def test_in_host(name, tmp_path):
    options = ["-q", "-p", "no:cacheprovider", f"--confcutdir={FOLDER}", f"--basetemp={tmp_path / 'host'}"]
    assert " passed" in run([sys.executable, "-m", "pytest", *options, FOLDER / name])
