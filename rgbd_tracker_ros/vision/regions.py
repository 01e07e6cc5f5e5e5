"""Connected regions of a depth grid."""

import numpy as np

from rgbd_tracker_ros.core import Box, Window
from rgbd_tracker_ros.vision.kernel import Flags, Grid, Labels, kernel


@kernel
def _flood(values: Grid, column: int, row: int, tolerance: float, labels: Labels, label: int, stack: Labels) -> None:
    rows, columns = values.shape
    labels[row, column], stack[0, 0], stack[0, 1] = label, row, column
    size = 1
    while size:
        size -= 1
        row, column = int(stack[size, 0]), int(stack[size, 1])
        here = values[row, column]
        for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            y, x = row + down, column + right
            if 0 <= y < rows and 0 <= x < columns and not labels[y, x] and abs(values[y, x] - here) < tolerance * here:
                labels[y, x], stack[size, 0], stack[size, 1] = label, y, x
                size += 1


@kernel
def grow_region(depth: Grid, column: int, row: int, tolerance: float) -> Grid:
    """Ones on the cells that a seed reaches by steps to its 4 neighbours, each under this share of the depth."""
    labels = np.zeros(depth.shape, np.int32)
    _flood(depth, column, row, tolerance, labels, 1, np.empty((depth.size, 2), np.int32))
    return labels.astype(np.float32)


@kernel
def connected_components(values: Grid, tolerance: float) -> tuple[Labels, int]:
    """Number from 1 the regions that grow from the positive cells, and count them. Other cells get 0."""
    labels, stack = np.zeros(values.shape, np.int32), np.empty((values.size, 2), np.int32)
    count = 0
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            if values[row, column] > 0 and not labels[row, column]:
                count += 1
                _flood(values, column, row, tolerance, labels, count, stack)
    return labels, count


@kernel
def nearest_cell(flags: Flags, column: float, row: float, aspect: float) -> tuple[int, int]:
    """The column and row of the nearest true cell, or -1 and -1. Cells are `aspect` times as tall as wide."""
    nearest, least = (-1, -1), np.inf
    for y in range(flags.shape[0]):
        for x in range(flags.shape[1]):
            distance = (x - column) ** 2 + ((y - row) * aspect) ** 2
            if flags[y, x] and distance < least:
                nearest, least = (x, y), distance
    return nearest


def bounds(region: Grid, window: Window) -> Box:
    """The box in the image around a region, which is not empty, on an upright window's grid."""
    left, top, right, bottom = _extent(region)
    x, y = window.to_image(left - 0.5, top - 0.5)
    return Box(x, y, (right - left + 1) * window.step_x, (bottom - top + 1) * window.step_y)


@kernel
def _extent(region: Grid) -> tuple[int, int, int, int]:
    rows, columns = np.zeros(region.shape[0], np.float32), np.zeros(region.shape[1], np.float32)
    for y in range(len(rows)):
        total = np.float32(0)
        for x in range(len(columns)):
            total += region[y, x]
            columns[x] += region[y, x]
        rows[y] = total
    across, down = np.flatnonzero(columns), np.flatnonzero(rows)
    return across[0], down[0], across[-1], down[-1]
