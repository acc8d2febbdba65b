"""Where the public scans and trees are, and which of them may be trained on."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from airwayvessel.imaging.itk import to_volume
from airwayvessel.imaging.orientation import Orientation

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

_SOURCES = {
    **dict.fromkeys(("lidc0002", "lidc0293", "lidc0295"), "LIDC-IDRI (Armato and others)"),
    "r01001": "NSCLC-Radiogenomics (Bakr and others)",
}
TRAINING_SCANS = tuple(_SOURCES)
# The licence of ricord1012 is non-commercial: it is scored, never trained on.
SCANS = (*TRAINING_SCANS, "ricord1012")
TRAINING_TREES = ("atm224", "atm305", "atm384")
LEFT_OUT_TREES = ("atm307", "aeropath01")


def scan_folder(name):
    return DATA / "ct" / name


def provenance(names):
    """What a model that was trained on these scans says of itself."""
    scans = "; ".join(f"{name} of {_SOURCES[name]}" for name in names)
    return (
        f"Trained on scans from The Cancer Imaging Archive, all under CC BY 3.0: {scans}. "
        "Their references are model-labelled, by the ATM'22 baseline U-Net (Zhang and others)."
    )


def reference(name):
    return _mask(DATA / "reference" / f"{name}_airways.nrrd")


def tree(name):
    return _mask(DATA / "trees" / f"{name}_airways.nrrd")


def _mask(path):
    stored = to_volume(sitk.ReadImage(path))
    mask = Orientation.of(stored).to_standard(stored)
    return mask.with_voxels(np.ascontiguousarray(mask.voxels > 0))
