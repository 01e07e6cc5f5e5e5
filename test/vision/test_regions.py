import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from rgbd_tracker_ros.core import Box, Window
from rgbd_tracker_ros.vision.regions import bounds, connected_components, grow_region, nearest_cell

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=12)


def grids(*values):
    return arrays(np.float32, SHAPES, elements=st.sampled_from(np.float32(values).tolist()), fill=st.nothing())


def algorithm_1(depth, seed, p):
    """Chen et al.'s pseudo-code, with the visited set that it needs in order to end."""
    readings = {point: float(z) for point, z in np.ndenumerate(depth) if z > 0}
    stack, region = [seed], {seed}
    while stack:
        q = row, column = stack.pop()
        for k in [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]:
            if k in readings and k not in region and abs(readings[q] - readings[k]) / readings[q] < p:
                region.add(k)
                stack.append(k)
    return region


# From 1.0285 a step to 1.0 is under 2.8%, but the step back is not.
@given(grids(-1, 0, 1.0, 1.01, 1.02, 1.0285, 1.04, 1.06, 2.0), st.data())
def test_region_growing_is_algorithm_1(depth, data):
    row, column = (data.draw(st.integers(0, side - 1)) for side in depth.shape)
    depth[row, column] = 1.02
    region = grow_region(depth, column, row, 0.028)
    assert set(map(tuple, np.argwhere(region == 1))) == algorithm_1(depth, (row, column), 0.028)


@given(grids(0, 1, 2))
def test_components_agree_with_opencv(values):
    labels, count = connected_components(values, 1e-6)
    expected = []
    for value in (1, 2):
        parts, numbered = cv2.connectedComponents((values == value).astype(np.uint8), connectivity=4)
        expected += [(numbered == part).tolist() for part in range(1, parts)]
    assert sorted((labels == label).tolist() for label in range(1, count + 1)) == sorted(expected)


@given(grids(0, 0, 1), st.floats(-5, 15), st.floats(-5, 15), st.floats(0.1, 10))
def test_the_nearest_cell_is_nearest(values, column, row, aspect):
    x, y = nearest_cell(values > 0, column, row, aspect)
    rows, columns = np.indices(values.shape)
    distances = np.hypot(columns - column, (rows - row) * aspect)
    if values.any():
        assert values[y, x] and distances[y, x] == pytest.approx(distances[values > 0].min())
    else:
        assert (x, y) == (-1, -1)


@given(grids(0, 0, 0, 1).filter(np.any))
def test_bounds_agree_with_numpy(region):
    rows, columns = region.shape
    cells = np.argwhere(region)
    (y, x), (h, w) = cells.min(axis=0), np.ptp(cells, axis=0) + 1
    window = Window.over(Box(10, 20, 2 * columns, 3 * rows), columns, rows)
    assert bounds(region, window) == pytest.approx((10 + 2 * x, 20 + 3 * y, 2 * w, 3 * h))
