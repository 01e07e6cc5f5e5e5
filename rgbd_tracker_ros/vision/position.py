"""Metric position, velocity and size, from the pixels of a target's mask."""

from __future__ import annotations

import math
import weakref
from collections import deque
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Estimate, Frame, Motion, Prediction, Silhouette, State, Vector, Window
from rgbd_tracker_ros.vision.kernel import Affine, DepthImage, Grid, Row, kernel
from rgbd_tracker_ros.vision.noise import depth_noise
from rgbd_tracker_ros.vision.sampling import is_reading
from rgbd_tracker_ros.vision.surface import LazySurface
from rgbd_tracker_ros.vision.velocity import MAX_SPEED, AxisFilter, Measurement

SAMPLES, STRIDE = 233, 144  # a Fibonacci lattice, which spreads this many points evenly over a box of any size
MASK_ERROR = 0.04  # how far a tracker's mask moves the centroid, as a share of the target's size
DEPTH_BIAS = 0.5  # the share of a reading's noise that averaging over the target does not remove
POSE_ERROR, POSE_ANGLE_ERROR = 0.01, 0.01  # metres and radians by which a camera's pose is taken to be off
TRUNCATED = 0.05  # the occluded fraction from which a change of outline is put down to the occluder
MEMORY = 1.1  # seconds after which the last measurement says nothing of velocity
JUMP = 0.2  # metres beyond the reach of MAX_SPEED that mean a jump, such as a target found again elsewhere

LONGEST_PREDICTION = 3600.0  # seconds: the most that `lost_after` can be. A longer gap is a jump of the clock
FRAMES_HELD = 3  # by the latest estimates. An older one that is still in use keeps only a crop
_WHOLE_BOX = np.ones((1, 1), np.float32)


class _Track(NamedTuple):
    """The last measurement, and the filters that it has updated."""

    stamp: float | None
    fixed: bool  # whether it is in a fixed frame
    motion: Motion
    filters: list[AxisFilter]


class PositionEstimator:
    """Measures one target in 3-D. Position is each frame's own measurement, so it never lags; velocity is filtered."""

    def __init__(self) -> None:
        self._track: _Track | None = None
        self._depth = math.inf
        self._depth_range = 0.0, 0.0  # metres: the nearest and the farthest point of the last measurement
        self._surfaces: deque[weakref.ref[LazySurface]] = deque()

    def locate(
        self, frame: Frame, box: Box, silhouette: Silhouette | None, occluded_fraction: float = 0.0
    ) -> Motion | None:
        """None without intrinsics, or with too little depth on the target. With no silhouette, the box is the mask."""
        share, points = surface_points(frame, box, silhouette)
        if not share:
            return None
        centroid = points.sum(0) / len(points)
        # On a target that gives no depth, the few readings are the background's, at the edge of the mask.
        if share < (0.1 if abs(centroid[2] - self._depth) < 0.1 * centroid[2] else 0.5):
            return None
        self._depth = centroid[2]

        low, high = points.min(0), points.max(0)
        size, rotation, self._depth_range = high - low, frame.viewpoint.rotation, (low[2], high[2])
        covariance = rotation @ _covariance(centroid, size, frame.camera.fx, occluded_fraction) @ rotation.T
        if frame.pose:
            covariance += np.eye(3) * (POSE_ERROR**2 + (POSE_ANGLE_ERROR * centroid[2]) ** 2)
        spread = _vector(np.sqrt(np.square((points - centroid) @ rotation.T).sum(0) / len(points)))
        position, (x, y, z) = frame.viewpoint.apply(centroid.tolist()), map(_vector, covariance)
        motion = Motion(position, (x[0], y[1], z[2]), None, None, _vector(size), (x, y, z))

        margin = min(box.x, box.y, frame.shape[1] - box.x - box.w, frame.shape[0] - box.y - box.h)
        truncated = occluded_fraction > TRUNCATED or margin < 0.01 * max(frame.shape)
        measurements = [
            Measurement(*values, truncated) for values in zip(position, motion.position_variance, spread, strict=True)
        ]
        period = self._elapsed(frame)
        if (
            self._track
            and 0 < period < MEMORY
            and math.dist(position, self._track.motion.position) < JUMP + MAX_SPEED * period
        ):
            u, v, w = filters = self._track.filters
            for axis, measurement in zip(filters, measurements, strict=True):
                axis.update(period, measurement)
            motion = motion._replace(
                velocity=(u.velocity, v.velocity, w.velocity),
                velocity_variance=(u.velocity_variance, v.velocity_variance, w.velocity_variance),
            )
        else:
            filters = [AxisFilter(measurement) for measurement in measurements]
        self._track = _Track(frame.stamp, frame.pose is not None, motion, filters)
        return motion

    def surface(self, frame: Frame, box: Box, silhouette: Silhouette) -> LazySurface:
        """Of the target that `locate` has just measured."""
        if len(self._surfaces) == FRAMES_HELD and (oldest := self._surfaces.popleft()()):
            oldest.release_frame()
        surface = LazySurface(frame, box, silhouette, self._depth_range)
        self._surfaces.append(weakref.ref(surface))
        return surface

    def with_prediction(self, frame: Frame, estimate: Estimate) -> Estimate:
        """The estimate, with `predicted` filled in if the target is unseen and not lost."""
        elapsed = self._elapsed(frame)
        if estimate.box or estimate.state is State.LOST or self._track is None or not 0 < elapsed < LONGEST_PREDICTION:
            return estimate
        (x, xx), (y, yy), (z, zz) = (axis.predict(elapsed) for axis in self._track.filters)
        thickness = sorted(axis.widest for axis in self._track.filters)[1] ** 2  # of which only the front is seen
        return replace(estimate, predicted=Prediction((x, y, z), (xx + thickness, yy + thickness, zz + thickness)))

    def _elapsed(self, frame: Frame) -> float:
        """Seconds since the last measurement, or NaN if that was without a stamp or in another frame of reference."""
        track = self._track
        if track is None or track.stamp is None or frame.stamp is None or track.fixed != (frame.pose is not None):
            return math.nan
        return frame.stamp - track.stamp


def surface_points(frame: Frame, box: Box, silhouette: Silhouette | None) -> tuple[float, NDArray[np.float64]]:
    """The share of the mask that has the target's depth, and (n, 3) points of it in the optical frame, in metres."""
    if frame.intrinsics is None:
        return 0.0, np.empty((0, 3))
    cells, window = (_WHOLE_BOX, Window.over(box, 1, 1)) if silhouette is None else silhouette[:2]
    mask, breadth = np.ascontiguousarray(cells, np.float32), min(box.w / frame.camera.fx, box.h / frame.camera.fy)
    share, points = _sample_mask(frame.depth, frame.depth_unit, mask, window.affine, *box, breadth)
    if share:
        points[:, :2] = frame.intrinsics.rays(points[:, :2], frame.distortion) * points[:, 2:]
    return share, points


def _covariance(
    centroid: NDArray[np.float64], size: NDArray[np.float64], focal: float, occluded: float
) -> NDArray[np.float64]:
    """In the optical frame: the mask's error across the image, and the sensor's along the line of sight."""
    (width, height, thickness), z = size.tolist(), float(centroid[2])
    mask_error = MASK_ERROR * (1 + 3 * occluded**2)  # a mask fits scattered slivers badly
    along = (DEPTH_BIAS * depth_noise(z)) ** 2 + (mask_error * max(thickness, min(width, height))) ** 2
    covariance = centroid[:, None] * centroid * (along / z**2)
    covariance[0, 0] += (mask_error * width) ** 2 + (z / focal) ** 2
    covariance[1, 1] += (mask_error * height) ** 2 + (z / focal) ** 2
    return covariance


def _vector(values: NDArray[Any]) -> Vector:
    x, y, z = values.tolist()
    return x, y, z


@kernel
def _depth_range(readings: Row, breadth: float) -> Vector:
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
def _sample_mask(
    depth: DepthImage,
    unit: float,
    cells: Grid,
    affine: Affine,
    left: float,
    top: float,
    width: float,
    height: float,
    breadth: float,
) -> tuple[float, NDArray[np.float64]]:
    """The share of the mask that has the target's depth, and the column, row and depth of its samples."""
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
            valid = is_reading(z)
            points[masked, 0], points[masked, 1] = x - 0.5, y - 0.5
            points[masked, 2], readings[read] = z if valid else np.nan, z
            masked, read = masked + 1, read + valid
    if read < 3:
        return 0.0, points[:0]

    middle, near, far = _depth_range(readings[:read], breadth)
    kept = 0
    for sample in range(masked):
        z = middle if np.isnan(points[sample, 2]) else points[sample, 2]  # a hole still shows where the target is
        if near <= z <= far:
            points[kept, 0], points[kept, 1], points[kept, 2] = points[sample, 0], points[sample, 1], z
            kept += 1
    return (kept - (masked - read)) / masked, points[:kept]
