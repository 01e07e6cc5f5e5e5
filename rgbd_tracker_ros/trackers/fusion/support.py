"""The floor, table or wall that the target touches, and that depth alone cannot tell from it."""

import numpy as np

from rgbd_tracker_ros.trackers.fusion.body import CELLS, FIRST, LAST, Body
from rgbd_tracker_ros.trackers.fusion.grids import weighted_mean
from rgbd_tracker_ros.vision.kernel import Grid, f32, kernel

TRIALS = 32
FEWEST = 24  # points that make a plane


def find_support(depth: Grid, body: Body, shape: Grid) -> Grid:
    """Ones on the largest plane around the target, unless the target is itself a part of it, as a poster is."""
    reach = abs(body.lean) + 4 * body.thickness
    tolerance = 0.8 * body.noise + 0.04 * min(body.width, body.height)
    support = _largest_plane(depth, max(body.z - reach, 0.0), body.z + reach, tolerance / body.z**2)
    if weighted_mean(support, shape) > 0.5:
        support.fill(0)
    return support


@kernel
def _largest_plane(depth: Grid, near: float, far: float, tolerance: float) -> Grid:
    """By random sample consensus. On a plane, inverse depth is linear in column and row."""
    points = np.empty((3, (CELLS // 3 + 1) ** 2), f32)
    columns, rows, inverse = points[0], points[1], points[2]
    count = 0
    for row in range(1, CELLS, 3):
        for column in range(1, CELLS, 3):
            if near < depth[row, column] < far and not (FIRST <= row < LAST and FIRST <= column < LAST):
                columns[count], rows[count], inverse[count] = column, row, 1 / depth[row, column]
                count += 1
    most, a, b, c = 0, f32(0), f32(0), f32(0)
    for trial in range(TRIALS if count >= FEWEST else 0):
        # Irregular strides scatter the three points as chance would, but the same way in every run.
        i, j, k = trial * 819 % 1000, (trial * 671 + 300) % 1000, (trial * 550 + 700) % 1000
        i, j, k = i * count // 1000, j * count // 1000, k * count // 1000
        x1, y1, w1 = columns[j] - columns[i], rows[j] - rows[i], inverse[j] - inverse[i]
        x2, y2, w2 = columns[k] - columns[i], rows[k] - rows[i], inverse[k] - inverse[i]
        area = x1 * y2 - x2 * y1
        if abs(area) < 100:
            continue
        across, down = (w1 * y2 - w2 * y1) / area, (x1 * w2 - x2 * w1) / area
        offset = inverse[i] - across * columns[i] - down * rows[i]
        agree = 0
        for point in range(count):
            agree += abs(across * columns[point] + down * rows[point] + offset - inverse[point]) < f32(tolerance)
        if agree > most:
            most, a, b, c = agree, across, down, offset
    plane = np.zeros_like(depth)
    if most >= max(FEWEST, 0.3 * count):
        for row in range(CELLS):
            for column in range(CELLS):
                z = depth[row, column]
                plane[row, column] = abs((a * f32(column) + b * f32(row) + c) * z - f32(1)) < f32(tolerance) * z
    return plane
