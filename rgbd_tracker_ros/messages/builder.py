"""The messages that the nodes publish, built the same way for rclpy and for a bag."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Frame, Intrinsics, Motion, State, Vector
from rgbd_tracker_ros.targets import PRIMARY, Sighting

UNKNOWN = 1e6  # the variance of what is not measured
_UNKNOWN = (UNKNOWN, UNKNOWN, UNKNOWN)
_ORIGIN = (0.0, 0.0, 0.0)
_UNTURNED = (0.0, 0.0, 0.0, 1.0)
_ENCODINGS = {("uint8", 1): "mono8", ("uint8", 3): "bgr8", ("uint8", 4): "bgra8"}
_ENCODINGS |= {("uint16", 1): "16UC1", ("float32", 1): "32FC1", ("float64", 1): "64FC1"}

_USED = {
    "builtin_interfaces": "Time",
    "diagnostic_msgs": "DiagnosticArray DiagnosticStatus KeyValue",
    "geometry_msgs": "Point Pose PoseStamped PoseWithCovariance Quaternion Transform TransformStamped Twist "
    "TwistWithCovariance Vector3",
    "nav_msgs": "Odometry",
    "sensor_msgs": "CameraInfo Image RegionOfInterest",
    "std_msgs": "Header",
    "tf2_msgs": "TFMessage",
    "vision_msgs": "BoundingBox2D BoundingBox3D Detection2D Detection2DArray Detection3D Detection3DArray "
    "ObjectHypothesis ObjectHypothesisWithPose Point2D Pose2D",
}
TYPE_NAMES = [f"{package}/msg/{name}" for package, names in _USED.items() for name in names.split()]


class Messages:
    """`types` has a class for each of TYPE_NAMES, and `pack` turns an array into those classes' sequence of numbers.

    Every field is given, because rosbags' classes have no defaults.
    """

    def __init__(
        self,
        types: Mapping[str, Any],
        namespace: str = "",
        pack: Callable[[NDArray[Any]], Any] = lambda data: data,
    ) -> None:
        self._new = SimpleNamespace(**{name.rpartition("/")[2]: types[name] for name in TYPE_NAMES})
        self._frame_prefix = f"{namespace}/".lstrip("/") + "target_"
        self._pack = pack
        self._no_pose = self._new.PoseWithCovariance(pose=self._pose(_ORIGIN), covariance=np.zeros(36))

    def header(self, nanoseconds: int, frame_id: str) -> Any:
        sec, nanosec = divmod(nanoseconds, 10**9)
        return self._new.Header(stamp=self._new.Time(sec=sec, nanosec=nanosec), frame_id=frame_id)

    def image(self, header: Any, pixels: NDArray[Any]) -> Any:
        """Of BGR, grey or depth pixels."""
        rows, columns = pixels.shape[:2]
        data = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<")).view(np.uint8).ravel()
        return self._new.Image(
            header=header,
            height=rows,
            width=columns,
            encoding=_ENCODINGS[pixels.dtype.name, pixels.size // (rows * columns)],
            is_bigendian=0,
            step=len(data) // rows,
            data=self._pack(data),
        )

    def camera_info(self, header: Any, frame: Frame) -> Any:
        """Zeroed, as an uncalibrated camera's is, for a frame without intrinsics."""
        fx, fy, cx, cy = frame.intrinsics or Intrinsics(0.0, 0.0, 0.0, 0.0)
        projection = np.array([[fx, 0, cx, 0], [0, fy, cy, 0], [0, 0, frame.intrinsics is not None, 0]], float)
        return self._new.CameraInfo(
            header=header,
            height=frame.shape[0],
            width=frame.shape[1],
            distortion_model="plumb_bob",
            d=self._pack(np.zeros(5)),
            k=projection[:, :3].ravel(),
            r=np.eye(3).ravel(),
            p=projection.ravel(),
            binning_x=0,
            binning_y=0,
            roi=self._new.RegionOfInterest(x_offset=0, y_offset=0, height=0, width=0, do_rectify=False),
        )

    def status(self, name: str, level: str, text: str, values: Mapping[str, str], hardware_id: str = "") -> Any:
        """`level` is OK, WARN or ERROR."""
        new = self._new
        return new.DiagnosticStatus(
            level=getattr(new.DiagnosticStatus, level),
            name=name,
            message=text,
            hardware_id=hardware_id,
            values=[new.KeyValue(key=key, value=value) for key, value in values.items()],
        )

    def detections(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        new = self._new
        found = [
            new.Detection2D(header=header, results=self._results(one, self._no_pose), bbox=self._box(box), id=one.id)
            for one in sightings
            if (box := one.estimate.box)
        ]
        return new.Detection2DArray(header=header, detections=found)

    def detections_3d(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        new = self._new
        found = [
            new.Detection3D(
                header=header,
                results=self._results(one, self._pose_with_covariance(motion)),
                bbox=new.BoundingBox3D(center=self._pose(motion.position), size=self._vector(motion.size)),
                id=one.id,
            )
            for one, motion in _located(sightings)
        ]
        return new.Detection3DArray(header=header, detections=found)

    def state(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        statuses = []
        for id, label, estimate, seconds_unseen in sightings:
            level = "OK" if estimate.box else "ERROR" if estimate.state is State.LOST else "WARN"
            values = {
                "confidence": f"{estimate.confidence:.3f}",
                "occluded_fraction": f"{estimate.occluded_fraction:.3f}",
                "seconds_unseen": f"{seconds_unseen:.3f}",
                "label": str(label),
            }
            statuses.append(self.status(id, level, estimate.state.value, values))
        return self._new.DiagnosticArray(header=header, status=statuses)

    def mask(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        return self.image(header, paint_labels(frame.shape, [one._replace(label=255) for one in sightings]))

    def labels(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        return self.image(header, paint_labels(frame.shape, sightings))

    def pose(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        if (motion := _primary(sightings)) is None:
            return None
        return self._new.PoseStamped(header=header, pose=self._pose(motion.position, _heading(motion.position)))

    def odometry(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        if (motion := _primary(sightings)) is None:
            return None
        new, axes = self._new, _axes(motion.position)
        twist = new.Twist(linear=self._vector(axes @ (motion.velocity or _ORIGIN)), angular=self._vector(_ORIGIN))
        spread = axes * (motion.velocity_variance or _UNKNOWN) @ axes.T
        return new.Odometry(
            header=header,
            child_frame_id=self._frame_prefix + PRIMARY,
            pose=self._pose_with_covariance(motion),
            twist=new.TwistWithCovariance(twist=twist, covariance=_covariance(spread)),
        )

    def transforms(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        new = self._new
        transforms = [
            new.TransformStamped(
                header=header,
                child_frame_id=self._frame_prefix + one.id,
                transform=new.Transform(
                    translation=self._vector(motion.position), rotation=self._quaternion(_heading(motion.position))
                ),
            )
            for one, motion in _located(sightings)
        ]
        return new.TFMessage(transforms=transforms) if transforms and header.frame_id else None

    def _results(self, sighting: Sighting, pose: Any) -> list[Any]:
        hypothesis = self._new.ObjectHypothesis(class_id=sighting.id, score=float(sighting.estimate.confidence))
        return [self._new.ObjectHypothesisWithPose(hypothesis=hypothesis, pose=pose)]

    def _box(self, box: Box) -> Any:
        x, y = box.centre
        centre = self._new.Pose2D(position=self._new.Point2D(x=float(x), y=float(y)), theta=0.0)
        return self._new.BoundingBox2D(center=centre, size_x=float(box.w), size_y=float(box.h))

    def _pose_with_covariance(self, motion: Motion) -> Any:
        pose = self._pose(motion.position, _heading(motion.position))
        return self._new.PoseWithCovariance(pose=pose, covariance=_covariance(np.diag(motion.position_variance)))

    def _pose(self, position: Vector, rotation: Sequence[float] = _UNTURNED) -> Any:
        x, y, z = map(float, position)
        return self._new.Pose(position=self._new.Point(x=x, y=y, z=z), orientation=self._quaternion(rotation))

    def _vector(self, vector: Any) -> Any:
        x, y, z = map(float, vector)
        return self._new.Vector3(x=x, y=y, z=z)

    def _quaternion(self, rotation: Sequence[float]) -> Any:
        x, y, z, w = rotation
        return self._new.Quaternion(x=x, y=y, z=z, w=w)


class Output(NamedTuple):
    type: str
    build: Callable[[Messages, Any, Frame, Sequence[Sighting]], Any]  # gives None when there is nothing to say


# By their names under the node's, in the order of publishing: the small and urgent ones first.
OUTPUTS = {
    "detections": Output("vision_msgs/msg/Detection2DArray", Messages.detections),
    "pose": Output("geometry_msgs/msg/PoseStamped", Messages.pose),
    "odometry": Output("nav_msgs/msg/Odometry", Messages.odometry),
    "detections_3d": Output("vision_msgs/msg/Detection3DArray", Messages.detections_3d),
    "state": Output("diagnostic_msgs/msg/DiagnosticArray", Messages.state),
    "mask": Output("sensor_msgs/msg/Image", Messages.mask),
    "labels": Output("sensor_msgs/msg/Image", Messages.labels),
}


def paint_labels(shape: tuple[int, int], sightings: Sequence[Sighting]) -> NDArray[np.uint8]:
    """Each target's label on its mask, and 0 elsewhere."""
    labels = np.zeros(shape, np.uint8)
    for _, label, estimate, _ in sightings:
        if estimate.box and estimate.silhouette:
            np.copyto(labels[estimate.box.slices()], np.uint8(label), where=estimate.silhouette.inside(estimate.box))
    return labels


def _located(sightings: Sequence[Sighting]) -> list[tuple[Sighting, Motion]]:
    return [(one, one.estimate.motion) for one in sightings if one.estimate.box and one.estimate.motion]


def _primary(sightings: Sequence[Sighting]) -> Motion | None:
    return next((motion for one, motion in _located(sightings) if one.id == PRIMARY), None)


def _bearing(position: Vector) -> tuple[float, float]:
    """Yaw to the left and pitch downward, from the optical axis."""
    x, y, z = position
    return math.atan2(-x, z), math.atan2(y, math.hypot(x, z))


def _axes(position: Vector) -> NDArray[np.float64]:
    """The target's frame, an axis a row, in the optical frame: x away from the camera, y left and z up."""
    yaw, pitch = _bearing(position)
    cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    return np.array([[-sy * cp, sp, cy * cp], [-cy, 0.0, -sy], [-sy * sp, -cp, cy * sp]])


def _heading(position: Vector) -> tuple[float, float, float, float]:
    """The same frame as a quaternion: the turn from optical to body axes, then the yaw, then the pitch."""
    yaw, pitch = _bearing(position)
    cy, sy, cp, sp = math.cos(yaw / 2), math.sin(yaw / 2), math.cos(pitch / 2), math.sin(pitch / 2)
    x, y, z, w = -sy * sp, cy * sp, sy * cp, cy * cp
    return (w + x - y - z) / 2, (x + y - z - w) / 2, (w + x + y + z) / 2, (w - x + y - z) / 2


def _covariance(linear: NDArray[np.float64]) -> NDArray[np.float64]:
    """Which way the target faces or turns is never measured."""
    covariance = np.eye(6) * UNKNOWN
    covariance[:3, :3] = linear
    return covariance.ravel()
