import cv2
import numpy as np
import pytest

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.vision.sampling import NO_READING, OUTSIDE, sample_color, sample_depth

COLOR = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
DEPTH = np.random.default_rng(1).integers(500, 5000, (48, 64), np.uint16)
FRAME = Frame(COLOR, DEPTH)
WINDOWS = [
    Window(30.3, 20.1, 1.3, 0.7, 16, 12),
    Window(2.2, 45.1, 1.9, 1.1, 20, 20),
    Window(32.1, 24.2, 1.5, 1.5, 40, 9, 0.6),
]


def centres(window):
    rows, columns = np.indices((window.rows, window.columns))
    return window.to_image(columns, rows)


def test_a_window_on_the_pixels_reads_them_exactly():
    window = Window.over(Box(5, 7, 20, 10), 20, 10)
    assert np.array_equal(sample_color(FRAME, window), COLOR[7:17, 5:25].transpose(2, 0, 1))
    np.testing.assert_allclose(sample_depth(FRAME, window), DEPTH[7:17, 5:25] / 1000, rtol=1e-6)


@pytest.mark.parametrize("window", WINDOWS)
def test_colour_is_interpolated_as_opencv_does(window):
    x, y = ((place - 0.5).astype(np.float32) for place in centres(window))
    expected = cv2.remap(COLOR.astype(np.float32), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # OpenCV rounds positions to a 32nd of a pixel.
    np.testing.assert_allclose(sample_color(FRAME, window), expected.transpose(2, 0, 1), atol=255 / 32)


@pytest.mark.parametrize("step", [1.7, 3.0, 4.4, 7.9])
def test_cells_of_any_size_are_read_at_their_centres(step):
    rows, columns = np.indices((48, 64))
    ramp = Frame((columns + 3 * rows).astype(np.uint8), DEPTH)
    window = Window(31.3, 22.6, step, step, 4, 4)
    x, y = centres(window)
    np.testing.assert_allclose(sample_color(ramp, window)[0], x - 0.5 + 3 * (y - 0.5), atol=1e-3)


@pytest.mark.parametrize("window", WINDOWS)
def test_depth_is_the_pixel_under_each_cell(window):
    x, y = (np.floor(place).astype(int) for place in centres(window))
    inside = (x >= 0) & (x < 64) & (y >= 0) & (y < 48)
    expected = np.where(inside, DEPTH[y.clip(0, 47), x.clip(0, 63)] / 1000, OUTSIDE)
    np.testing.assert_allclose(sample_depth(FRAME, window), expected, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_spelling_of_no_reading_becomes_one(dtype):
    depth = np.array([[0, np.nan, np.inf, -np.inf, -1, 1e30, 2]], dtype)
    sampled = sample_depth(Frame(COLOR[:1, :7], depth), Window.over(Box(0, 0, 7, 1), 7, 1))
    assert sampled.tolist() == [[NO_READING] * 6 + [2]]


def test_grey_fills_every_plane_and_alpha_is_ignored():
    window, grey = WINDOWS[0], COLOR[:, :, 1]
    planes = sample_color(FRAME, window)
    for image in (grey, grey[:, :, None]):
        np.testing.assert_allclose(sample_color(Frame(image, DEPTH), window), planes[[1, 1, 1]], atol=1e-4)
    assert np.array_equal(sample_color(Frame(np.dstack([COLOR, grey]), DEPTH), window), planes)
