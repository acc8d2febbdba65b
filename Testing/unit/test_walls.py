"""Lumens and walls of known size."""

import numpy as np
import pytest

from airwayvessel.contract.parameters import WallParameters
from airwayvessel.contract.sections import Quality
from airwayvessel.tubes.centreline import trace_centrelines
from airwayvessel.tubes.outlines import diameters_mm, fit_ellipses, perimeters_mm
from airwayvessel.tubes.planes import ANGLES, CIRCLE
from airwayvessel.walls.drawing import draw_walls
from airwayvessel.walls.pi10 import Regression
from airwayvessel.walls.profile import measure_walls
from airwayvessel.walls.sizes import branch_sizes
from Testing.simulated_tubes import KERNELS, Tube, scan_tubes

TILTED = Tube(4.0, 0.7, (1, 0.5, 0.8), artery_mm=4.5, blood_hu=200)


def measure(ct, rod, **parameters):
    profile = measure_walls(ct, rod, trace_centrelines(rod), WallParameters(**parameters))
    return profile, {name: each[0] for name, each in branch_sizes(profile.stations, profile.contours).items()}


@pytest.mark.parametrize("kernel", ["very smooth", "sharp", "edge-enhancing"])
@pytest.mark.parametrize("tube", [TILTED, Tube(2.5, 0.6, (0, 1, 0.2), 3), Tube(10, 1.8, (1, 0, 0), 9)])
def test_every_kernel_gives_the_true_size(kernel, tube):
    _, sizes = measure(*scan_tubes([tube], KERNELS[kernel], 40)[:2])
    assert sizes["wall_thickness_mm"] == pytest.approx(tube.wall_mm, abs=0.1)
    assert sizes["lumen_diameter_mm"] == pytest.approx(tube.lumen_mm, abs=0.15)
    assert sizes["wall_area_percent"] == pytest.approx(
        100 - 100 / (1 + 2 * tube.wall_mm / tube.lumen_mm) ** 2, abs=4
    )
    assert abs(sizes["taper_percent_per_mm"]) < 0.6 and sizes["inner_isoperimetric_mm2"] < 5


@pytest.mark.parametrize("method", ["random-walk", "fwhm", "phase-congruency"])
def test_an_edge_finder_is_right_on_a_thick_wall_and_keeps_out_of_the_artery(method):
    scan = scan_tubes([Tube(6, 2.0, artery_mm=7)], KERNELS["sharp"], 10, (0.5, 0.5, 0.5))[:2]
    profile, sizes = measure(*scan, wall_method=method)
    assert sizes["wall_thickness_mm"] == pytest.approx(2.0, abs=0.25)
    assert sizes["lumen_diameter_mm"] == pytest.approx(6, abs=0.3)
    assert np.nanmax(profile.contours.outer_mm) < 5.8
    assert measure(*scan_tubes([TILTED])[:2], wall_method=method)[1]["wall_thickness_mm"] > 1.1


def test_the_random_walks_softness_widens_the_wall_a_little():
    scan = scan_tubes([TILTED])[:2]
    hard, soft = (
        measure(*scan, wall_method="random-walk", softness=each)[1]["wall_thickness_mm"] for each in (0, 0.2)
    )
    assert hard < soft < 1.3 * hard


def test_the_blur_is_found_from_the_tubes():
    tubes = [Tube(5, 1, (1, 0, 0)), Tube(5, 1, (0, 1, 0))]
    profile, _ = measure(*scan_tubes(tubes, KERNELS["very smooth"])[:2])
    true_mm = 2.355 * np.sqrt([0.65**2 + 0.7**2 / 12, 0.5**2 + 1 / 12])
    assert profile.blur.fwhm_mm == pytest.approx(true_mm, abs=0.12)


def test_a_wide_thin_tube_is_measured():
    assert measure(*scan_tubes([Tube(18, 0.6)])[:2])[1]["wall_thickness_mm"] == pytest.approx(0.6, abs=0.05)


def test_a_ring_round_something_bright_is_no_lumen():
    ct, rod, _ = scan_tubes([Tube(7, 1.0)])
    assert np.isnan(measure(ct.with_voxels(ct.voxels.clip(-650)), rod)[1]["lumen_diameter_mm"])


def test_a_phantoms_own_density_is_used():
    scan = scan_tubes([Tube(6, 1.2, wall_hu=350, lung_hu=-1000)])[:2]
    assert measure(*scan, wall_hu=350)[1]["wall_thickness_mm"] == pytest.approx(1.2, abs=0.06)


def test_a_rod_off_the_axis_gives_the_same_size():
    ct, rod, _ = scan_tubes([Tube(8, 1.0, artery_mm=8)])
    _, sizes = measure(ct, rod.with_voxels(np.roll(rod.voxels, 3, 1)))
    assert (sizes["lumen_diameter_mm"], sizes["wall_thickness_mm"]) == pytest.approx((8, 1), abs=0.08)


@pytest.mark.parametrize(
    ("tube", "spacing_mm", "label", "quality"),
    [
        (Tube(1.3, 0.5), (1.0, 0.7, 0.7), 1, Quality.TOO_SMALL),
        (Tube(3, 0.8, (0, 1, 0)), (4.0, 0.7, 0.7), 1, Quality.TOO_SMALL),
        (TILTED, (1.0, 0.7, 0.7), 2, Quality.BRIDGED),
    ],
)
def test_what_cannot_be_measured_gets_a_reason_and_no_number(tube, spacing_mm, label, quality):
    ct, rod, _ = scan_tubes([tube], spacing_mm=spacing_mm)
    profile, sizes = measure(ct, rod.with_voxels(rod.voxels * label))
    assert np.median(profile.quality) == quality and np.isnan(list(sizes.values())).all()


def test_a_tube_in_solid_tissue_has_a_lumen_and_no_wall():
    profile, sizes = measure(*scan_tubes([Tube(6, 1.0, lung_hu=20)])[:2])
    assert np.median(profile.quality) == Quality.NO_FREE_WALL and np.isnan(sizes["wall_thickness_mm"])
    assert sizes["lumen_diameter_mm"] == pytest.approx(6, abs=0.15)


def test_a_rod_in_plain_lung_is_no_airway():
    _, sizes = measure(*scan_tubes([Tube(0, 0)], noise_hu=40)[:2])
    assert np.isnan(list(sizes.values())).all()


def test_the_drawn_wall_has_the_tubes_volume_and_closes_round_the_lumen():
    ct, rod, centres = scan_tubes([Tube(6, 1.5, (1, 0, 0), 7)])
    plane = draw_walls(measure(ct, rod)[0], ct, rod).voxels[round(ct.to_index(centres[0])[0])]
    assert np.bincount(plane.ravel())[1:] * 0.49 == pytest.approx([np.pi * 9, np.pi * (4.5**2 - 9)], rel=0.1)
    for axis, shift in ((0, 1), (0, -1), (1, 1), (1, -1)):
        assert np.roll(plane, shift, axis)[plane == 1].all()


def test_an_ellipse_is_fitted_through_strays_and_gaps():
    centre, axes = np.array([0.4, -0.3]), np.array([3.0, 2.4])
    a, b = ((CIRCLE / axes) ** 2).sum(axis=1), (CIRCLE * centre / axes**2).sum(axis=1)
    true = (b + np.sqrt(b * b - a * (((centre / axes) ** 2).sum() - 1))) / a
    given = true.copy()
    given[:4], given[10:13] = 6.0, np.nan
    fit = fit_ellipses(given[None])
    assert fit.radii_mm[0] == pytest.approx(true, abs=0.1) and fit.centres_mm[0] == pytest.approx(
        centre, abs=0.05
    )
    assert fit.agrees.sum() == len(true) - 7


def test_a_circle_has_no_isoperimetric_deficit_and_an_oval_has():
    circle, oval = np.full(len(ANGLES), 2.0), 2 + 0.4 * np.cos(2 * ANGLES)
    assert perimeters_mm(circle) == pytest.approx(np.pi * diameters_mm(circle))
    assert perimeters_mm(oval) / (np.pi * diameters_mm(oval)) == pytest.approx(1.028, abs=0.003)


def test_pi10_is_read_off_the_line_through_ten_branches_in_range():
    perimeters = np.r_[np.linspace(7, 19, 10), 5, 30]
    sizes = {
        "inner_perimeter_mm": perimeters,
        "wall_area_mm2": np.r_[(1 + 0.2 * perimeters[:10]) ** 2, 99, 1],
    }
    fit = Regression.of(sizes)
    assert (fit.pi10_mm, fit.slope, fit.r_squared, fit.branch_count) == pytest.approx((3, 0.2, 1, 10))
    assert np.isnan(Regression.of(sizes, perimeters > 7).pi10_mm)
