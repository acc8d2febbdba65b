"""Walls on the real scans, which have no truth: how much is measured, and how steady that is."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from airwayvessel.contract.sections import Quality
from airwayvessel.imaging.itk import to_image
from airwayvessel.jobs.gallery import save_sheet, section_picture
from airwayvessel.pipeline import analyse_airways, analyse_walls
from airwayvessel.tubes.blur import FWHM_PER_SIGMA
from airwayvessel.tubes.planes import CIRCLE
from airwayvessel.walls.pi10 import Regression
from airwayvessel.walls.sizes import branch_sizes
from Testing import shared_data
from Testing.benchmarks.found import scan_and_airways

_TURN_DEGREES = (10, -8, 20)


def coverage(pictures):
    for name in shared_data.SCANS:
        ct, airways = scan_and_airways(name)
        profile, branches = analyse_walls(ct, airways), airways.tree.branches
        sizes = branch_sizes(profile.stations, profile.contours)
        lumen = sizes["lumen_diameter_mm"]
        width = np.where(np.isnan(lumen), [2 * np.median(each.radii_mm) for each in branches], lumen)
        large = (width > 2.5) & (np.array([each.length_mm for each in branches]) > 8)
        if pictures:
            _sheet(ct, profile, pictures / f"walls_{name}.png")
        yield {
            "scan": name,
            "branches": len(branches),
            "measured": int(np.isfinite(sizes["wall_thickness_mm"]).sum()),
            "large": int(large.sum()),
            "large_measured_percent": 100 * np.isfinite(sizes["wall_thickness_mm"][large]).mean(),
            "pi10_mm": Regression.of(sizes).pi10_mm,
            "pi10_fwhm_mm": Regression.of(branch_sizes(profile.stations, profile.half_maximum)).pi10_mm,
            "blur_mm": "{:.2f} by {:.2f}".format(*profile.blur.fwhm_mm),
        }


def stability():
    """Each copy's airways are found anew."""
    for name in shared_data.SCANS:
        ct, airways = scan_and_airways(name)
        before = _pi10(ct, airways)
        row = {"scan": name}
        for change, copy in (("blurred", _blurred), ("rotated", _rotated)):
            changed = copy(ct)
            percent = 100 * (_pi10(changed, analyse_airways(changed)) / before - 1)
            row |= {f"{change}_percent": f"{percent[0]:+.1f}", f"{change}_fwhm_percent": f"{percent[1]:+.1f}"}
        yield row


def _pi10(ct, airways):
    profile = analyse_walls(ct, airways)
    both = profile.contours, profile.half_maximum
    return np.array([Regression.of(branch_sizes(profile.stations, each)).pi10_mm for each in both])


def _blurred(ct):
    smooth = ndimage.gaussian_filter(ct.voxels.astype(np.float32), 1 / FWHM_PER_SIGMA / ct.spacing_mm)
    return ct.with_voxels(np.rint(smooth).astype(np.int16))


def _rotated(ct):
    """About all three axes, and resampled linearly on the same grid."""
    image = to_image(ct)
    middle = image.TransformContinuousIndexToPhysicalPoint(np.divide(image.GetSize(), 2).tolist())
    turn = sitk.Euler3DTransform(middle, *np.radians(_TURN_DEGREES))
    return ct.with_voxels(sitk.GetArrayFromImage(sitk.Resample(image, turn, sitk.sitkLinear, -1024)))


def _sheet(ct, profile, path):
    rows = np.random.default_rng(0).choice(
        np.flatnonzero(profile.quality == Quality.MEASURED), 50, replace=False
    )
    pictures = []
    for row in rows:
        inner, outer = profile.contours.of(row)
        outlines = {"lumen": inner[:, None] * CIRCLE, "outer": outer[:, None] * CIRCLE}
        caption = f"{2 * inner.mean():.1f} / {(outer - inner).mean():.2f} mm"
        pictures.append(section_picture(ct, profile.stations.planes[row : row + 1], outlines, caption))
    save_sheet(pictures, path)
