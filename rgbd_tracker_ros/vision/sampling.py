"""Reading a window out of a frame: the only place where trackers touch its pixels."""

import numpy as np
from numba.extending import register_jitable

from rgbd_tracker_ros.core import MAX_SIDE, Frame, Window
from rgbd_tracker_ros.vision.kernel import Affine, ColorImage, DepthImage, Grid, Stack, f32, kernel

NO_READING = 0.0
OUTSIDE = -1.0  # the depth of a cell beyond the image's edge
NEAREST, FARTHEST = 0.01, 100.0  # metres; anything else is no reading


@register_jitable
def is_reading(metres: float) -> bool:
    """For kernels and arrays alike. 65535 mm is how some drivers say that they have none."""
    return (metres >= f32(NEAREST)) & (metres <= f32(FARTHEST)) & (abs(metres - f32(65.535)) > f32(0.0005))


def sample_color(frame: Frame, window: Window) -> Stack:
    """Blue, green and red planes from 0 to 255, interpolated. Beyond the image, its edge repeats."""
    color = frame.color if frame.color.ndim == 3 else frame.color[:, :, None]
    return _interpolate(color, window.affine, window.rows, window.columns)


def sample_depth(frame: Frame, window: Window) -> Grid:
    """Metres, NO_READING or OUTSIDE. Never interpolated, which would invent surfaces between near and far ones."""
    return _pick(frame.depth, frame.depth_unit, window.affine, window.rows, window.columns)


@kernel
def _interpolate(image: ColorImage, affine: Affine, rows: int, columns: int) -> Stack:
    """A row at a time, in three loops, so that all but the reading of pixels runs on vectors."""
    a, b, c, d, e, f = affine
    last_row, last_column = image.shape[0] - 1, image.shape[1] - 1
    # In a large cell the four pixels that are mixed lie half a cell apart, which tames aliasing at no cost.
    reach_x = int(min(max(np.hypot(a, d) / 2 + 0.5, 1), MAX_SIDE))
    reach_y = int(min(max(np.hypot(b, e) / 2 + 0.5, 1), MAX_SIDE))
    green, red = (1, 2) if image.shape[2] >= 3 else (0, 0)  # grey fills all three planes
    planes = np.empty((3, rows, columns), f32)
    places = np.empty((4, columns), np.uint32)  # unsigned, which spares Numba its check for negative indices
    shares, taps = np.empty((2, columns), f32), np.empty((4, columns), np.int32)
    # A new frame is not in the cache. Touching each line first lets the processor wait for many at once.
    for row in range(rows):
        for column in range(0, columns, max(int(20 / (abs(a) + 0.1)), 1)):
            left = int(min(max(a * column + b * row + c - reach_x / 2, 0.0), last_column))
            top = int(min(max(d * column + e * row + f - reach_y / 2, 0.0), last_row))
            taps[0, column] = image[top, left, 0] + image[min(top + reach_y, last_row), left, 0]
    for row in range(rows):
        for column in range(columns):
            x = min(max(a * column + b * row + c - reach_x / 2, 0.0), last_column)
            y = min(max(d * column + e * row + f - reach_y / 2, 0.0), last_row)
            left, top = int(x), int(y)
            places[0, column], places[1, column] = left, min(left + reach_x, last_column)
            places[2, column], places[3, column] = top, min(top + reach_y, last_row)
            shares[0, column] = (x - left + (reach_x - 1) / 2) / reach_x
            shares[1, column] = (y - top + (reach_y - 1) / 2) / reach_y
        for column in range(columns):
            for tap in range(4):
                i, j = places[2 + tap // 2, column], places[tap % 2, column]
                taps[tap, column] = (
                    image[i, j, 0] | image[i, j, np.uint32(green)] << 8 | image[i, j, np.uint32(red)] << 16
                )
        for plane in range(3):
            for column in range(columns):
                upper, lower = f32(taps[0, column] >> 8 * plane & 255), f32(taps[2, column] >> 8 * plane & 255)
                upper += shares[0, column] * (f32(taps[1, column] >> 8 * plane & 255) - upper)
                lower += shares[0, column] * (f32(taps[3, column] >> 8 * plane & 255) - lower)
                planes[plane, row, column] = upper + shares[1, column] * (lower - upper)
    return planes


@kernel
def _pick(image: DepthImage, unit: float, affine: Affine, rows: int, columns: int) -> Grid:
    a, b, c, d, e, f = affine
    height, width = image.shape
    depth, places = np.empty((rows, columns), f32), np.empty((3, columns), np.uint32)
    for row in range(rows):
        for column in range(columns):
            x, y = a * column + b * row + c, d * column + e * row + f
            inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
            places[0, column], places[1, column] = np.int32(x if inside else 0.0), np.int32(y if inside else 0.0)
            places[2, column] = inside
        for column in range(columns):
            depth[row, column] = image[places[1, column], places[0, column]] * unit
        for column in range(columns):
            metres = depth[row, column]
            reading = metres if is_reading(metres) else f32(NO_READING)
            depth[row, column] = reading if places[2, column] else f32(OUTSIDE)
    return depth
