"""A small file that is kept in the scene with its scan, as text."""

import base64
import zipfile
from pathlib import Path

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.jobs import MOST_MODEL_BYTES
from airwayvessel.scene.case import Case


class StoredFile:
    def __init__(self, case: Case, name: str) -> None:
        self._case, self._name = case, name

    def __bool__(self) -> bool:
        return bool(self.text)

    @property
    def text(self) -> str:
        return self._case.text(self._name)

    @property
    def content(self) -> bytes:
        return base64.b64decode(self.text)

    def keep(self, path: Path | None) -> None:
        self._case.set_text(self._name, base64.b64encode(path.read_bytes()).decode() if path else "")

    def keep_model(self, path: Path, kind: str) -> None:
        """The worker checks its content at the next run."""
        if path.stat().st_size > MOST_MODEL_BYTES or not zipfile.is_zipfile(path):
            raise InputError(f"{path.name} is no {kind}. Choose a .npz file that AirwayVessel saved.")
        self.keep(path)

    def write(self, path: Path) -> str | None:
        """Returns the path, or None if nothing is kept."""
        if not self:
            return None
        path.write_bytes(self.content)
        return str(path)
