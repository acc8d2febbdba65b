"""The host's PythonSlicer, and the packages that it can see."""

import importlib.util
import shlex
import sys
from pathlib import Path


def write(home):
    """Returns the folder to put on the path.

    Like Slicer's, it is a launcher, which leaves its child running when it is killed. Its Python sees
    pip and no other package, so a worker can only have its packages from the private folder.
    """
    programs, site = home / "bin", home / "site-packages"
    programs.mkdir(exist_ok=True)
    if not site.exists():
        site.mkdir()
        (site / "pip").symlink_to(_home_of("pip"))
    python = f'PYTHONPATH={shlex.quote(str(site))} {shlex.quote(sys.executable)} -S "$@"'
    script = programs / "PythonSlicer"
    script.write_text(f"#!/bin/sh\n{python}\nexit $?\n")
    script.chmod(0o755)
    return programs


def lend_packages(folder):
    """Let this environment's packages be the private folder, in place of a download."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.symlink_to(_home_of("numpy").parent)


def _home_of(package):
    return Path(importlib.util.find_spec(package).origin).parent
