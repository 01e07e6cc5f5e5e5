"""Reading a window out of a frame: the only place where trackers touch its pixels."""

import numpy as np

from rgbd_tracker_ros.core import Frame, Window
from rgbd_tracker_ros.vision.kernel import Affine, ColorImage, DepthImage, Grid, Stack, kernel

NO_READING = 0.0
OUTSIDE = -1.0  # the depth of a cell beyond the image's edge
NEAREST, FARTHEST = 0.01, 100.0  # metres; anything else is no reading


def sample_color(frame: Frame, window: Window) -> Stack:
    """Blue, green and red planes from 0 to 255, interpolated. Beyond the image, its edge repeats."""
    color = frame.color if frame.color.ndim == 3 else frame.color[:, :, None]
    return _interpolate(color, window.affine, window.rows, window.columns)


def sample_depth(frame: Frame, window: Window) -> Grid:
    """Metres, NO_READING or OUTSIDE. Never interpolated, which would invent surfaces between near and far ones."""
    unit = 0.001 if frame.depth.dtype == np.uint16 else 1.0
    return _pick(frame.depth, unit, window.affine, window.rows, window.columns)


@kernel
def _interpolate(image: ColorImage, affine: Affine, rows: int, columns: int) -> Stack:
    a, b, c, d, e, f = affine
    last_row, last_column = image.shape[0] - 1, image.shape[1] - 1
    # In a large cell the four pixels that are mixed lie half a cell apart, which tames aliasing at no cost.
    reach_x, reach_y = max(int(np.hypot(a, d) / 2 + 0.5), 1), max(int(np.hypot(b, e) / 2 + 0.5), 1)
    c, f = c - reach_x / 2, f - reach_y / 2
    planes = np.empty((3, rows, columns), np.float32)
    channel_step = np.uint64(image.shape[2] >= 3)  # grey fills all three planes
    for row in range(rows):
        for column in range(columns):
            x = min(max(a * column + b * row + c, 0.0), last_column)
            y = min(max(d * column + e * row + f, 0.0), last_row)
            # Unsigned indices spare Numba its check for negative ones.
            left, top = np.uint64(x), np.uint64(y)
            right, bottom = np.uint64(min(int(x) + reach_x, last_column)), np.uint64(min(int(y) + reach_y, last_row))
            across = np.float32((x - int(x) + (reach_x - 1) / 2) / reach_x)
            down = np.float32((y - int(y) + (reach_y - 1) / 2) / reach_y)
            for plane in range(3):
                channel = np.uint64(plane) * channel_step
                upper, lower = np.float32(image[top, left, channel]), np.float32(image[bottom, left, channel])
                upper += across * (np.float32(image[top, right, channel]) - upper)
                lower += across * (np.float32(image[bottom, right, channel]) - lower)
                planes[plane, row, column] = upper + down * (lower - upper)
    return planes


@kernel
def _pick(image: DepthImage, unit: float, affine: Affine, rows: int, columns: int) -> Grid:
    a, b, c, d, e, f = affine
    depth = np.empty((rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            x, y = a * column + b * row + c, d * column + e * row + f
            if 0 <= x < image.shape[1] and 0 <= y < image.shape[0]:
                metres = image[np.uint64(y), np.uint64(x)] * unit
                depth[row, column] = metres if NEAREST <= metres <= FARTHEST else NO_READING
            else:
                depth[row, column] = OUTSIDE
    return depth
