import numpy as np
import pytest
from scipy import ndimage

from airwayvessel.imaging.resample import interpolate, resample_block
from airwayvessel.imaging.volume import Volume
from airwayvessel.tubes.centreline import trace_centrelines
from airwayvessel.tubes.drawing import voxels_along, voxels_in_cells
from airwayvessel.tubes.skeleton import skeletonise
from Testing import shared_data
from Testing.unit.tube_shapes import FORK, ras, tubes


@pytest.mark.parametrize("spacing_mm", [(1.0, 0.7, 0.7), (0.5, 0.5, 0.5), (2.0, 0.8, 0.8)])
def test_a_fork_is_three_branches_of_the_right_length(spacing_mm):
    trunk, *children = trace_centrelines(tubes(FORK, spacing_mm=spacing_mm))
    assert (trunk.parent, trunk.generation) == (None, 0)
    assert [(child.parent, child.generation) for child in children] == [(0, 1), (0, 1)]
    assert trunk.length_mm + sum(child.length_mm for child in children) == pytest.approx(84.6, rel=0.07)
    assert np.linalg.norm(trunk.points_ras[-1] - ras((35, 20, 30))) < 4
    for child in children:
        assert np.array_equal(child.points_ras[0], trunk.points_ras[-1])


@pytest.mark.parametrize("seed", range(5))
def test_an_oblique_tube_is_not_lengthened_by_the_voxels_staircase(seed):
    direction = np.random.default_rng(seed).normal(size=3)
    half = 16 * direction / np.linalg.norm(direction)
    (branch,) = trace_centrelines(tubes([(20 - half, 20 + half, 1.6)], size_mm=(40, 40, 40)))
    assert branch.length_mm == pytest.approx(32, abs=2.5)


def test_a_bar_of_even_width_keeps_its_centreline():
    voxels = np.zeros((40, 10, 10), bool)
    voxels[5:35, 3:7, 3:7] = True
    (branch,) = trace_centrelines(Volume.upright(voxels, 1.0))
    assert branch.length_mm > 25


def test_a_bump_is_no_branch():
    assert len(trace_centrelines(tubes([*FORK, ((48, 20, 30), (48, 25, 30), 1.2)]))) == 3


def test_a_flat_trachea_has_no_spurs_along_it():
    flat = [((58, 20, x), (5, 20, x), 4) for x in (25, 30, 35)]
    assert len(trace_centrelines(tubes(flat))) == 1


def test_a_level_tube_is_one_branch_wherever_its_root_falls():
    (branch,) = trace_centrelines(tubes([((30, 20, 5), (30, 20, 55), 3)]), ras((33, 20, 30))[0])
    assert branch.length_mm == pytest.approx(50, abs=3)


def test_a_loop_gives_a_tree():
    branches = trace_centrelines(tubes([*FORK, ((10, 20, 12), (10, 20, 48), 2)]))
    assert [branch.parent for branch in branches].count(None) == 1
    assert all(branch.parent < n for n, branch in enumerate(branches[1:], 1))


def test_the_root_is_in_the_trachea_though_a_bronchus_reaches_higher():
    shape = [((50, 20, 30), (20, 20, 30), 7), ((20, 20, 30), (58, 20, 55), 1.5)]
    assert np.linalg.norm(trace_centrelines(tubes(shape))[0].points_ras[0] - ras((52, 20, 30))) < 5


def test_separate_tubes_each_have_a_root():
    branches = trace_centrelines(tubes([((50, 20, x), (10, 20, x), 2) for x in (10, 30, 50)]))
    assert [branch.parent for branch in branches] == [None] * 3


def test_a_grafted_piece_hangs_from_the_row_it_is_given():
    mask = tubes([((55, 20, 10), (30, 20, 10), 2), ((55, 20, 30), (30, 20, 30), 2)])
    skeleton = skeletonise(mask)
    stock, scion = np.flatnonzero(skeleton.is_tip)
    joined = skeleton.grafted([(stock, scion)], mask.spacing_mm)
    assert (joined.piece == 0).all()
    assert (joined.parent < np.arange(len(joined.parent))).all()
    assert joined.step_mm.max() == pytest.approx(20, abs=1)
    assert joined.indices[joined.is_tip][:, 0].tolist() == pytest.approx([55], abs=2)


@pytest.mark.skipif(not shared_data.DATA.is_dir(), reason="the shared data is absent")
@pytest.mark.parametrize("name", ["atm224", "atm384", "aeropath01"])
def test_a_real_trachea_is_one_branch_with_two_children(name):
    branches = trace_centrelines(shared_data.tree(name))
    assert branches[0].length_mm > 70
    assert [branch.parent for branch in branches].count(0) == 2


def test_a_drawn_line_is_joined_by_faces():
    grid = Volume.upright(np.zeros((20, 20, 20), bool), 1.0)
    grid.voxels[tuple(voxels_along(grid, ras((1, 2, 18)), ras((17, 15, 3))).T)] = True
    assert grid.voxels[1, 2, 18] and grid.voxels[17, 15, 3]
    assert ndimage.label(grid.voxels)[1] == 1


def test_the_cells_of_a_coarse_grid_share_out_a_fine_one():
    fine = Volume.upright(np.zeros((9, 9, 9)), (1.0, 0.7, 0.4))
    coarse = fine.regridded(np.zeros((8, 8, 8)), -0.3, 1.3 / fine.spacing_mm)
    indices = voxels_in_cells(fine, np.argwhere(coarse.voxels == 0), coarse)
    assert len(indices) == len(np.unique(indices, axis=0)) == fine.voxels.size


def test_resampling_keeps_a_ramp_in_its_place():
    ramp = Volume.upright(np.indices((20, 20, 20)).sum(axis=0).astype(np.float32), (1.25, 0.7, 0.7))
    block = resample_block(ramp, (5.5, 6, 7.25), 8, 0.7)
    points_ras = block.to_ras(np.argwhere(np.ones(block.shape)))
    assert block.voxels.ravel() == pytest.approx(ramp.to_index(points_ras).sum(axis=1), abs=1e-3)
    assert interpolate(ramp, points_ras) == pytest.approx(block.voxels.ravel(), abs=1e-3)
