import gzip
import struct

import numpy as np
import pytest
import SimpleITK as sitk

from airwayvessel.contract.errors import InputError
from airwayvessel.contract.labels import AIRWAY_LABELS
from airwayvessel.imaging.read import read_ct
from airwayvessel.imaging.write import write_segmentation
from Testing.unit.volumes import (
    ORIENTATIONS,
    assert_same_grid,
    assert_same_in_space,
    cut_short,
    like,
    noise_image,
    saved,
)

ENDINGS = ["nrrd", "nhdr", "nii", "nii.gz", "hdr", "img.gz", "mha", "mhd", "vtk", "gipl", "gipl.gz"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_file_is_read_with_each_voxel_in_its_place(tmp_path, ending):
    scan = read_ct(saved(noise_image(), tmp_path / f"thorax é 胸.1.{ending}"))
    assert_same_in_space(scan.volume, noise_image())
    assert scan.warnings == []


@pytest.mark.parametrize("ending", ["nrrd", "nii.gz"])
def test_every_orientation_gives_one_volume_and_gets_results_on_its_own_grid(tmp_path, ending):
    for code in ORIENTATIONS:
        stored = sitk.DICOMOrient(noise_image(), code)
        scan = read_ct(saved(stored, tmp_path / f"ct.{ending}"))
        np.testing.assert_array_equal(scan.volume.voxels, sitk.GetArrayFromImage(noise_image()), code)
        assert scan.volume.voxels.flags.c_contiguous and scan.volume.voxels.flags.writeable

        mask = scan.volume.with_voxels((scan.volume.voxels % 3).astype(np.uint8))
        write_segmentation(mask, AIRWAY_LABELS, scan, tmp_path / "mask.seg.nrrd")
        written = sitk.ReadImage(tmp_path / "mask.seg.nrrd")
        assert_same_grid(written, stored)
        np.testing.assert_array_equal(sitk.GetArrayFromImage(written), sitk.GetArrayFromImage(stored) % 3)


def test_an_oblique_scan_keeps_its_angle(tmp_path):
    image = sitk.DICOMOrient(noise_image(), "ASR")
    turn = np.reshape(sitk.Euler3DTransform((0, 0, 0), 0.2, -0.3, 0.1).GetMatrix(), (3, 3))
    image.SetDirection((turn @ np.reshape(image.GetDirection(), (3, 3))).ravel())
    scan = read_ct(saved(image, tmp_path / "ct.nrrd"))
    assert_same_in_space(scan.volume, image)
    assert scan.volume.shape == (12, 10, 8) and scan.warnings == []


@pytest.mark.parametrize(
    ("dtype", "stored", "read"),
    [
        (np.int16, [-3024, -1000, 32767], [-1024, -1000, 3071]),
        (np.int32, [-70000, 40, 70000], [-1024, 40, 3071]),
        (np.uint16, [0, 40, 65535], [0, 40, 3071]),
        (np.uint8, [0, 40, 255], [0, 40, 255]),
        (np.float32, [np.nan, -900.6, np.inf], [-1024, -901, 3071]),
    ],
)
def test_values_are_rounded_and_clamped_without_wrapping(tmp_path, dtype, stored, read):
    image = sitk.GetImageFromArray(np.broadcast_to(np.array(stored, dtype), (3, 3, 3)))
    voxels = read_ct(saved(image, tmp_path / "ct.nrrd")).volume.voxels
    assert voxels.dtype == np.int16 and voxels[1, 1].tolist() == read


def test_a_nifti_file_is_scaled_as_its_header_says(tmp_path):
    path = saved(noise_image() + 1024, tmp_path / "ct.nii")
    content = bytearray(path.read_bytes())
    struct.pack_into("<ff", content, 112, 1.0, -1024.0)  # scl_slope, scl_inter
    path.write_bytes(content)
    assert_same_in_space(read_ct(path).volume, noise_image())


def test_a_nifti_file_that_was_compressed_in_blocks_is_read(tmp_path):
    content = saved(noise_image(), tmp_path / "plain.nii").read_bytes()
    (tmp_path / "ct.nii.gz").write_bytes(gzip.compress(content[:1000]) + gzip.compress(content[1000:]))
    assert_same_in_space(read_ct(tmp_path / "ct.nii.gz").volume, noise_image())


def test_a_4d_file_of_one_volume_is_that_volume(tmp_path):
    scan = read_ct(saved(sitk.JoinSeries([noise_image()]), tmp_path / "ct.nrrd"))
    assert_same_in_space(scan.volume, noise_image())


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("compress", [False, True])
def test_a_file_that_was_cut_short_is_refused(tmp_path, capfd, ending, compress):
    path = saved(noise_image(), tmp_path / f"ct.{ending}", compress)
    voxel_file = max(tmp_path.iterdir(), key=lambda each: each.stat().st_size)
    cut_short(voxel_file, 500)
    with pytest.raises(InputError, match="cut short"):
        read_ct(path)
    assert capfd.readouterr() == ("", "")


def _in_metres():
    image = noise_image()
    image.SetSpacing((0.0006, 0.0008, 0.00125))
    return image


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (noise_image()[:, :, 0], "2D picture"),
        (noise_image()[:, :, :1], "single slice"),
        (sitk.JoinSeries([noise_image()] * 2), "4D"),
        (like(noise_image(), np.zeros((12, 10, 8, 3), np.uint8)), "several values"),
        (noise_image(np.complex64), "several values"),
        (_in_metres(), "millimetres"),
    ],
)
def test_an_image_that_is_no_single_volume_is_refused(tmp_path, image, cause):
    with pytest.raises(InputError, match=cause):
        read_ct(saved(image, tmp_path / "ct.nrrd"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "There is no file"),
        (b"", "is empty"),
        (b"a report, not a scan", "not a volume"),
        (
            b"NRRD0004\ntype: short\ndimension: 3\nsizes: 2000 2000 2000\nendian: little\nencoding: raw\n\n",
            "limit",
        ),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "ct.nrrd").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_ct(tmp_path / "ct.nrrd")
