"""Photographs and their label maps, on the stored pixel grid: an EXIF rotation is not applied."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from PIL import Image, UnidentifiedImageError

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.labels import CROSSING, RETINA_LABELS, RETINAL_ARTERY, RETINAL_VEIN, UNKNOWN_VESSEL
from airwayvessel.imaging.masks import relabel
from airwayvessel.imaging.orientation import Orientation
from airwayvessel.imaging.read import Scan
from airwayvessel.imaging.volume import Volume
from airwayvessel.imaging.volume_file import check_readable, cut_short, open_header, read_image
from airwayvessel.imaging.write import write_segmentation

MAX_PIXELS = 50_000_000
MIN_SIDE_PX = 256
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "GIF")


def read_photograph(path: Path) -> np.ndarray:
    """Rows, columns and three bytes."""
    with _opened(path) as image:
        if min(image.size) < MIN_SIDE_PX:
            raise InputError(
                f"{path.name} has only {image.width} x {image.height} pixels. "
                f"Give a photograph with at least {MIN_SIDE_PX} on each side."
            )
        if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
            grey = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
            return np.dstack([(grey * (255 / (grey.max() or 1))).astype(np.uint8)] * 3)
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def read_labels(path: Path, shape: tuple[int, ...], warn: Callable[[str], None]) -> np.ndarray:
    """RETINA_LABELS, from a segmentation, from a picture of their values, or from one in RITE's colours."""
    if path.suffix.lower() == ".nrrd":
        return _from_volume(path, shape, warn)
    with _opened(path) as image:
        if (image.height, image.width) != shape:
            raise _other_size(path, shape)
        if len(image.getbands()) == 1 and image.mode != "1":
            values = np.asarray(image)
            if image.mode != "P" and values.max() <= UNKNOWN_VESSEL.value:
                return values.astype(np.uint8)
        red, green, blue = (np.asarray(band) > 127 for band in image.convert("RGB").split())
    kinds = (UNKNOWN_VESSEL, CROSSING, RETINAL_ARTERY, RETINAL_VEIN)
    return np.select([red & blue, green, red, blue], [np.uint8(each.value) for each in kinds], np.uint8(0))


def write_labels(labels: np.ndarray, path: Path) -> None:
    volume = _slice(labels)
    write_segmentation(volume, RETINA_LABELS, Scan(volume, Orientation(), []), path)


def to_pixels(points_ras: np.ndarray) -> np.ndarray:
    """Rows and columns."""
    return _slice(np.empty((0, 0))).to_index(points_ras)[..., 1:]


def _slice(pixels: np.ndarray) -> Volume:
    """Where Slicer puts a photograph."""
    return Volume.upright(pixels[None], 1.0)


def _from_volume(path: Path, shape: tuple[int, ...], warn: Callable[[str], None]) -> np.ndarray:
    header = open_header(path, cut_short(path))
    width, height, *rest = [*map(int, header.GetSize()), 1]
    if rest not in ([1], [1, 1]) or height > shape[0] or width > shape[1]:
        raise _other_size(path, shape)
    image = read_image(header)
    mask = relabel(
        image if image.GetDimension() == 3 else sitk.JoinSeries(image), path.name, RETINA_LABELS, warn
    )
    if mask.shape[1:] == shape:
        return mask.voxels[0]
    # Slicer may crop a segmentation to what it holds, which moves its origin.
    corner = to_pixels(mask.index_to_ras[:3, 3]).round().astype(int)
    after = np.subtract(shape, mask.shape[1:]) - corner
    is_cropped = image.HasMetaDataKey("Segment0_ID") and corner.any() and np.allclose(mask.spacing_mm[1:], 1)
    if not is_cropped or min(*corner, *after) < 0:
        raise _other_size(path, shape)
    return np.pad(mask.voxels[0], np.column_stack([corner, after]))


def _other_size(path: Path, shape: tuple[int, ...]) -> InputError:
    return InputError(
        f"{path.name} does not fit the photograph's {shape[1]} x {shape[0]} pixels. Give labels made on it."
    )


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    check_readable(path)
    too_large = InputError(f"{path.name} has over {MAX_PIXELS:,} pixels. Make it smaller.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{path.name} is no picture that can be read. Save it as PNG, JPEG or TIFF."
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise cut_short(path) from error
