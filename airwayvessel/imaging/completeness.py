"""Noticing a file that was cut short, where ITK would make up the rest with zeros and say nothing."""

import gzip
import os
import zlib
from pathlib import Path

import SimpleITK as sitk

_PADDING_READERS = ("NiftiImageIO", "GiplImageIO", "VTKImageIO")


def is_complete(path: Path, image: sitk.Image) -> bool:
    """Whether the file held all the voxels of the image that was read from it."""
    if sitk.ImageFileReader.GetImageIOFromFileName(str(path)) not in _PADDING_READERS:
        return True
    voxels = sitk.GetArrayViewFromImage(image)
    needed = voxels.nbytes
    if image.HasMetaDataKey("bitpix"):  # NIfTI, whose scaled values are read as a wider type
        voxel_bytes = int(image.GetMetaData("bitpix")) // 8
        needed = int(float(image.GetMetaData("vox_offset"))) + image.GetNumberOfPixels() * voxel_bytes
    if ".hdr" in path.suffixes[-2:]:
        stem = path.name.rpartition(".hdr")[0]
        path = next(filter(Path.exists, (path.with_name(stem + end) for end in (".img", ".img.gz"))), path)
    return _gzip_holds(path, needed) if path.suffix.lower() == ".gz" else path.stat().st_size >= needed


def _gzip_holds(path: Path, needed: int) -> bool:
    with path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        if int.from_bytes(file.read(), "little") == needed:  # a whole file ends in its unpacked size
            return True
    try:
        with gzip.open(path) as unpacked:
            return unpacked.seek(0, os.SEEK_END) >= needed
    except (EOFError, OSError, zlib.error):
        return False
