"""The one worker that all the panels share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import slicer

from airwayvessel.contract.errors import InputError
from airwayvessel.scene import packages
from airwayvessel.scene.worker_process import WorkerProcess


class SharedWorker:
    def __init__(self) -> None:
        self.process: WorkerProcess | None = None
        self._busy = False

    def warm_up(self) -> None:
        """Start the worker if it can run, so that its imports are done before the first job."""
        if packages.installed() and not self._busy:
            self._running()

    @contextmanager
    def job(self) -> Iterator[tuple[WorkerProcess, Path]]:
        """The worker, and a private folder for one job's files that is removed however the job ends."""
        if self._busy:
            raise InputError("Another AirwayVessel job is running. Wait for it, or stop it.")
        if not packages.installed():
            raise InputError("AirwayVessel's Python packages are not installed. Press Apply to install them.")
        process = self._running()
        self._busy = True
        try:
            with TemporaryDirectory(dir=process.folder.path, ignore_cleanup_errors=True) as folder:
                yield process, Path(folder)
        finally:
            self._busy = False

    def stop(self) -> None:
        if self.process is not None:
            self.process.stop()
        self.process = None

    def _running(self) -> WorkerProcess:
        if self.process is None or not self.process.alive:
            self.stop()
            self.process = WorkerProcess(Path(slicer.app.temporaryPath), packages.folder())
        return self.process


WORKER = SharedWorker()
