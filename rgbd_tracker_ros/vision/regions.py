"""Connected regions of a depth grid."""

import numpy as np

from rgbd_tracker_ros.core import Box, Window
from rgbd_tracker_ros.vision.kernel import Flags, Grid, Labels, f32, kernel


@kernel
def grow_region(depth: Grid, column: int, row: int, tolerance: float) -> Grid:
    """Ones on the cells that a seed reaches by steps to its 4 neighbours, each under this share of the depth."""
    rows, columns = depth.shape
    region, stack = np.zeros_like(depth), np.empty((depth.size, 2), np.int32)
    region[row, column], stack[0, 0], stack[0, 1] = 1, row, column
    size = 1
    while size:
        size -= 1
        row, column = int(stack[size, 0]), int(stack[size, 1])
        here = depth[row, column]
        for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            y, x = row + down, column + right
            if 0 <= y < rows and 0 <= x < columns and not region[y, x] and abs(depth[y, x] - here) < tolerance * here:
                region[y, x], stack[size, 0], stack[size, 1] = 1, y, x
                size += 1
    return region


@kernel
def connected_components(values: Grid, tolerance: float) -> tuple[Labels, int]:
    """Number from 1 the regions of positive cells whose neighbours differ by under this share, and count them.

    Other cells get 0. Runs along each row are numbered first, and joined to those above by union-find.
    """
    labels, parents = np.zeros(values.shape, np.int32), np.zeros(values.size + 1, np.int32)
    runs = 0
    for row in range(values.shape[0]):
        here, above = values[row], values[max(row - 1, 0)]
        numbers, numbers_above = labels[row], labels[max(row - 1, 0)]
        last, joined = f32(0), 0
        for column in range(len(here)):
            value = here[column]
            if value > 0:
                step = f32(tolerance) * value
                if not (last > 0 and abs(value - last) < step):
                    runs, joined = runs + 1, 0
                    parents[runs] = runs
                numbers[column] = runs
                other = numbers_above[column]
                if other != joined and other and abs(value - above[column]) < step:
                    joined, own = other, runs
                    while parents[other] != other:
                        other = parents[other]
                    while parents[own] != own:
                        own = parents[own]
                    parents[own] = parents[other] = parents[joined] = parents[runs] = min(own, other)
            last = value
    count = 0
    for run in range(1, runs + 1):  # a parent comes before its children, so it has its final number already
        count += parents[run] == run
        parents[run] = count if parents[run] == run else parents[parents[run]]
    flat = labels.ravel()
    for cell in range(len(flat)):
        flat[cell] = parents[np.uint32(flat[cell])]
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
