"""A structured-light camera's noise. The figures are a Kinect's."""

from __future__ import annotations

from typing import Annotated, Any

import cv2
import numpy as np
from numba import types
from numpy.typing import NDArray

from rgbd_tracker_ros.simulation.raycast import Picture
from rgbd_tracker_ros.vision.kernel import Grid, kernel

Millimetres = Annotated[NDArray[np.uint16], types.uint16[:, ::1]]

BASELINE = 0.075  # metres from the camera to the projector
STEPS = 8 * 580 * BASELINE  # the disparity at 1 m, in steps of an eighth of a pixel: 11 mm a step at 2 m
DISPARITY_NOISE = 0.5  # steps
COLOR_NOISE = 2.0  # grey levels
NEAREST, FARTHEST = 0.4, 8.0  # metres
_SLACK = 64  # each frame cuts its noise from a field that is larger by this many pixels


class Sensor:
    """Adds blur and noise to colour, and quantisation, noise and shadows to depth. `focal` is in pixels."""

    def __init__(self, shape: tuple[int, int], focal: float, random: np.random.Generator) -> None:
        self._focal = focal
        self._blob = max(focal / 175, 1)  # pixels that share their error, as in block matching
        rows, columns = shape[0] + _SLACK, shape[1] + _SLACK
        coarse = random.standard_normal((round(rows / self._blob), round(columns / self._blob)), np.float32)
        self._speckle = np.asarray(cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC), np.float32)
        grain = random.standard_normal((rows, columns, 3), np.float32) * COLOR_NOISE
        self._grain = (grain + 128.5).astype(np.uint8)

    def color(self, ideal: Picture, light: float, random: np.random.Generator) -> NDArray[Any]:
        top, left = random.integers(_SLACK, size=2)
        grain = self._grain[top : top + ideal.shape[0], left : left + ideal.shape[1]]
        return cv2.addWeighted(cv2.GaussianBlur(ideal, (3, 3), 0.6), 1.1 * light, grain, 1, -128)

    def depth(self, ideal: Grid, random: np.random.Generator) -> Millimetres:
        top, left = random.integers(_SLACK, size=2).tolist()
        return _measure(ideal, self._speckle, top, left, self._focal * BASELINE, self._blob / 4)


@kernel
def _measure(ideal: Grid, speckle: Grid, top: int, left: int, parallax: float, fraying: float) -> Millimetres:
    rows, columns = ideal.shape
    measured = np.empty((rows, columns), np.uint16)
    inverse = np.empty(columns, np.float32)
    for row in range(rows):
        noise, wobble = speckle[row + top, left:], speckle[row + left, top:]
        for column in range(columns):
            inverse[column] = np.float32(1) / ideal[row, column]
        for column in range(columns):
            steps = np.rint(np.float32(STEPS) * inverse[column] + np.float32(DISPARITY_NOISE) * noise[column])
            in_range = (steps >= STEPS / FARTHEST) & (steps <= STEPS / NEAREST) & (wobble[column] < 3.2)
            measured[row, column] = np.float32(1000 * STEPS) / steps + np.float32(0.5) if in_range else 0
        # The projector is to the left. It cannot light what lies behind something that it has passed already.
        passed = -np.inf
        for column in range(np.uint64(columns)):
            projected = column + parallax * inverse[column]
            if projected < passed + fraying * wobble[column] - 2 * fraying:
                measured[row, column] = 0
            passed = max(passed, projected)
    return measured
