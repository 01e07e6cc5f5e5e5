"""Undoing darkness and the camera's drifting white balance, so that the target keeps its colours."""

import math

import numpy as np

from rgbd_tracker_ros.vision.kernel import Grid, Row, Stack, f32, kernel

BALANCE_MEMORY = 30.0  # seconds; small errors in the drift must not add up for ever
BLACK, DIM = 12.0, 30.0  # mean levels of 255: always dark under the first, and under the second after a sudden fall


class Light:
    def __init__(self, color: Stack) -> None:
        self._lit = (100.0, 55.0)  # the mean and deviation of the last lit picture, or else a typical one's
        self._balance = [0.0, 0.0, 0.0]  # logarithms
        self.measure(color)

    def measure(self, color: Stack) -> None:
        """Set `dark`, and the `black` level and `gains` that bring this picture to the usual light."""
        mean, deviation = _moments(color[1])
        self.dark = mean < max(BLACK, min(DIM, 0.2 * self._lit[0]))
        if self.dark:
            gain = min(max(self._lit[1] / max(deviation, 1e-3), 1.0), 30.0)
            self.black = mean - self._lit[0] / gain
        else:
            self._lit, gain, self.black = (mean, deviation), 1.0, 0.0
        self.gains: Row = np.array([gain * math.exp(value) for value in self._balance], f32)

    def follow_balance(self, old: Stack, new: Stack, right: int, down: int, period: float) -> None:
        """When the same things change hue all together, it is the light or the camera that changed."""
        drift, kept = _drift(old, new, right, down), math.exp(-period / BALANCE_MEMORY)
        exposure = sum(drift) / 3
        self._balance = [
            min(max(kept * value + change - exposure, -0.5), 0.5)
            for value, change in zip(self._balance, drift, strict=True)
        ]


@kernel
def _moments(plane: Grid) -> tuple[float, float]:
    total, square = f32(0), f32(0)
    for value in plane.ravel():
        total, square = total + value, square + value * value
    mean = total / plane.size
    return mean, math.sqrt(max(square / plane.size - mean**2, 0.0))


@kernel
def _drift(old: Stack, new: Stack, right: int, down: int) -> tuple[float, float, float]:
    """The logarithm of each channel's old level over its new, in the well-exposed cells that hardly changed."""
    _, rows, columns = new.shape
    b0 = g0 = r0 = b1 = g1 = r1 = f32(2000)  # a handful of cells proves nothing
    for row in range(max(down, 0), rows + min(down, 0)):
        for column in range(max(right, 0), columns + min(right, 0)):
            y, x, here = np.uint64(row - down), np.uint64(column - right), np.uint64(column)
            b, g, r = old[0, y, x], old[1, y, x], old[2, y, x]
            blue, green, red = new[0, row, here], new[1, row, here], new[2, row, here]
            steady = abs(b - blue) + abs(g - green) + abs(r - red) < f32(0.05) * (b + g + r + blue + green + red)
            same = f32(steady & (max(b + blue, g + green, r + red) < 480) & (g + green > 60))
            b0, g0, r0 = b0 + same * b, g0 + same * g, r0 + same * r
            b1, g1, r1 = b1 + same * blue, g1 + same * green, r1 + same * red
    return math.log(b0 / b1), math.log(g0 / g1), math.log(r0 / r1)
