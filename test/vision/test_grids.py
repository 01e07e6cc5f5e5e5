"""Small operations on grids, and the plane fit."""

import cv2
import numpy as np
import pytest
from cards import noise, quick, seeds
from hypothesis import given
from hypothesis import strategies as st

from rgbd_tracker_ros.core import Box, Window
from rgbd_tracker_ros.vision import grids
from rgbd_tracker_ros.vision.planes import fit_plane
from rgbd_tracker_ros.vision.segmentation.state import BOX, CELLS


@quick
@given(seeds, st.integers(-24, 24), st.integers(-24, 24))
def test_grid_operations_agree_with_numpy_and_opencv(seed, right, down):
    cells, weights = noise(seed), noise(seed + 1)
    assert grids.blur(cells) == pytest.approx(cv2.GaussianBlur(cells, (3, 3), 0, borderType=cv2.BORDER_REPLICATE), 1e-4)
    assert grids.halve(cells) == pytest.approx(cells.reshape(32, 2, 32, 2).mean((1, 3)), 1e-4)
    assert grids.weighted_mean(cells, weights) == pytest.approx(np.average(cells, weights=weights), 1e-4)
    moved = np.roll(np.pad(cells, 24), (down, right), (0, 1))[24:-24, 24:-24]
    assert np.array_equal(grids.shifted(cells, right, down), moved)
    source, target = Window(100, 100, 2, 3, CELLS, CELLS), Window(100 - 2 * right, 100 - 3 * down, 2, 3, CELLS, CELLS)
    assert np.array_equal(grids.regridded(cells, source, target), moved)


def test_the_box_around_a_turned_mask_holds_its_corners():
    box = grids.box_around(BOX, Window(100, 100, 1, 1, CELLS, CELLS, np.pi / 4))
    assert box == pytest.approx(Box.around(100, 100, 32 * 2**0.5, 32 * 2**0.5), abs=0.5)


@quick
@given(seeds)
def test_a_plane_is_found_among_outliers(seed):
    (x, y, outliers), plane = noise(seed, (3, 400)), noise(seed + 1, 3)
    is_outlier = np.arange(400) % 3 == 0
    inverse = np.where(is_outlier, 3 + outliers, plane @ [x, y, np.ones(400)])
    *found, inliers = fit_plane(np.array([x, y, inverse, np.full(400, 1e-3)], np.float32), 400, 64)
    assert found == pytest.approx(plane, abs=0.01) and inliers == np.count_nonzero(~is_outlier)
