"""From nodes to the files that the worker reads, in the scan's own space."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.labels import Label
from airwayvessel.scene.case import ijk_to_ras
from airwayvessel.scene.segmentations import LABELMAP, restore_names
from airwayvessel.scene.steps import Step, Steps

Point = tuple[float, float, float]

_BYTES_AT_ONCE = 32_000_000
_NRRD_TYPES = {"float32": "float", "float64": "double"}


def write_inputs(
    scan: Any, masks: Mapping[str, tuple[Any, Sequence[Label]]], folder: Path
) -> Steps[dict[str, str]]:
    """Write the scan as `ct`, and each mask with its labels under its name. Returns the paths by name."""
    paths = {name: folder / f"given_{name}.seg.nrrd" for name in masks} | {"ct": folder / "scan.nrrd"}
    for name, (node, labels) in masks.items():
        write_mask(node, labels, scan, paths[name])
        yield Step(f"Handing the {name} over", 0.0)
    yield from write_scan(scan, paths["ct"])
    return {name: str(path) for name, path in paths.items()}


@contextmanager
def naming_nodes(nodes_by_file: Mapping[Any, Any]) -> Iterator[None]:
    """The worker's refusals name files that the user has never seen."""
    try:
        yield
    except InputError as error:
        message = str(error)
        for path, node in nodes_by_file.items():
            if path is not None:
                message = message.replace(Path(path).name, f'"{node.GetName()}"')
        raise InputError(message) from error


def write_scan(scan: Any, path: Path) -> Steps[None]:
    """As NRRD, a piece at a time: Slicer's own writer holds the main thread until the last byte."""
    voxels = slicer.util.arrayFromVolume(scan)
    if voxels.ndim != 3:
        raise InputError(f'"{scan.GetName()}" has several values in each voxel. Choose a CT.')
    *axes, origin = ("({},{},{})".format(*column) for column in ijk_to_ras(scan)[:3].T.tolist())
    header = {
        "type": _NRRD_TYPES.get(voxels.dtype.name, voxels.dtype.name),
        "dimension": 3,
        "space": "right-anterior-superior",
        "sizes": " ".join(map(str, voxels.shape[::-1])),
        "space directions": " ".join(axes),
        "space origin": origin,
        "endian": sys.byteorder,
        "encoding": "raw",
    }
    content = voxels.ravel().view(np.uint8)
    with path.open("wb") as file:
        file.write(
            "\n".join(["NRRD0004", *(f"{key}: {text}" for key, text in header.items()), "\n"]).encode()
        )
        for start in range(0, content.size, _BYTES_AT_ONCE):
            yield Step("Handing the scan over", 0.0)
            file.write(content[start : start + _BYTES_AT_ONCE].data)


def write_mask(node: Any, labels: Sequence[Label], scan: Any, path: Path) -> None:
    """Write a copy of a segmentation as it lies on the scan, whichever transforms the two are under."""
    copy = slicer.vtkMRMLSegmentationNode()
    segmentation = copy.GetSegmentation()
    segmentation.DeepCopy(node.GetSegmentation())
    if not segmentation.GetNumberOfSegments() or not segmentation.CreateRepresentation(LABELMAP):
        raise InputError(f'"{node.GetName()}" has no segments. Choose another segmentation, or none.')
    segmentation.SetSourceRepresentationName(LABELMAP)
    segmentation.InvalidateNonSourceRepresentations()
    restore_names(segmentation, labels)
    if node.GetParentTransformNode() is not scan.GetParentTransformNode():
        copy.ApplyTransform(_onto_scan(node, scan))
    storage = slicer.vtkMRMLSegmentationStorageNode()
    storage.SetFileName(str(path))
    storage.SetUseCompression(False)
    storage.SetCropToMinimumExtent(True)
    if not storage.WriteData(copy):
        raise OSError(f"{path} could not be written")


def placed_points(node: Any, scan: Any) -> list[Point]:
    """Where a list's points lie on the scan. A point that still follows the mouse does not count."""
    return [point for _, point in labelled_points(node, scan).values()]


def labelled_points(node: Any, scan: Any) -> dict[int, tuple[str, Point]]:
    """The same with their labels, by their places in the list."""
    if node is None:
        return {}
    transform = _onto_scan(node, scan)
    return {
        n: (node.GetNthControlPointLabel(n), transform.TransformPoint(node.GetNthControlPointPosition(n)))
        for n in range(node.GetNumberOfControlPoints())
        if node.GetNthControlPointPositionStatus(n) == node.PositionDefined
    }


def placing(node: Any, scan: Any) -> list[Point]:
    """Changes when a transform moves a node over the scan."""
    return [_onto_scan(node, scan).TransformPoint(corner) for corner in 100 * np.eye(4, 3)]


def to_world(scan: Any, point_ras: Iterable[float]) -> list[float]:
    world = [0.0, 0.0, 0.0]
    scan.TransformPointToWorld([float(each) for each in point_ras], world)
    return world


def write_points(points_by_label: Mapping[str, Sequence[Sequence[float]]], path: Path) -> None:
    write_marks([(label, at) for label, places in points_by_label.items() for at in places], path)


def write_marks(marks: Iterable[tuple[str, Sequence[float]]], path: Path) -> None:
    points = [{"label": label, "position": at} for label, at in marks]
    markup = {"type": "Fiducial", "coordinateSystem": "RAS", "controlPoints": points}
    path.write_text(json.dumps({"markups": [markup]}), encoding="utf-8")


def _onto_scan(node: Any, scan: Any) -> Any:
    transform = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(
        node.GetParentTransformNode(), scan.GetParentTransformNode(), transform
    )
    return transform
