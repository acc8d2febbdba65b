"""A scan's airway classifier."""

from pathlib import Path

from airwayvessel.scene.case import Case
from airwayvessel.scene.stored_file import StoredFile


class StoredClassifier:
    """Each run retrains the starting classifier on all the points, so deleting a point undoes its lesson."""

    def __init__(self, case: Case) -> None:
        self.loaded = StoredFile(case, "LoadedClassifier")
        self.retrained = StoredFile(case, "RetrainedClassifier")

    def load(self, path: Path) -> None:
        self.loaded.keep_model(path, "classifier")
        self.retrained.keep(None)

    def save(self, path: Path) -> None:
        (self.retrained or self.loaded).write(path)

    def reset(self) -> None:
        self.loaded.keep(None)
        self.retrained.keep(None)
