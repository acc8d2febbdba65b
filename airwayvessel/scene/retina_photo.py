"""A photograph's node, and the way between it and the plain pixel grid that the worker knows."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from PIL import Image

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.labels import RETINA_LABELS
from airwayvessel.contract.retina import LABEL_VALUES
from airwayvessel.scene import segmentations
from airwayvessel.scene.case import ijk_to_ras

PHOTO_CLASS = "vtkMRMLVectorVolumeNode"
PIXELS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
"""Of a photograph that states no size for its pixels, and of the worker's files."""


def load_photograph(path: Path) -> Any:
    """One file alone: Slicer's own reader stacks numbered files. Nothing but the pixels is kept."""
    try:
        with Image.open(path) as image:
            if image.mode.startswith(("I", "F")):
                raise InputError(f"{path.name} has more than 8 bits of grey. Save it as an 8-bit picture.")
            pixels = np.array(image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path.name} is no picture that can be read. Save it as PNG, JPEG or TIFF."
        ) from error
    return slicer.util.addVolumeFromArray(pixels[None], PIXELS_TO_RAS, path.stem, PHOTO_CLASS)


def pixels_of(photo: Any) -> np.ndarray:
    voxels = slicer.util.arrayFromVolume(photo)
    if voxels.ndim != 4 or len(voxels) != 1 or voxels.shape[3] < 3 or voxels.dtype != np.uint8:
        raise InputError(
            f'"{photo.GetName()}" is not one 8-bit colour picture. Load it with this panel\'s Load.'
        )
    return np.asarray(voxels[0, ..., :3])


def labels_of(node: Any, photo: Any) -> np.ndarray:
    """A segmentation's values on the photograph's grid, by its segments' names."""
    values = LABEL_VALUES | {alias: each.value for each in RETINA_LABELS for alias in each.aliases}
    segmentation = node.GetSegmentation()
    named = slicer.vtkSegmentation()
    named.DeepCopy(segmentation)
    segmentations.restore_names(named, RETINA_LABELS)
    labels = np.zeros(pixels_of(photo).shape[:2], np.uint8)
    for segment_id in segmentation.GetSegmentIDs():
        if value := values.get(named.GetSegment(segment_id).GetName().strip().lower()):
            labels[slicer.util.arrayFromSegmentBinaryLabelmap(node, segment_id, photo)[0] != 0] = value
    if not labels.any():
        raise InputError(
            f'"{node.GetName()}" has no "Artery" or "Vein". Rename its segments, or choose none.'
        )
    return labels


def lay_on(node: Any, photo: Any) -> None:
    """Give a segmentation from the worker the photograph's own spacing and origin."""
    matrix = vtk.vtkMatrix4x4()
    photo.GetIJKToRASMatrix(matrix)
    for layer in range(node.GetSegmentation().GetNumberOfLayers()):
        node.GetSegmentation().GetLayerDataObject(layer).SetImageToWorldMatrix(matrix)


def to_ras(photo: Any, places_xy: Sequence[Sequence[float]] | np.ndarray) -> np.ndarray:
    matrix = ijk_to_ras(photo)
    return np.reshape(places_xy, (-1, 2)) @ matrix[:3, :2].T + matrix[:3, 3]


def to_xy(photo: Any, point_ras: Iterable[float]) -> np.ndarray:
    return np.linalg.solve(ijk_to_ras(photo), [*point_ras, 1])[:2]


def show_photograph(photo: Any) -> None:
    slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView)
    slicer.mrmlScene.GetNodeByID("vtkMRMLSliceNodeRed").SetOrientationToAxial()
    logic = slicer.app.applicationLogic()
    logic.GetSelectionNode().SetActiveVolumeID(photo.GetID())
    logic.PropagateBackgroundVolumeSelection()
