"""Depth images from organised `PointCloud2` messages."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.pictures import check_size
from rgbd_tracker_ros.camera.registration import reproject
from rgbd_tracker_ros.core import IDENTITY, OPTICAL_IN_BODY, Pose

SAME_RAY = 0.003  # radians within which a point counts as lying on its own pixel's ray
_FLOATS = {7: "f4", 8: "f8"}  # PointField's FLOAT32 and FLOAT64

Coordinates = list[NDArray[Any]]  # x, y and z, each (rows, columns), in metres


def is_cloud(message: Any) -> bool:
    return hasattr(message, "point_step")


def decode_cloud(message: Any) -> Coordinates:
    """Views into the message's data."""
    rows, columns, point_step, row_step = message.height, message.width, message.point_step, message.row_step
    if rows < 2:
        raise ValueError(
            "the point cloud is not organised, so it is no depth image: use the depth image's topic, or have the "
            "driver keep the cloud ordered"
        )
    check_size(columns, rows)
    data, fields = np.frombuffer(message.data, np.uint8), {field.name: field for field in message.fields}
    if not all(axis in fields and fields[axis].datatype in _FLOATS for axis in "xyz"):
        raise ValueError("the point cloud must have the floating-point fields x, y and z")
    order, step = ">" if message.is_bigendian else "<", max(row_step, columns * point_step)
    layouts = [(np.dtype(order + _FLOATS[fields[axis].datatype]), fields[axis].offset) for axis in "xyz"]
    if len(data) < rows * step or any(offset + dtype.itemsize > point_step for dtype, offset in layouts):
        raise ValueError(f"the {columns}x{rows} point cloud is cut short or damaged: it has {len(data)} bytes")
    return [np.ndarray((rows, columns), dtype, data, offset, (step, point_step)) for dtype, offset in layouts]


def own_axes(cloud: Coordinates) -> Pose:
    """The cloud's axes in its camera's optical frame. Gazebo's clouds have x forward, whatever frame they name."""
    _, (x, _, z) = _sample(cloud)
    return OPTICAL_IN_BODY.inverse() if np.count_nonzero(x > 0) > np.count_nonzero(z > 0) else IDENTITY


def cloud_depth(cloud: Coordinates, pose: Pose, unit: float, color: Calibration | None) -> tuple[NDArray[Any], float]:
    """A depth image with the colour camera's view, and its unit. `pose` is the cloud's frame in the optical frame."""
    matrix = pose.matrix / (1, 1, 1, unit)
    with np.errstate(all="ignore"):
        depth = _transformed(cloud, matrix[2])
        pixels, points = _sample(cloud)
        x, y, z = matrix[:, :3] @ points + matrix[:, 3:]
        if color is None or np.count_nonzero(z > 0) < 2:
            return depth, unit
        pixels, rays = pixels[z > 0], np.column_stack([x / z, y / z])[z > 0]
        own = (pixels + 0.5) * (color.columns / depth.shape[1], color.rows / depth.shape[0]) - 0.5
        if np.percentile(np.abs(color.intrinsics.rays(own, color.distortion) - rays), 90) < SAME_RAY:
            return depth, unit
        # Rounded down, so that one z-buffer serves every frame.
        focal = np.clip(np.nan_to_num(pixels.std(0).sum() / rays.std(0).sum()), 1, 1e5)
        focal = 1.05 ** np.floor(np.log(focal) / np.log(1.05) - 0.2)
        all_rays = np.stack([_transformed(cloud, row) / depth for row in matrix[:2]])
    return reproject(depth, unit, all_rays, focal, color, IDENTITY), 0.001


def _transformed(cloud: Coordinates, row: NDArray[np.float64]) -> NDArray[np.float32]:
    """One coordinate in another frame. A point at the origin is no reading, and stays so."""
    total = np.zeros(cloud[0].shape, np.float32)
    for weight, values in zip(row[:3].astype(np.float32), cloud, strict=True):
        if weight:
            total += weight * values
    return np.add(total, np.float32(row[3]), out=total, where=total != 0) if row[3] else total


def _sample(cloud: Coordinates) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """The (n, 2) columns and rows, and the (3, n) coordinates, of the readings on a coarse grid."""
    step = max(cloud[0].shape) // 32 + 1
    points = np.array([values[::step, ::step] for values in cloud], float)
    valid = np.isfinite(points).all(0) & points.any(0)
    return np.argwhere(valid)[:, ::-1] * step, points[:, valid]
