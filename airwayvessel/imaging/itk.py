"""Between SimpleITK's images (LPS, x first) and volumes (RAS, in the array's order)."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import SimpleITK as sitk

from airwayvessel.contract.errors import InputError
from airwayvessel.imaging.volume import Volume

LPS_TO_RAS = np.array([-1.0, -1.0, 1.0])
"""Multiplies positions either way."""


def index_to_ras(axes_lps: np.ndarray, origin_lps: np.ndarray) -> np.ndarray:
    """A volume's matrix, from the steps along the array's three axes, one in each column."""
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([axes_lps, origin_lps]) * LPS_TO_RAS[:, None]
    return matrix.round(9)  # Slicer hands over 1.25 as 1.2499999999999998, which would round otherwise


def to_volume(image: sitk.Image) -> Volume:
    """The volume takes over the image's memory, which saves copying a whole scan."""
    axes = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    return Volume(np.asarray(_Buffer(image)), index_to_ras(axes[:, ::-1], np.array(image.GetOrigin())))


def to_image(volume: Volume) -> sitk.Image:
    voxels = volume.voxels.view(np.uint8) if volume.voxels.dtype == bool else volume.voxels
    image = sitk.GetImageFromArray(voxels)
    lps = volume.index_to_ras[:3] * LPS_TO_RAS[:, None]
    image.SetSpacing(volume.spacing_mm[::-1].tolist())
    image.SetDirection((lps[:, :3] / volume.spacing_mm)[:, ::-1].ravel().tolist())
    image.SetOrigin(lps[:, 3].tolist())
    return image


def itk_name(path: str | os.PathLike[str]) -> str:
    """SimpleITK ends the process on a name that is not UTF-8, as from an old zip file."""
    name = os.fspath(path)
    try:
        name.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The path {name!a} has letters in an old encoding. Rename it.") from error
    return name


class _Buffer:
    """SimpleITK's own view is read-only and does not keep its image alive. An array made from this does."""

    def __init__(self, image: sitk.Image) -> None:
        self._image = image
        interface = sitk.GetArrayViewFromImage(image).__array_interface__
        self.__array_interface__ = {**interface, "data": (interface["data"][0], False)}


@contextmanager
def silenced() -> Iterator[None]:
    """Drop what ITK's readers print. Several write straight to the process's streams, past any setting."""
    sys.stdout.flush()
    sys.stderr.flush()
    kept = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with open(os.devnull, "wb") as nowhere:
            for stream in kept:
                os.dup2(nowhere.fileno(), stream)
        yield
    finally:
        for stream, copy in kept.items():
            os.dup2(copy, stream)
            os.close(copy)
