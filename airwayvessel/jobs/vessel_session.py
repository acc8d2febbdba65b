"""The vessel step in parts, for a worker that keeps one scan between a user's corrections."""

from pathlib import Path
from typing import Any

import numpy as np

from airwayvessel.contract.jobs import ARTERY_MARK, PAINT_FILE, TUBES_FILE, VEIN_MARK, VesselJob, job_from
from airwayvessel.contract.labels import ARTERY, ERASED, PAINT_LABELS, UNDECIDED, VEIN, VESSEL_LABELS
from airwayvessel.contract.progress import Progress
from airwayvessel.imaging.markups import read_points
from airwayvessel.imaging.read import read_mask
from airwayvessel.imaging.volume import Volume
from airwayvessel.imaging.write import write_segmentation
from airwayvessel.jobs.first_run import explaining_first_run
from airwayvessel.jobs.output_folder import Summary
from airwayvessel.jobs.vessel_files import measures, write_subtrees, write_vessels
from airwayvessel.jobs.vessels import Prepared, prepare
from airwayvessel.vessels.corrections import VesselMarks
from airwayvessel.vessels.separator import Labelling


class VesselSession:
    """The methods are jobs of contract/messages.py, and are called in this order."""

    _prepared: Prepared
    _labelling: Labelling

    def prepare(self, progress: Progress, **fields: Any) -> Summary:
        vars(self).clear()  # two scans at once would double the memory
        with explaining_first_run(progress) as report:
            self._prepared = prepare(job_from(VesselJob, fields), report)
        return {}

    def label(
        self,
        out: str,
        points: str,
        progress: Progress,
        painted: str | None = None,
        edited: str | None = None,
        before: str | None = None,
    ) -> Summary:
        progress("Solving the cut", 0.0)
        scan = self._prepared.scan
        paint = None if painted is None else read_mask(painted, scan, PAINT_LABELS)
        warnings = [*self._prepared.warnings, *self._prepared.airways.warnings]
        if edited is not None and before is not None:
            old, new = (read_mask(each, scan, VESSEL_LABELS, warnings.append) for each in (before, edited))
            if paint := with_edits(paint, old, new):
                write_segmentation(paint, PAINT_LABELS, scan, Path(out, PAINT_FILE))
        marks = read_points(points, (ARTERY_MARK, VEIN_MARK))
        labelling = self._prepared.separator.label(VesselMarks(marks[ARTERY_MARK], marks[VEIN_MARK]), paint)
        tubes, self._labelling = labelling.tubes, labelling
        columns = {"points_ras": tubes.points_ras, "parent": tubes.parent, "radii_mm": tubes.radii_mm}
        np.savez(Path(out, TUBES_FILE), allow_pickle=False, **columns, labels=labelling.unerased)
        write_subtrees(labelling, Path(out))
        return {"warnings": warnings + labelling.warnings}

    def draw(self, out: str, progress: Progress) -> Summary:
        progress("Drawing both trees", 0.0)
        tree = self._prepared.separator.draw(self._labelling)
        write_vessels(tree, self._prepared.scan, Path(out))
        return measures(tree)

    def retrain(self, file: str, progress: Progress) -> Summary:
        progress("Retraining the forest", 0.0)
        self._prepared.separator.retrained(self._labelling).save(file)
        return {}


def with_edits(paint: Volume | None, before: Volume, edited: Volume) -> Volume | None:
    """The paint so far, with every voxel that a user has changed since. None if there is no paint."""
    changed = (edited.voxels != before.voxels) & (edited.voxels != UNDECIDED.value)
    for label in (ARTERY, VEIN):
        if not (edited.voxels == label.value).any():  # a deleted segment is made anew, like a deleted node
            changed &= (before.voxels != label.value) | (edited.voxels != 0)
    if not changed.any():
        return paint
    voxels = paint.voxels.copy() if paint else np.zeros(edited.shape, np.uint8)
    voxels[changed] = np.where(edited.voxels[changed] == 0, ERASED.value, edited.voxels[changed])
    return edited.with_voxels(voxels)


SESSION = VesselSession()
