"""Metric position, velocity and size, from the pixels of a target's mask."""

from __future__ import annotations

import math

import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Motion, Silhouette, Vector, Window
from rgbd_tracker_ros.vision.kernel import Affine, DepthImage, Grid, Row, kernel
from rgbd_tracker_ros.vision.sampling import FARTHEST, NEAREST

SAMPLES, STRIDE = 233, 144  # points in the box, whatever its size; Fibonacci numbers spread them evenly
MASK_ERROR = 0.04  # how far a tracker's mask moves the centroid, as a share of the target's size
DEPTH_ERROR = 0.0015  # metres at 1 m. It grows with the square of depth, and averaging does not remove it
JITTER = 0.22  # the share of those errors that changes from one frame to the next
ACCELERATION = 0.7  # m/s by which velocity wanders in a second
TOP_SPEED = 10.0  # m/s; anything faster is a jump, such as a target found again elsewhere
MEMORY = 1.1  # seconds after which the last sighting says nothing of velocity

_WHOLE_BOX = np.ones((1, 1), np.float32)


class Locator:
    """Follows one target. Its position is each frame's own measurement, so it never lags; only velocity is filtered."""

    def __init__(self) -> None:
        self._axes: list[_Axis] = []
        self._stamp: float | None = None
        self._depth = math.inf

    def locate(self, frame: Frame, box: Box, silhouette: Silhouette | None) -> Motion | None:
        """None without intrinsics, or with too little depth on the target. With no silhouette, the box is the mask."""
        if frame.intrinsics is None:
            return None
        cells, window = (_WHOLE_BOX, Window.over(box, 1, 1)) if silhouette is None else silhouette[:2]
        unit = 0.001 if frame.depth.dtype == np.uint16 else 1.0
        mask = np.ascontiguousarray(cells, np.float32)
        share, position, spread, size = _survey(frame.depth, unit, mask, window.affine, *box, *frame.intrinsics)
        x, y, z = position
        # On a target that gives no depth, the few readings are the background's, at the edge of the mask.
        if share < (0.1 if abs(z - self._depth) < 0.1 * z else 0.5):
            return None
        self._depth = z

        along = (DEPTH_ERROR * z * z) ** 2 + (MASK_ERROR * max(size[2], min(size[:2]))) ** 2 + 1e-6
        pixel = (z / frame.intrinsics.fx) ** 2
        variance = (
            (MASK_ERROR * size[0]) ** 2 + pixel + along * (x / z) ** 2,
            (MASK_ERROR * size[1]) ** 2 + pixel + along * (y / z) ** 2,
            along,
        )
        if not self._follow(frame.stamp, position, spread, variance):
            return Motion(position, variance, None, None, size)
        u, v, w = self._axes
        return Motion(position, variance, (u.speed, v.speed, w.speed), (u.doubt, v.doubt, w.doubt), size)

    def _follow(self, stamp: float | None, position: Vector, spread: Vector, variance: Vector) -> bool:
        """Whether this sighting continues the last. If not, velocity starts afresh."""
        period = 0.0 if stamp is None or self._stamp is None else stamp - self._stamp
        self._stamp = stamp
        if 0 < period < MEMORY and math.dist(position, [axis.place for axis in self._axes]) < 0.2 + TOP_SPEED * period:
            for axis, *sighting in zip(self._axes, position, spread, variance, strict=True):
                axis.update(period, *sighting)
            return True
        self._axes = list(map(_Axis, position, spread, variance))
        return False


class _Axis:
    """A Kalman filter on place and speed along one axis."""

    def __init__(self, place: float, spread: float, variance: float) -> None:
        self.place, self.speed, self._spread = place, 0.0, spread
        self._slip = self._swerve = 0.0
        self._covariance = JITTER**2 * variance, 0.0, (TOP_SPEED / 3) ** 2

    @property
    def doubt(self) -> float:
        """The variance of the speed. The filter's own is too small while the outline or the speed is changing."""
        return self._covariance[2] + self._slip**2 + self._swerve**2

    def update(self, period: float, place: float, spread: float, variance: float) -> None:
        pp, ps, ss = self._covariance
        wander = ACCELERATION**2 * period
        pp += period * (2 * ps + period * (ss + wander / 3))
        ps += period * (ss + wander / 2)
        ss += wander

        # When a target is covered or uncovered from one side, its centroid slides by half of its change in width.
        # That much of the surprise is no movement.
        slack = math.sqrt(3) * abs(spread - self._spread)
        surprise = place - self.place - self.speed * period
        surprise -= min(max(surprise, -slack), slack)
        self._slip += (slack - self._slip * period) / (period + 0.2)

        noise = JITTER**2 * variance
        total = pp + noise
        self.place = place - surprise * noise / total
        self.speed += surprise * ps / total
        self._swerve = self._swerve * 0.1 / (period + 0.1) + surprise * ps / total
        self._spread, self._covariance = spread, (pp * noise / total, ps * noise / total, ss - ps * ps / total)


@kernel
def _layer(readings: Row, breadth: float) -> Vector:
    """The median depth, and the limits of the readings that join it with no gap. `breadth` is the box's, in radians."""
    middle = float(np.partition(readings, len(readings) // 2)[len(readings) // 2])
    step = middle * max(0.2 * breadth, 0.01)
    counts = np.zeros(64, np.int32)
    for reading in readings:
        counts[int(min(max(32 + (reading - middle) / step, 0), 63))] += 1
    near, far = 29, 35  # a limb may stand this far out with nothing between
    while near > 1 and counts[near - 1] > 0.02 * len(readings):
        near -= 1
    while far < 63 and counts[far] > 0.02 * len(readings):
        far += 1
    return middle, middle + (near - 32) * step, middle + (far - 32) * step


@kernel
def _survey(
    depth: DepthImage,
    unit: float,
    cells: Grid,
    affine: Affine,
    left: float,
    top: float,
    width: float,
    height: float,
    fx: float,
    fy: float,
    cx: float,
    cy: float,
) -> tuple[float, Vector, Vector, Vector]:
    """The share of the mask that has the target's depth, and the mean, deviation and extent of its points."""
    a, b, c, d, e, f = affine
    inverse, last_row, last_column = 1 / (a * e - b * d), cells.shape[0] - 1, cells.shape[1] - 1
    points, readings = np.empty((SAMPLES, 3)), np.empty(SAMPLES, np.float32)
    masked = read = 0
    for sample in range(SAMPLES):
        x, y = left + width * (sample * STRIDE % SAMPLES + 0.5) / SAMPLES, top + height * (sample + 0.5) / SAMPLES
        column, row = (e * (x - c) - b * (y - f)) * inverse, (a * (y - f) - d * (x - c)) * inverse
        cell = cells[int(min(max(row + 0.5, 0), last_row)), int(min(max(column + 0.5, 0), last_column))]
        if cell > 0.5 and 0 <= x < depth.shape[1] and 0 <= y < depth.shape[0]:
            z = depth[int(y), int(x)] * unit
            valid = NEAREST <= z <= FARTHEST
            points[masked, 0], points[masked, 1] = (x - 0.5 - cx) / fx, (y - 0.5 - cy) / fy
            points[masked, 2], readings[read] = z if valid else np.nan, z
            masked, read = masked + 1, read + valid
    if read < 3:
        return 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)

    middle, near, far = _layer(readings[:read], min(width / fx, height / fy))
    sums, squares, low, high = np.zeros(3), np.zeros(3), np.full(3, np.inf), np.full(3, -np.inf)
    kept = 0
    for sample in range(masked):
        z = middle if np.isnan(points[sample, 2]) else points[sample, 2]  # a hole still shows where the target is
        if near <= z <= far:
            kept += 1
            for axis, value in enumerate((points[sample, 0] * z, points[sample, 1] * z, z)):
                sums[axis], squares[axis] = sums[axis] + value, squares[axis] + value * value
                low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
    mean, size = sums / kept, high - low
    spread = np.sqrt(np.maximum(squares / kept - mean * mean, 0))
    share = (kept - (masked - read)) / masked
    return share, (mean[0], mean[1], mean[2]), (spread[0], spread[1], spread[2]), (size[0], size[1], size[2])
