"""Depth registration: each reading is reprojected into the colour camera, and a z-buffer keeps the nearest.

This is the method of depth_image_proc's register node and of OpenCV's registerDepth. Those leave holes where colour
has more pixels than depth. Here the z-buffer is no finer than the depth image, and is then enlarged.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Annotated, Any

import cv2
import numpy as np
from numba import types
from numpy.typing import NDArray

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.units import SATURATED
from rgbd_tracker_ros.core import MAX_SIDE, Intrinsics, Pose
from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel

WIDEST_RAY = 3.0  # x / z, or 72 degrees off the axis: the limit of registration into a fisheye image
_STEP = 8  # pixels between the rays that are undistorted exactly

_Depth = Annotated[
    NDArray[Any], types.Array(types.uint16, 2, "C", readonly=True), types.Array(types.float32, 2, "C", readonly=True)
]
_Millimetres = Annotated[NDArray[np.uint16], types.uint16[:, ::1]]


def register(depth: NDArray[Any], unit: float, source: Calibration, target: Calibration, pose: Pose) -> _Millimetres:
    """Depth in `unit` metres, as the target camera would see it in millimetres. `pose` is the source in the target."""
    rays, focal = _pixel_rays(source)
    return reproject(depth, unit, rays, focal, target, pose)


def reproject(depth: NDArray[Any], unit: float, rays: Stack, focal: float, target: Calibration, pose: Pose) -> Any:
    """The same, for (2, rows, columns) rays that lie at most 1 / `focal` apart."""
    camera, size, lookup = _z_buffer(target, round(focal))
    # Pixel centres move to halves, so that truncation rounds; the excess breaks exact ties the same way everywhere.
    projection = camera._replace(cx=camera.cx + 0.502, cy=camera.cy + 0.502).matrix @ pose.matrix
    projection *= (1000 * unit, 1000 * unit, 1000 * unit, 1000)
    readings = np.ascontiguousarray(depth, np.uint16 if depth.dtype == np.uint16 else np.float32)
    nearest = _scatter(readings, rays, projection.astype(np.float32), *size)
    if lookup is not None:
        return cv2.remap(nearest, lookup, None, cv2.INTER_NEAREST)  # type: ignore[call-overload]
    return resized(nearest, target.columns, target.rows)


def resized(depth: NDArray[Any], columns: int, rows: int) -> NDArray[Any]:
    """By nearest neighbour: interpolation would invent surfaces between near and far ones."""
    if depth.shape == (rows, columns):
        return depth
    return cv2.resize(depth, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT)


@lru_cache(maxsize=8)
def same_view(one: Calibration, other: Calibration, tolerance: float) -> bool:
    """Whether resizing one's image gives the other's, to within this angle in radians."""
    shares = np.array([(x, y) for x in (0.1, 0.5, 0.9) for y in (0.1, 0.5, 0.9)])
    rays = [each.intrinsics.rays(shares * (each.columns, each.rows) - 0.5, each.distortion) for each in (one, other)]
    return bool(np.abs(rays[0] - rays[1]).max() <= tolerance)


@lru_cache(maxsize=2)
def _pixel_rays(camera: Calibration) -> tuple[Stack, float]:
    """x / z and y / z at each pixel, and the focal length at which nearly all neighbours are within a pixel."""
    columns, rows = (np.arange(-1, side // _STEP + 2) * _STEP + (_STEP - 1) / 2 for side in camera[1:3])
    pixels = np.dstack(np.meshgrid(columns, rows))
    coarse = camera.intrinsics.rays(pixels.reshape(-1, 2), camera.distortion).reshape(pixels.shape)
    coarse = np.nan_to_num(coarse, nan=1e3).clip(-1e3, 1e3)
    rays = np.empty((2, camera.rows, camera.columns), np.float32)
    for axis in range(2):
        fine = cv2.resize(coarse[..., axis].astype(np.float32), None, fx=_STEP, fy=_STEP)
        rays[axis] = fine[_STEP : _STEP + camera.rows, _STEP : _STEP + camera.columns]
    spacing = np.maximum(np.diff(coarse[1:, :, 0], axis=1), np.diff(coarse[:, 1:, 1], axis=0))
    return rays, _STEP / max(float(np.percentile(spacing, 80)), 1e-6)


@lru_cache(maxsize=2)
def _z_buffer(target: Calibration, focal: int) -> tuple[Intrinsics, tuple[int, int], NDArray[Any] | None]:
    """A pinhole camera with the target's view, its columns and rows, and for a distorted target each pixel's cell."""
    if target.distortion is None:
        sides = (target.columns, target.intrinsics.fx), (target.rows, target.intrinsics.fy)
        columns, rows = (side if own <= focal + 0.5 else max(int(side * (focal - 0.5) / own), 1) for side, own in sides)
        return target.intrinsics.scaled(columns / target.columns, rows / target.rows), (columns, rows), None
    rays = _pixel_rays.__wrapped__(target)[0]
    scale = max(min(focal - 0.5, target.intrinsics.fx, MAX_SIDE / (2 * WIDEST_RAY)), 1.0)
    (left, right), (top, bottom) = (np.clip((axis.min(), axis.max()), -WIDEST_RAY, WIDEST_RAY) * scale for axis in rays)
    cells = (rays[0] * f32(scale) - f32(left), rays[1] * f32(scale) - f32(top))
    lookup = cv2.convertMaps(*cells, cv2.CV_16SC2, nninterpolation=True)[0]
    return Intrinsics(scale, scale, -left, -top), (math.ceil(right - left) + 1, math.ceil(bottom - top) + 1), lookup


@kernel
def _scatter(depth: _Depth, rays: Stack, projection: Grid, columns: int, rows: int) -> _Millimetres:
    """A row at a time, in two loops, so that all but the z-buffer's update runs on vectors."""
    (a, b, c, d), (e, f, g, h), (i, j, k, m) = projection[0], projection[1], projection[2]
    # Cells hold millimetres less one, so that an empty cell is the farthest, and wraps round to 0 at the end.
    cells = np.full(rows * columns + 1, SATURATED, np.uint16)
    width = depth.shape[1]
    places, distances = np.empty(width, np.uint32), np.empty(width, np.int32)
    for row in range(depth.shape[0]):
        readings, across, down = depth[row], rays[0, row], rays[1, row]
        for column in range(width):
            reading, x, y = f32(readings[column]), across[column], down[column]
            z = reading * (i * x + j * y + k) + m
            inverse = f32(1) / z
            u, v = (reading * (a * x + b * y + c) + d) * inverse, (reading * (e * x + f * y + g) + h) * inverse
            valid = (reading > 0) & (reading != f32(SATURATED)) & (z >= 1) & (z < f32(SATURATED - 1))
            valid &= (u >= 0) & (u < f32(columns)) & (v >= 0) & (v < f32(rows))
            place = np.int32(v if valid else f32(rows)) * np.int32(columns) + np.int32(u if valid else f32(0))
            places[column], distances[column] = place, np.int32(z - f32(0.5) if valid else f32(0))
        for column in range(width):
            if places[column] < rows * columns:
                cells[places[column]] = min(cells[places[column]], np.uint16(distances[column]))
    for cell in range(len(cells)):
        cells[cell] += np.uint16(1)
    return cells[:-1].reshape(rows, columns)
