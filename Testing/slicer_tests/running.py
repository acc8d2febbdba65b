"""Running the host, or a real Slicer, as a program."""

import os
import subprocess
import sys
import sysconfig

from Testing.host import REPOSITORY

HOST = [sys.executable, "-m", "Testing.host"]


def run(command, cwd=REPOSITORY, **environment):
    """Its output. A failure shows that output."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def slicer_options(folders, code):
    return ["--no-splash", "--testing", "--additional-module-paths", *folders, "--python-code", code]


def run_in_bare_host(folders, code, empty_folder):
    """In a host that cannot import airwayvessel by itself: -S leaves out an editable install."""
    (empty_folder / "Testing").symlink_to(REPOSITORY / "Testing")
    command = [sys.executable, "-S", *HOST[1:], *slicer_options(folders, code)]
    return run(command, cwd=empty_folder, PYTHONPATH=sysconfig.get_path("platlib"))
