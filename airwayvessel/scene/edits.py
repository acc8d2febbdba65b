"""Telling whether a user has changed a result. It goes by content, so it holds in a reopened scene too."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import slicer

from airwayvessel.scene.segmentations import LABELMAP, extent_of, filled_box, segments, voxels_of

_AS_MADE = "AirwayVessel.AsMade"


def mark_as_made(node: Any) -> None:
    node.SetAttribute(_AS_MADE, fingerprint(node))


def first_fingerprint(node: Any) -> str | None:
    """As we made the node, or None if we did not."""
    return node.GetAttribute(_AS_MADE)


def is_ours(node: Any) -> bool:
    return first_fingerprint(node) is not None


def is_as_made(node: Any) -> bool:
    """Whether we made this node, and a rerun would bring back all that is in it."""
    return is_ours(node) and first_fingerprint(node) == fingerprint(node)


def fingerprint(node: Any) -> str:
    digest = hashlib.sha256()
    for part in _content(node):
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()


def _content(node: Any) -> Iterator[object]:
    if node.IsA("vtkMRMLSegmentationNode"):
        for segment in segments(node.GetSegmentation()):
            yield from _segment_content(segment)
    elif node.IsA("vtkMRMLTableNode"):
        for column in range(node.GetNumberOfColumns()):
            yield node.GetColumnName(column)
            yield [node.GetCellText(row, column) for row in range(node.GetNumberOfRows())]
    elif node.IsA("vtkMRMLMarkupsNode"):
        yield _micrometres(slicer.util.arrayFromMarkupsControlPoints(node))
    else:
        yield node.GetMesh().GetNumberOfCells(), node.GetMesh().GetNumberOfPoints()
        yield _micrometres(np.array(node.GetMesh().GetBounds()))


def _segment_content(segment: Any) -> Iterator[object]:
    """Saving changes a labelmap's extent, layers and values, so none of those count."""
    yield segment.GetName()
    image = segment.GetRepresentation(LABELMAP)
    inside = voxels_of(image) == segment.GetLabelValue()
    if box := filled_box(inside.view(np.uint8)):
        yield extent_of(box, image)
        yield np.packbits(inside[box])


def _micrometres(points_mm: np.ndarray) -> np.ndarray:
    return np.asarray(np.rint(points_mm * 1000), np.int64)
