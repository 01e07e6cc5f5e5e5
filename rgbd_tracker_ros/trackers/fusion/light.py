"""Undoing darkness and the camera's drifting exposure and white balance, so that the target keeps its colours."""

import math

import numpy as np

from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel
from rgbd_tracker_ros.vision.segmentation.patch import Exposure

BLACK, DIM = 12.0, 30.0  # mean levels of 255: always dark under the first, and under the second after a sudden fall
USUAL_LEVEL, USUAL_DEVIATION = 95.0, 50.0  # a dimmer picture is brightened to this mean
JUMP = 0.1  # a change of the log of the mean level that may be the exposure's


class Light:
    """Dim pictures are brightened by their mean. What that misses is measured on the things that stay in view."""

    def __init__(self, color: Stack, memory: float) -> None:
        self._memory, self._drift = memory, [0.0, 0.0, 0.0]  # logs of the blue, green and red gains
        self._lit, self._mean, self._gain = (USUAL_LEVEL, USUAL_DEVIATION), 0.0, 1.0
        self.exposure = Exposure()
        self.measure(color)

    def measure(self, color: Stack) -> None:
        self._before = self._mean, self._gain, self.exposure.is_dark
        mean, deviation = _moments(color[1])
        is_dark = mean < max(BLACK, min(DIM, 0.2 * self._lit[0]))
        if is_dark:  # the sensor's black level matters here, so the contrast is restored and not the level
            brightening = max(USUAL_LEVEL / self._lit[0], 1)
            gain = min(max(brightening * self._lit[1] / max(deviation, 1e-3), 1.0), 30.0)
            black = mean - brightening * self._lit[0] / gain
        else:
            self._lit, gain, black = (mean, deviation), max(USUAL_LEVEL / mean, 1), 0.0
        self._mean, self._gain = mean, gain
        self._expose(black, is_dark)

    def follow_drift(self, old: Stack, new: Stack, right: int, down: int, period: float) -> bool:
        """When the same things change all together, it is the light or the camera. True if the change was large."""
        old_mean, old_gain, was_dark = self._before
        if was_dark or self.exposure.is_dark:
            return False
        ratios = (1.0, old_mean / self._mean) if abs(math.log(old_mean / self._mean)) > JUMP else (1.0,)
        steady, *changes = max(_changes(old, new, right, down, ratio) for ratio in ratios)
        if steady > 0.2:
            kept, undone = math.exp(-period / self._memory), math.log(self._gain / old_gain)
            drift = [kept * value + change - undone for value, change in zip(self._drift, changes, strict=True)]
        else:  # another scene, of which the old drift says nothing
            drift = [0.5 * value for value in self._drift]
        is_large = abs(drift[1] - self._drift[1]) > JUMP / 2
        self._drift = [min(max(value, -0.7), 0.7) for value in drift]
        self._expose(0.0, False)
        return is_large

    def _expose(self, black: float, is_dark: bool) -> None:
        self.exposure = Exposure(np.array([self._gain * math.exp(value) for value in self._drift], f32), black, is_dark)


@kernel
def _moments(plane: Grid) -> tuple[float, float]:
    total, square = f32(0), f32(0)
    for value in plane.ravel():
        total, square = total + value, square + value * value
    mean = total / plane.size
    return mean, math.sqrt(max(square / plane.size - mean**2, 0.0))


@kernel
def _changes(old: Stack, new: Stack, right: int, down: int, ratio: float) -> tuple[float, float, float, float]:
    """The share of cells that are well exposed and were `ratio` times as bright, and each channel's log ratio there."""
    _, rows, columns = new.shape
    b0 = g0 = r0 = f32(2000 * ratio)  # a handful of cells proves nothing
    b1 = g1 = r1 = f32(2000)
    count, gain = f32(0), f32(ratio)
    for row in range(max(down, 0), rows + min(down, 0)):
        for column in range(max(right, 0), columns + min(right, 0)):
            y, x, here = np.uint64(row - down), np.uint64(column - right), np.uint64(column)
            b, g, r = old[0, y, x], old[1, y, x], old[2, y, x]
            blue, green, red = new[0, row, here], new[1, row, here], new[2, row, here]
            steady = abs(b - gain * blue) + abs(g - gain * green) + abs(r - gain * red) < f32(0.1) * (b + g + r)
            same = f32(steady & (max(b, g, r, blue, green, red) < 245) & (g + green > 40))
            b0, g0, r0, count = b0 + same * b, g0 + same * g, r0 + same * r, count + same
            b1, g1, r1 = b1 + same * blue, g1 + same * green, r1 + same * red
    return count / (rows * columns), math.log(b0 / b1), math.log(g0 / g1), math.log(r0 / r1)
