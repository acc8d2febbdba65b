"""A scan's airway classifier, kept in the scene as the text of its file."""

import base64
import zipfile
from pathlib import Path

from airwayvessel.contract.errors import InputError
from airwayvessel.scene.case import Case

_LOADED = "LoadedClassifier"
_RETRAINED = "RetrainedClassifier"
_MOST_BYTES = 16_000_000


class StoredClassifier:
    """Each run retrains the starting classifier on all the points, so deleting a point undoes its lesson."""

    def __init__(self, case: Case) -> None:
        self._case = case

    @property
    def is_loaded(self) -> bool:
        return bool(self._case.text(_LOADED))

    @property
    def is_retrained(self) -> bool:
        return bool(self._case.text(_RETRAINED))

    def load(self, path: Path) -> None:
        """Start from a saved classifier. The worker checks its content at the next run."""
        if path.stat().st_size > _MOST_BYTES or not zipfile.is_zipfile(path):
            raise InputError(f"{path.name} is no classifier. Choose a .npz file that AirwayVessel saved.")
        self._case.set_text(_LOADED, _as_text(path))
        self.keep_retrained(None)

    def save(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self._case.text(_RETRAINED) or self._case.text(_LOADED)))

    def reset(self) -> None:
        self._case.set_text(_LOADED, "")
        self.keep_retrained(None)

    def write_loaded(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self._case.text(_LOADED)))

    def keep_retrained(self, path: Path | None) -> None:
        self._case.set_text(_RETRAINED, _as_text(path) if path else "")


def _as_text(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()
