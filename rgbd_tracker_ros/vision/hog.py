"""Histograms of oriented gradients, after Felzenszwalb et al. 2010: the 18 channels that keep the gradient's sign."""

import math

import numpy as np

from rgbd_tracker_ros.vision.kernel import Grid, Labels, Stack, kernel

ORIENTATIONS = 18
_CLIP = 0.2  # no one edge may dominate its block
_FLAT = 1e-4  # added to a block's energy, so that a flat block stays at zero

# The tangents of the borders between the orientations of one quadrant.
_BORDERS = tuple(np.float32(math.tan(math.radians(angle))) for angle in (10, 30, 50, 70))


def hog(planes: Stack, cell: int, out: Stack) -> None:
    """Fill `out`, of shape (ORIENTATIONS, rows / cell, columns / cell). Each pixel votes with its steepest plane."""
    _normalise(_vote(*_gradients(planes), cell), out)


@kernel
def _gradients(planes: Stack) -> tuple[Grid, Labels]:
    """Each pixel's magnitude, and its nearest orientation. The outermost pixels have none."""
    count, rows, columns = planes.shape
    magnitude, orientation = np.zeros((rows, columns), np.float32), np.zeros((rows, columns), np.int32)
    steepest_x, steepest_y = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for row in range(1, rows - 1):
        energy, bins = magnitude[row, 1:], orientation[row, 1:]
        for plane in range(count):
            above, level, below = planes[plane, row - 1], planes[plane, row], planes[plane, row + 1]
            for i in range(columns - 2):
                x, y = level[i + 2] - level[i], below[i + 1] - above[i + 1]
                steeper = x * x + y * y >= energy[i]
                energy[i] = max(x * x + y * y, energy[i])
                steepest_x[i] = x if steeper else steepest_x[i]
                steepest_y[i] = y if steeper else steepest_y[i]
        for i in range(columns - 2):
            x, y = steepest_x[i], steepest_y[i]
            turn = 0
            for border in _BORDERS:
                turn += abs(y) > border * abs(x)
            turn = ORIENTATIONS // 2 - turn if x < 0 else turn
            bins[i] = ORIENTATIONS - turn if (y < 0) & (turn > 0) else turn
            energy[i] = np.sqrt(energy[i])
    return magnitude, orientation


@kernel
def _vote(magnitude: Grid, orientation: Labels, cell: int) -> Stack:
    """Share each pixel between its four nearest cells. The result has a spare cell all round."""
    rows, columns = magnitude.shape
    votes = np.zeros((ORIENTATIONS, rows // cell + 2, columns // cell + 2), np.float32)
    place = ((np.arange(max(rows, columns)) + 0.5) / cell + 0.5).astype(np.float32)
    first = place.astype(np.uint64)
    share = place - first.astype(np.float32)
    one = np.uint64(1)
    for row in range(rows):
        top, down = first[row], share[row]
        for column in range(columns):
            left, across, channel = first[column], share[column], np.uint64(orientation[row, column])
            lower = magnitude[row, column] * down
            upper = magnitude[row, column] - lower
            votes[channel, top, left] += upper - upper * across
            votes[channel, top, left + one] += upper * across
            votes[channel, top + one, left] += lower - lower * across
            votes[channel, top + one, left + one] += lower * across
    return votes


@kernel
def _normalise(votes: Stack, out: Stack) -> None:
    """Divide each cell by the norms of the four blocks of 2x2 cells that hold it, clip, and add the four up."""
    _, rows, columns = votes.shape
    # The planes are walked as single rows, which vectorises far better than many short ones.
    flat, size = votes.reshape(ORIENTATIONS, -1), rows * columns
    energy = np.zeros(size, np.float32)
    for channel in range(ORIENTATIONS // 2):
        forward, backward = flat[channel], flat[channel + ORIENTATIONS // 2]
        for i in range(size):
            energy[i] += (forward[i] + backward[i]) ** 2
    blocks, below = np.empty(size - columns - 1, np.float32), energy[columns:]
    for i in range(len(blocks)):
        blocks[i] = np.float32(1) / np.sqrt(energy[i] + energy[i + 1] + below[i] + below[i + 1] + np.float32(_FLAT))
    clip, lower_blocks = np.float32(_CLIP), blocks[columns:]
    line = np.empty(len(lower_blocks) - 1, np.float32)
    for channel in range(ORIENTATIONS):
        cells = flat[channel, columns + 1 :]
        for i in range(len(line)):
            upper = min(cells[i] * blocks[i], clip) + min(cells[i] * blocks[i + 1], clip)
            lower = min(cells[i] * lower_blocks[i], clip) + min(cells[i] * lower_blocks[i + 1], clip)
            line[i] = np.float32(0.5) * (upper + lower)
        for row in range(rows - 2):
            source, target = line[row * columns :], out[channel, row]
            for column in range(columns - 2):
                target[column] = source[column]
