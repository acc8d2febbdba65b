"""The host as a program that takes Slicer's own options, so that one command line serves both."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import slicer

from Testing.host import application, launcher


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-splash", action="store_true")
    parser.add_argument("--testing", action="store_true", required=True)
    parser.add_argument("--additional-module-paths", nargs="+", required=True)
    parser.add_argument("--python-code", required=True)
    options = parser.parse_args()
    with TemporaryDirectory() as home:
        application.start(Path(home), options.additional_module_paths)
        from airwayvessel.scene import packages  # only now: a module has found the package

        launcher.lend_packages(packages.folder())
        try:
            exec(options.python_code, {"slicer": slicer})
        finally:
            application.stop()
    return "\n".join(slicer.app.errors) or 0


if __name__ == "__main__":
    sys.exit(main())
