"""Saying why a first run is slow."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from airwayvessel.contract.progress import Progress
from airwayvessel.jobs.notices import FIRST_RUN


@contextmanager
def explaining_first_run(progress: Progress) -> Iterator[Progress]:
    """Gives a progress whose steps end in FIRST_RUN from the moment that numba misses its cache."""
    listener = _CompileListener(progress)
    with event.install_listener("numba:compile", listener):
        yield listener.report


class _CompileListener(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._latest = ("Starting", 0.0)
        self._compiling = False

    def report(self, step: str, done: float) -> None:
        self._latest = (step, done)
        self._progress(f"{step} {FIRST_RUN}" if self._compiling else step, done)

    def on_start(self, event: event.Event) -> None:
        # A function with no cache is compiled on every run, and so tells nothing of this one.
        if not self._compiling and event.data["dispatcher"].stats.cache_path:
            self._compiling = True
            self.report(*self._latest)

    def on_end(self, event: event.Event) -> None:
        """numba requires this method."""
