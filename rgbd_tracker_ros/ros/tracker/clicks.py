"""From a point in any TF frame, as RViz's Publish Point sends it, to a pixel."""

from __future__ import annotations

import math
import time

import numpy as np
from geometry_msgs.msg import PointStamped

from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.camera.transforms import TransformError, TransformPending, frame_name
from rgbd_tracker_ros.core import IDENTITY, Box, Frame, Pose, Vector, Window
from rgbd_tracker_ros.ros.tracker.camera import Observation
from rgbd_tracker_ros.ros.tracker.transforms import TransformListener
from rgbd_tracker_ros.targets import Point
from rgbd_tracker_ros.vision.sampling import sample_depth

PATIENCE = 2.0  # seconds for /tf, which the node may only now subscribe to, to be discovered and to arrive
REACH = 0.5  # metres that a point may lie before or behind the surface that the camera sees there


class Click:
    """A point that waits for a frame. Its stamp is ignored: RViz gives the time of the click, by its own clock."""

    def __init__(self, message: PointStamped, transforms: TransformListener) -> None:
        self._point = x, y, z = message.point.x, message.point.y, message.point.z
        self._frame_id, self._transforms = frame_name(message.header.frame_id), transforms
        self._name = f"({x:.2f}, {y:.2f}, {z:.2f}) in {self._frame_id[:100]!r}"
        self._deadline = math.inf
        if not math.hypot(x, y, z) < 1e9:
            raise ValueError(f"({x:g}, {y:g}, {z:g}) is not a point in metres")
        if not self._frame_id:
            raise ValueError("the point names no frame; for a pixel, use ~/select_point")

    def pixel_in(self, observation: Observation) -> Point | None:
        """None while TF may yet come. A ValueError says why the camera does not see the point."""
        frame = observation.frame
        try:
            point = frame.mount.inverse().apply(self._to_camera(observation).apply(self._point))
            return _pixel_of(point, frame)
        except ValueError as error:
            if isinstance(error, TransformError):
                self._transforms.listen_to_tf()
                self._deadline = min(self._deadline, time.monotonic() + PATIENCE)
                if time.monotonic() < self._deadline:
                    return None
            raise ValueError(f"cannot select the point {self._name}: {error}") from None

    def _to_camera(self, observation: Observation) -> Pose:
        """By TF at the image's stamp, or by the latest that there is if TF lags."""
        camera_id, tree = frame_name(observation.header.frame_id), self._transforms.tree
        if camera_id == self._frame_id:
            return IDENTITY
        stamp = nanoseconds(observation.header.stamp)
        try:
            return tree.lookup(camera_id, self._frame_id, stamp)
        except TransformPending:
            if not self._transforms.is_pending(camera_id, self._frame_id, stamp):
                raise
            return tree.lookup_rigid(camera_id, self._frame_id)


def _pixel_of(point: Vector, frame: Frame) -> Point:
    """`point` is in the optical frame."""
    if frame.intrinsics is None:
        raise ValueError("the camera is not calibrated, and only camera_info tells which pixel that is")
    if (pixel := frame.pixel_of(point)) is None:
        raise ValueError("it is behind the camera" if point[2] <= 0 else "it is outside the camera's view")
    depth = sample_depth(frame, Window.over(Box.around(pixel[0] + 0.5, pixel[1] + 0.5, 5, 5), 5, 5))
    readings = depth[depth > 0]
    if readings.size and np.abs(readings - point[2]).min() > REACH:
        seen = float(np.median(readings))
        reason = "something hides it" if seen < point[2] else "nothing is there"
        raise ValueError(f"{reason}; it is {point[2]:.2f} m ahead, and the camera sees a surface at {seen:.2f} m")
    return Point(*pixel)
