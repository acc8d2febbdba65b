"""A folder that only this user can read, and that outlives no crash."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import qt

_PREFIX = "airwayvessel-tmp-"


class PrivateFolder:
    def __init__(self, parent: Path) -> None:
        parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(parent)
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        self._lock = _lock_of(self.path)
        self._lock.tryLock(0)

    def remove(self) -> None:
        self._lock.unlock()
        shutil.rmtree(self.path, ignore_errors=True)


def remove_abandoned(parent: Path) -> None:
    """Remove the folders of a Slicer that ended together with its worker, as in a power cut."""
    for path in parent.glob(f"{_PREFIX}*"):
        lock = _lock_of(path)
        if lock.tryLock(0):
            lock.unlock()
            shutil.rmtree(path, ignore_errors=True)


def _lock_of(folder: Path) -> Any:
    lock = qt.QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)  # a lock is stale when its process has gone, however old it is
    return lock
