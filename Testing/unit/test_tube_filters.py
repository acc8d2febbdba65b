"""The Hessian, vesselness, morphology and connectedness filters, on shapes whose answers are known."""

import numpy as np
import pytest
from skimage.morphology import reconstruction

from airwayvessel.tubes.connectedness import fuzzy_connectedness
from airwayvessel.tubes.hessian import Curvature, curvature
from airwayvessel.tubes.morphology import black_top_hat, close, dilate, reconstruct
from airwayvessel.tubes.vesselness import frangi, multiscale_frangi, strain_energy

SPACING = np.array([0.8, 0.5, 0.6])
MIDDLE = (15, 15, 15)
PLACES = (np.moveaxis(np.indices((31,) * 3), 0, -1) - MIDDLE) * SPACING
TUBE, PLATE, BLOB = (0, 100, 100), (0, 0, 100), (100, 100, 100)


def shape_with(eigenvalues, slope=0.0):
    return Curvature(1.0, np.array(eigenvalues, np.float32)[:, None], np.array([slope], np.float32))


def dark_tube(sigma_mm, direction=(1, 2, 2)):
    along = PLACES @ direction / np.linalg.norm(direction)
    return -400 * np.exp(-0.5 * ((PLACES**2).sum(axis=-1) - along**2) / sigma_mm**2)


@pytest.mark.parametrize("scale_mm", [0.3, 1.0, 1.8])
@pytest.mark.parametrize("seed", range(3))
def test_curvature_of_a_quadratic_is_its_matrix_in_millimetres(scale_mm, seed):
    rng = np.random.default_rng(seed)
    half, gradient = rng.normal(size=(3, 3)), rng.normal(size=3)
    shape = curvature(((PLACES @ half) * PLACES).sum(axis=-1) + PLACES @ gradient, SPACING, scale_mm)
    expected = np.linalg.eigvalsh(half + half.T) * scale_mm**2
    assert shape.eigenvalues[:, *MIDDLE] == pytest.approx(expected, abs=0.01 * scale_mm**2)
    assert shape.slope[MIDDLE] == pytest.approx(np.linalg.norm(gradient) * scale_mm, rel=0.01)


def test_a_stack_and_a_box_give_what_each_whole_block_does():
    stack = np.random.default_rng(0).normal(size=(9, 10, 11, 3))
    box = (slice(2, 6), slice(0, 4), slice(5, 11))
    together = curvature(stack, SPACING, 1.0, box).eigenvalues
    alone = curvature(stack[..., 1], SPACING, 1.0).eigenvalues[:, *box]
    np.testing.assert_allclose(together[..., 1], alone, atol=1e-4)


def test_a_flat_image_has_no_response():
    shape = curvature(np.zeros((5, 5, 5)), 1.0, 1.0)
    assert frangi(shape, bright=False, contrast=30).max() == pytest.approx(0, abs=1e-6)
    assert strain_energy(shape, bright=False).max() == pytest.approx(0, abs=1e-6)


def test_frangi_gives_its_equation_for_a_tube_and_rejects_plates_and_blobs():
    tube, plate, blob = (frangi(shape_with(s), bright=False, contrast=100)[0] for s in (TUBE, PLATE, BLOB))
    assert tube == pytest.approx((1 - np.exp(-2)) * (1 - np.exp(-1)))
    assert plate == 0
    assert blob < tube * 0.14


def test_only_tubes_of_the_brightness_asked_for_respond():
    dark, light = (curvature(sign * dark_tube(1.0), SPACING, 1.0) for sign in (1, -1))
    for measure in (lambda *a, **k: frangi(*a, contrast=30, **k), strain_energy):
        assert measure(dark, bright=False)[MIDDLE] > 0.8
        assert measure(light, bright=True)[MIDDLE] == pytest.approx(measure(dark, bright=False)[MIDDLE], 1e-3)
        assert measure(dark, bright=True)[MIDDLE] == 0


@pytest.mark.parametrize("width_mm", [0.7, 1.4, 2.4])
def test_the_scale_that_responds_most_is_the_tubes_own(width_mm):
    shapes = [curvature(dark_tube(width_mm), SPACING, scale) for scale in (0.7, 1.4, 2.4)]
    _, scale_mm = multiscale_frangi(shapes, bright=False, contrast=100)
    assert scale_mm[MIDDLE] == pytest.approx(width_mm)


def test_strain_energy_is_the_hessians_norm_in_a_tube_and_falls_at_plates_and_edges():
    def energy(eigenvalues, slope=0.0):
        return strain_energy(shape_with(eigenvalues, slope), bright=False)[0]

    assert energy(TUBE) == pytest.approx(100 * 2**0.5, rel=1e-3)
    assert energy(PLATE) < 0.1
    assert energy(TUBE, slope=200) == pytest.approx(energy(TUBE) * np.exp(-0.3 * 2), rel=1e-3)


def test_strain_energy_stays_high_at_a_fork_where_frangi_falls():
    tube, fork = shape_with(TUBE), shape_with((60, 70, 100))
    kept_by_frangi = frangi(fork, bright=False, contrast=10) / frangi(tube, bright=False, contrast=10)
    assert kept_by_frangi < 0.3 < 0.6 < strain_energy(fork, bright=False) / strain_energy(tube, bright=False)


def test_dilation_reaches_the_same_millimetres_along_each_axis():
    point = np.zeros((31,) * 3, bool)
    point[MIDDLE] = True
    ball = dilate(point, (1.0, 0.5, 0.5), 3.0)
    assert np.abs(np.argwhere(ball) - MIDDLE).max(axis=0).tolist() == [3, 6, 6]
    distances_mm = np.linalg.norm(PLACES / SPACING * (1.0, 0.5, 0.5), axis=-1)
    assert distances_mm[~ball].min() > 2.7
    assert distances_mm[ball].max() < 4.0


def test_closing_never_darkens_and_a_second_changes_nothing():
    voxels = np.random.default_rng(1).integers(-1000, 0, (12, 13, 14))
    closed = close(voxels, SPACING, 1.5)
    assert (closed >= voxels).all()
    assert (closed > voxels).any()
    np.testing.assert_array_equal(close(closed, SPACING, 1.5), closed)


def test_the_top_hat_counts_the_balls_that_do_not_fit_into_a_slit():
    voxels = np.zeros((3, 3, 40))
    voxels[..., 5], voxels[..., 12:15], voxels[..., 22:32] = -600, -600, -600
    top_hat = black_top_hat(voxels, 1.0, (1.0, 2.0))
    assert top_hat[1, 1, [5, 13, 27, 9]].tolist() == [600, 300, 0, 0]


def test_reconstruction_agrees_with_scikit_image():
    rng = np.random.default_rng(2)
    floor = rng.integers(-1000, 0, (7, 8, 9))
    marker = floor + rng.integers(0, 900, floor.shape)
    cross = np.abs(np.indices((3, 3, 3)) - 1).sum(axis=0) <= 1
    np.testing.assert_array_equal(reconstruct(marker, floor), reconstruction(marker, floor, "erosion", cross))


def test_a_tube_is_a_pit_only_in_the_planes_across_it():
    floor, marker = np.zeros((5, 5, 5)), np.zeros((5, 5, 5))
    floor[:, 2, 2] = marker[0, 2, 2] = -500
    assert reconstruct(marker, floor, (1, 2))[3, 2, 2] == 0
    assert reconstruct(marker, floor, (0, 1))[3, 2, 2] == -500


def test_connectedness_is_the_weakest_link_of_the_best_path():
    seeds = np.array([[1.0, 0, 0], [0, 0, 0]])
    down, across = np.array([[0.9, 0.1, 0.7]]), np.array([[0.2, 0.8], [0.6, 0.95]])
    # The top row's middle is best reached the long way round, and from behind.
    assert fuzzy_connectedness(seeds, {0: down, 1: across}).tolist() == [[1, 0.6, 0.6], [0.9, 0.6, 0.6]]
    assert fuzzy_connectedness(seeds, {1: across}).tolist() == [[1, 0.2, 0.2], [0, 0, 0]]
