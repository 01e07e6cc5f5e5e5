"""Small operations on grids of cells."""

import numpy as np

from rgbd_tracker_ros.core import Box, Window
from rgbd_tracker_ros.vision.kernel import Affine, Grid, f32, kernel


@kernel
def blur(cells: Grid) -> Grid:
    """Weights of 1, 2, 1 each way. The edge repeats."""
    rows, columns = cells.shape
    tall, smooth = np.empty(columns + 2, f32), np.empty_like(cells)
    for row in range(rows):
        above, here, below = cells[max(row - 1, 0)], cells[row], cells[min(row + 1, rows - 1)]
        for column in range(columns):
            tall[column + 1] = above[column] + f32(2) * here[column] + below[column]
        tall[0], tall[-1] = tall[1], tall[-2]
        for column in range(columns):
            smooth[row, column] = (tall[column] + f32(2) * tall[column + 1] + tall[column + 2]) * f32(1 / 16)
    return smooth


@kernel
def halve(cells: Grid) -> Grid:
    """The mean of each 2x2 block."""
    half = np.empty((cells.shape[0] // 2, cells.shape[1] // 2), f32)
    for row in range(half.shape[0]):
        upper, lower = cells[2 * row], cells[2 * row + 1]
        for column in range(half.shape[1]):
            left, right = 2 * column, 2 * column + 1
            half[row, column] = f32(0.25) * (upper[left] + upper[right] + lower[left] + lower[right])
    return half


@kernel
def shifted(cells: Grid, right: int, down: int) -> Grid:
    """Zeros move in."""
    rows, columns = cells.shape
    moved = np.zeros_like(cells)
    for row in range(max(down, 0), rows + min(down, 0)):
        source, target = cells[row - down, max(-right, 0) :], moved[row, max(right, 0) :]
        for column in range(columns - abs(right)):
            target[column] = source[column]
    return moved


@kernel
def weighted_mean(values: Grid, weights: Grid) -> float:
    moment, total = f32(0), f32(1e-6)
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            moment += weights[row, column] * values[row, column]
            total += weights[row, column]
    return float(moment / total)


def box_around(mask: Grid, window: Window) -> Box:
    """The upright box in the image around the cells over one half, of which there must be some."""
    left, top, right, bottom = _reach(mask, window.affine)
    return Box.around(
        (left + right) / 2, (top + bottom) / 2, right - left + 1.2 * window.step_x, bottom - top + 1.2 * window.step_y
    )


@kernel
def _reach(mask: Grid, affine: Affine) -> tuple[float, float, float, float]:
    a, b, c, d, e, f = affine
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            if mask[row, column] > 0.5:
                x, y = a * column + b * row + c, d * column + e * row + f
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return left, top, right, bottom


def cells_under(box: Box, whole: Window) -> tuple[slice, slice]:
    """The rows and columns that a box covers, of a window over the whole image."""
    return Box(box.x / whole.step_x, box.y / whole.step_y, box.w / whole.step_x, box.h / whole.step_y).slices()


def regridded(cells: Grid, source: Window, target: Window) -> Grid:
    """What one window's cells say of another's, by the nearest cell. Beyond the source, zero."""
    return _regrid(cells, source.affine, target.affine, target.rows, target.columns)


@kernel
def _regrid(cells: Grid, source: Affine, target: Affine, rows: int, columns: int) -> Grid:
    a, b, c, d, e, f = source
    inverse, moved = 1 / (a * e - b * d), np.zeros((rows, columns), f32)
    for row in range(rows):
        for column in range(columns):
            x = target[0] * column + target[1] * row + target[2] - c
            y = target[3] * column + target[4] * row + target[5] - f
            across, down = (e * x - b * y) * inverse + 0.5, (a * y - d * x) * inverse + 0.5
            if 0 <= across < cells.shape[1] and 0 <= down < cells.shape[0]:
                moved[row, column] = cells[np.uint32(down), np.uint32(across)]
    return moved
