"""Reading one file that holds a volume."""

from pathlib import Path

import SimpleITK as sitk

from airwayvessel.contract.errors import InputError
from airwayvessel.imaging.completeness import is_complete
from airwayvessel.imaging.itk import itk_name, silenced
from airwayvessel.imaging.limits import check_grid


def check_readable(path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give a file.")
        if not path.is_file():
            raise InputError(f"There is no file {path}. Check the path.")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path.name} is empty. Copy or export it again.")
    except OSError as error:
        raise unopenable(path, error) from error


def open_header(path: Path, damaged: InputError) -> sitk.ImageFileReader:
    """Of any number of dimensions."""
    check_readable(path)
    header = sitk.ImageFileReader()
    header.SetFileName(itk_name(path))
    try:
        with silenced():
            header.ReadImageInformation()
    except RuntimeError as error:
        raise damaged from error
    return header


def read_header(path: Path) -> sitk.ImageFileReader:
    """The header of a 3D file within the limits."""
    damaged = InputError(
        f"{path.name} is not a volume that can be read, or its header is damaged. "
        "Export it again as NRRD, NIfTI or DICOM."
    )
    header = open_header(path, damaged)
    size = header.GetSize()
    if len(size) < 3:
        raise InputError(f"{path.name} is a 2D picture. Give a 3D volume.")
    if max(size[3:], default=1) > 1:
        raise InputError(f"{path.name} is a series of volumes (4D). Export one of them and give that.")
    check_grid(path.name, size[:3], header.GetSpacing()[:3], header.GetNumberOfComponents())
    header.SetExtractSize([*size[:3], *(0 for _ in size[3:])] if size[3:] else [])
    return header


def read_image(header: sitk.ImageFileReader) -> sitk.Image:
    path = Path(header.GetFileName())
    with silenced():
        try:
            image = header.Execute()
        except RuntimeError as error:
            raise cut_short(path) from error
        if not is_complete(path, image):
            raise cut_short(path)
    return image


def unopenable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path} cannot be opened: {error.strerror}. Check the path and its permissions.")


def cut_short(path: Path) -> InputError:
    return InputError(f"{path.name} is cut short or damaged. Copy or export it again.")


def text_field(header: sitk.ImageFileReader | sitk.Image, key: str) -> str:
    return str(header.GetMetaData(key)).strip(" \0") if header.HasMetaDataKey(key) else ""
