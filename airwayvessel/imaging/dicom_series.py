"""Finding the CT series among the files of a folder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from airwayvessel.contract.errors import InputError
from airwayvessel.imaging.limits import MAX_FILES
from airwayvessel.imaging.volume_file import text_field

SAME_PLACE_MM = 0.02
_MIN_SLICES = 4  # fewer is a scout or a screenshot
_CHEST_MM = 150.0  # a shorter series, such as one of the heart, serves only where there is no longer one
_AXIAL_COSINE = 0.8  # takes in the 30 degrees that a gantry can tilt

_MODALITY, _PATIENT, _SERIES, _NUMBER = "0008|0060", "0010|0020", "0020|000e", "0020|0011"
_POSITION = "0020|0032"


@dataclass(frozen=True, eq=False)
class Slice:
    path: Path
    frame: int
    position_lps: np.ndarray


@dataclass(frozen=True, eq=False)
class Series:
    header: sitk.ImageFileReader
    """Of one of its files."""
    slices: list[Slice]

    @property
    def direction_lps(self) -> np.ndarray:
        """Columns: along a row, down a column, and across the slices."""
        return np.reshape(self.header.GetDirection(), (3, 3))

    @cached_property
    def heights_mm(self) -> np.ndarray:
        return np.array([each.position_lps for each in self.slices]) @ self.direction_lps[:, 2]

    @cached_property
    def steps_mm(self) -> np.ndarray:
        """From each place that has a slice to the next."""
        steps = np.diff(np.sort(self.heights_mm))
        return steps[steps > SAME_PLACE_MM]

    @property
    def step_mm(self) -> float:
        return float(np.quantile(self.steps_mm, 0.5, method="lower"))

    def describe(self) -> str:
        """Without the series' free text, which can name the patient."""
        number = text_field(self.header, _NUMBER)
        name = f"series {number}" if number.isdecimal() else "a series with no number"
        return f"{name} ({len(self.slices)} slices, {self.step_mm:.3g} mm apart)"


def choose_series(source: Path) -> tuple[Series, list[str]]:
    """The thinnest axial CT series in a folder or a multi-frame file, and what to tell of the choice."""
    stacks = [each for each in _group(_headers(source)) if len(each.steps_mm) + 1 >= _MIN_SLICES]
    if not stacks:
        raise InputError(
            f"{source} holds no series of DICOM slices. Give the folder of a CT series, or a volume file."
        )
    scans = [each for each in stacks if text_field(each.header, _MODALITY) == "CT"]
    if not scans:
        raise InputError(f"{source} holds DICOM series, but none is a CT. Give a CT of the chest.")
    if len({text_field(each.header, _PATIENT) for each in scans}) > 1:
        raise InputError(f"{source} holds scans of several patients. Give the folder of one scan.")
    chosen = min(scans, key=_rank)
    if len(scans) == 1:
        return chosen, []
    return chosen, [
        f"The folder holds {len(scans)} CT series, and {chosen.describe()} was used. "
        "To use another, give a folder that holds only that one."
    ]


def _rank(series: Series) -> tuple[bool, float, float, int]:
    axial = abs(series.direction_lps[2, 2]) > _AXIAL_COSINE
    span = min(round(series.steps_mm.sum()), _CHEST_MM)
    return not axial, -span, round(series.step_mm, 2), -len(series.steps_mm)


def _headers(source: Path) -> Iterator[sitk.ImageFileReader]:
    paths = list(islice(source.rglob("*"), MAX_FILES + 1)) if source.is_dir() else [source]
    if len(paths) > MAX_FILES:
        raise InputError(f"{source} holds over {MAX_FILES:,} files. Give the folder of one scan.")
    for path in sorted(filter(Path.is_file, paths)):
        header = sitk.ImageFileReader()
        header.SetImageIO("GDCMImageIO")
        header.SetFileName(str(path))
        try:
            header.ReadImageInformation()
        except RuntimeError:
            continue  # exports come with reports, indexes and viewers
        if header.GetNumberOfComponents() == 1:
            yield header


def _group(headers: Iterable[sitk.ImageFileReader]) -> list[Series]:
    """One series can hold a scout or a reformat too, so slices must also share their grid."""
    found: dict[object, list[Series]] = defaultdict(list)
    for header in headers:
        if slices := _slices(header):
            kin = found[text_field(header, _SERIES), header.GetSize()[:2]]
            series = next((each for each in kin if _same_plane(each.header, header)), None)
            if series:
                series.slices.extend(slices)
            else:
                kin.append(Series(header, slices))
    return [series for kin in found.values() for series in kin]


def _same_plane(one: sitk.ImageFileReader, other: sitk.ImageFileReader) -> bool:
    first, second = ((*each.GetDirection(), *each.GetSpacing()[:2]) for each in (one, other))
    return all(abs(a - b) < 1e-3 for a, b in zip(first, second, strict=True))


def _slices(header: sitk.ImageFileReader) -> list[Slice]:
    """Those of a file that say where they are."""
    path = Path(header.GetFileName())
    if header.GetSize()[2] == 1:
        return [Slice(path, 0, np.array(header.GetOrigin()))] if text_field(header, _POSITION) else []
    # SimpleITK takes the frames of one file to be evenly spaced, and does not show their positions.
    from pydicom import dcmread

    frames = dcmread(path, stop_before_pixels=True, force=True).get("PerFrameFunctionalGroupsSequence", [])
    return [
        Slice(path, n, np.array(frame.PlanePositionSequence[0].ImagePositionPatient, float))
        for n, frame in enumerate(frames[: header.GetSize()[2]])
        if "PlanePositionSequence" in frame
    ]
