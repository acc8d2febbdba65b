import sys

import numpy as np
import SimpleITK as sitk

from Testing.slicer_tests.running import run


def test_the_tree_is_seen_in_the_3d_view_and_the_lungs_do_not_hide_it(phantom_file, tmp_path):
    output = run([sys.executable, "-m", "Testing.host.snapshot", phantom_file, tmp_path / "tree.png"])
    assert "main thread was blocked" in output
    assert (tmp_path / "tree_panel.png").stat().st_size > 5000
    red, green, blue = np.moveaxis(sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "tree.png")), -1, 0) * 1.0
    is_lumen = (green > 1.15 * red) & (blue > green)
    is_lung = (np.maximum(red, green) > blue + 10) & (blue > 0.6 * np.maximum(red, green))
    assert 0.02 < is_lumen.mean() < 0.4
    assert is_lung.mean() < 0.005
