"""The messages that the nodes publish, built the same way for rclpy and for a bag."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rgbd_tracker_ros.core import (
    IDENTITY,
    OPTICAL_IN_BODY,
    Box,
    Estimate,
    Frame,
    Intrinsics,
    Motion,
    OrientedBox,
    Pose,
    State,
    Vector,
)
from rgbd_tracker_ros.messages.points import FIELDS, POINT_STEP, point_records
from rgbd_tracker_ros.targets import PRIMARY, Sighting

UNKNOWN = 1e6  # the variance of what is not measured
_UNKNOWN = (UNKNOWN, UNKNOWN, UNKNOWN)
_ORIGIN = (0.0, 0.0, 0.0)
_ENCODINGS: dict[tuple[type, int], str] = {(np.uint8, 1): "mono8", (np.uint8, 3): "bgr8", (np.uint8, 4): "bgra8"}
_ENCODINGS |= {(np.uint16, 1): "16UC1", (np.float32, 1): "32FC1", (np.float64, 1): "64FC1"}

_USED = {
    "builtin_interfaces": "Time",
    "diagnostic_msgs": "DiagnosticArray DiagnosticStatus KeyValue",
    "geometry_msgs": "Point Pose PoseStamped PoseWithCovariance PoseWithCovarianceStamped Quaternion Transform "
    "TransformStamped Twist TwistWithCovariance Vector3",
    "nav_msgs": "Odometry",
    "sensor_msgs": "CameraInfo Image PointCloud2 PointField RegionOfInterest",
    "std_msgs": "Header",
    "tf2_msgs": "TFMessage",
    "vision_msgs": "BoundingBox2D BoundingBox3D Detection2D Detection2DArray Detection3D Detection3DArray "
    "ObjectHypothesis ObjectHypothesisWithPose Point2D Pose2D",
}
TYPE_NAMES = [f"{package}/msg/{name}" for package, names in _USED.items() for name in names.split()]


class Messages:
    """Builds messages from frames and sightings.

    `types` has a class for each of TYPE_NAMES, and `fill` puts an array into a message's empty sequence of that name.
    Every field is given, because rosbags' classes have no defaults.
    """

    def __init__(
        self,
        types: Mapping[str, Any],
        namespace: str = "",
        fill: Callable[[Any, str, NDArray[Any]], None] = setattr,
    ) -> None:
        self._new = SimpleNamespace(**{name.rpartition("/")[2]: types[name] for name in TYPE_NAMES})
        self._frame_prefix = f"{namespace}/".lstrip("/") + "target_"
        self._fill = fill
        self._no_pose = self._new.PoseWithCovariance(pose=self._pose(IDENTITY), covariance=np.zeros(36))
        self._point_fields = [
            self._new.PointField(name=name, offset=4 * index, datatype=getattr(self._new.PointField, kind), count=1)
            for index, (name, kind) in enumerate(FIELDS.items())
        ]

    def header(self, nanoseconds: int, frame_id: str) -> Any:
        sec, nanosec = divmod(nanoseconds, 10**9)
        return self._new.Header(stamp=self._new.Time(sec=sec, nanosec=nanosec), frame_id=frame_id)

    def image(self, header: Any, pixels: NDArray[Any]) -> Any:
        """Of BGR, grey or depth pixels."""
        rows, columns = pixels.shape[:2]
        data = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<")).view(np.uint8).ravel()
        image = self._new.Image(
            header=header,
            height=rows,
            width=columns,
            encoding=_ENCODINGS[pixels.dtype.type, pixels.size // (rows * columns)],
            is_bigendian=0,
            step=len(data) // rows,
            data=(),
        )
        self._fill(image, "data", data)
        return image

    def camera_info(self, header: Any, frame: Frame) -> Any:
        """Zeroed, as an uncalibrated camera's is, for a frame without intrinsics."""
        fx, fy, cx, cy = frame.intrinsics or Intrinsics(0.0, 0.0, 0.0, 0.0)
        projection = np.array([[fx, 0, cx, 0], [0, fy, cy, 0], [0, 0, frame.intrinsics is not None, 0]], float)
        model, coefficients = frame.distortion or ("plumb_bob", (0.0,) * 5)
        info = self._new.CameraInfo(
            header=header,
            height=frame.shape[0],
            width=frame.shape[1],
            distortion_model=model,
            d=(),
            k=projection[:, :3].ravel(),
            r=np.eye(3).ravel(),
            p=projection.ravel(),
            binning_x=0,
            binning_y=0,
            roi=self._new.RegionOfInterest(x_offset=0, y_offset=0, height=0, width=0, do_rectify=False),
        )
        self._fill(info, "d", np.array(coefficients, float))
        return info

    def box(self, box: Box) -> Any:
        x, y = box.centre
        centre = self._new.Pose2D(position=self._new.Point2D(x=float(x), y=float(y)), theta=0.0)
        return self._new.BoundingBox2D(center=centre, size_x=float(box.w), size_y=float(box.h))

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
            new.Detection2D(header=header, results=self._results(one, self._no_pose), bbox=self.box(box), id=one.id)
            for one in sightings
            if (box := one.estimate.box)
        ]
        return new.Detection2DArray(header=header, detections=found)

    def detections_3d(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        new = self._new
        found = [
            new.Detection3D(
                header=header,
                results=self._results(one, self._measured(frame, motion)),
                bbox=self._box_3d(box_3d(frame, one.estimate, motion)),
                id=one.id,
            )
            for one, motion in _located(sightings)
        ]
        return new.Detection3DArray(header=header, detections=found)

    def points(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        records = point_records(sightings)
        cloud = self._new.PointCloud2(
            header=header,
            height=1,
            width=len(records),
            fields=self._point_fields,
            is_bigendian=False,
            point_step=POINT_STEP,
            row_step=records.nbytes,
            data=(),
            is_dense=True,
        )
        self._fill(cloud, "data", records.view(np.uint8).ravel())
        return cloud

    def state(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        statuses = []
        for id, label, estimate, seconds_unseen, class_name in sightings:
            level = "OK" if estimate.box else "ERROR" if estimate.state is State.LOST else "WARN"
            values = {
                "confidence": f"{estimate.confidence:.3f}",
                "occluded_fraction": f"{estimate.occluded_fraction:.3f}",
                "seconds_unseen": f"{seconds_unseen:.3f}",
                "label": str(label),
            } | ({"class": class_name} if class_name else {})
            statuses.append(self.status(id, level, estimate.state.value, values))
        return self._new.DiagnosticArray(header=header, status=statuses)

    def mask(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        return self.image(header, paint_labels(frame.shape, [one._replace(label=255) for one in sightings]))

    def labels(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        return self.image(header, paint_labels(frame.shape, sightings))

    def pose(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        if (motion := _primary(sightings)) is None:
            return None
        return self._new.PoseStamped(header=header, pose=self._pose(target_pose(frame, motion.position)))

    def prediction(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        predicted = next((one.estimate.predicted for one in sightings if one.id == PRIMARY), None)
        if predicted is None:
            return None
        pose = self._uncertain(target_pose(frame, predicted.position), np.diag(predicted.variance))
        return self._new.PoseWithCovarianceStamped(header=header, pose=pose)

    def odometry(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        if (motion := _primary(sightings)) is None:
            return None
        new, axes = self._new, target_pose(frame, motion.position).rotation.T
        twist = new.Twist(linear=self._vector(axes @ (motion.velocity or _ORIGIN)), angular=self._vector(_ORIGIN))
        spread = axes * (motion.velocity_variance or _UNKNOWN) @ axes.T
        return new.Odometry(
            header=header,
            child_frame_id=self._frame_prefix + PRIMARY,
            pose=self._measured(frame, motion),
            twist=new.TwistWithCovariance(twist=twist, covariance=_covariance(spread)),
        )

    def transforms(self, header: Any, frame: Frame, sightings: Sequence[Sighting]) -> Any:
        new = self._new
        transforms = [
            new.TransformStamped(
                header=header,
                child_frame_id=self._frame_prefix + one.id,
                transform=new.Transform(
                    translation=self._vector(motion.position),
                    rotation=self._quaternion(target_pose(frame, motion.position)),
                ),
            )
            for one, motion in _located(sightings)
        ]
        return new.TFMessage(transforms=transforms) if transforms and header.frame_id else None

    def _results(self, sighting: Sighting, pose: Any) -> list[Any]:
        """The id comes first, and then the detector's class, if there is one."""
        new, score = self._new, float(sighting.estimate.confidence)
        names = [sighting.id, sighting.class_name] if sighting.class_name else [sighting.id]
        hypotheses = (new.ObjectHypothesis(class_id=name, score=score) for name in names)
        return [new.ObjectHypothesisWithPose(hypothesis=hypothesis, pose=pose) for hypothesis in hypotheses]

    def _box_3d(self, box: OrientedBox) -> Any:
        return self._new.BoundingBox3D(center=self._pose(box.pose), size=self._vector(box.size))

    def _measured(self, frame: Frame, motion: Motion) -> Any:
        covariance = motion.position_covariance or np.diag(motion.position_variance)
        return self._uncertain(target_pose(frame, motion.position), covariance)

    def _uncertain(self, pose: Pose, covariance: ArrayLike) -> Any:
        return self._new.PoseWithCovariance(pose=self._pose(pose), covariance=_covariance(covariance))

    def _pose(self, pose: Pose) -> Any:
        x, y, z = map(float, pose[:3])
        return self._new.Pose(position=self._new.Point(x=x, y=y, z=z), orientation=self._quaternion(pose))

    def _vector(self, vector: Any) -> Any:
        x, y, z = map(float, vector)
        return self._new.Vector3(x=x, y=y, z=z)

    def _quaternion(self, pose: Pose) -> Any:
        x, y, z, w = map(float, pose[3:])
        return self._new.Quaternion(x=x, y=y, z=z, w=w)


class Output(NamedTuple):
    """A topic: its message type, and the method that builds its message."""

    type: str
    build: Callable[[Messages, Any, Frame, Sequence[Sighting]], Any]  # gives None when there is nothing to say
    spatial: bool = False  # whether it is in metres, and so in the fixed frame if there is one


# By their names under the node's, in the order of publishing: the small and urgent ones first.
OUTPUTS = {
    "detections": Output("vision_msgs/msg/Detection2DArray", Messages.detections),
    "pose": Output("geometry_msgs/msg/PoseStamped", Messages.pose, spatial=True),
    "prediction": Output("geometry_msgs/msg/PoseWithCovarianceStamped", Messages.prediction, spatial=True),
    "odometry": Output("nav_msgs/msg/Odometry", Messages.odometry, spatial=True),
    "detections_3d": Output("vision_msgs/msg/Detection3DArray", Messages.detections_3d, spatial=True),
    "state": Output("diagnostic_msgs/msg/DiagnosticArray", Messages.state),
    "mask": Output("sensor_msgs/msg/Image", Messages.mask),
    "labels": Output("sensor_msgs/msg/Image", Messages.labels),
}


def paint_labels(shape: tuple[int, int], sightings: Sequence[Sighting]) -> NDArray[np.uint8]:
    """Each target's label on its mask, and 0 elsewhere."""
    labels = np.zeros(shape, np.uint8)
    for _, label, estimate, *_ in sightings:
        if estimate.box and estimate.mask_in_box is not None:
            np.copyto(labels[estimate.box.slices()], np.uint8(label), where=estimate.mask_in_box)
    return labels


def box_3d(frame: Frame, estimate: Estimate, motion: Motion) -> OrientedBox:
    """The fitted box; with too few points for that, the target's size along the camera's axes, around its position."""
    return estimate.oriented_box or OrientedBox(Pose(*motion.position, *frame.viewpoint[3:]), motion.size)


def _located(sightings: Sequence[Sighting]) -> list[tuple[Sighting, Motion]]:
    return [(one, one.estimate.motion) for one in sightings if one.estimate.box and one.estimate.motion]


def _primary(sightings: Sequence[Sighting]) -> Motion | None:
    return next((motion for one, motion in _located(sightings) if one.id == PRIMARY), None)


def target_pose(frame: Frame, position: Vector) -> Pose:
    """A target's frame: x points away from the camera, y to the image's left, and z to its top."""
    x, y, z = frame.viewpoint.inverse().apply(position)
    yaw, pitch = math.atan2(-x, z) / 2, math.atan2(y, math.hypot(x, z)) / 2
    turn = Pose(qz=math.sin(yaw), qw=math.cos(yaw)) @ Pose(qy=math.sin(pitch), qw=math.cos(pitch))
    return Pose(*position, *(frame.viewpoint @ OPTICAL_IN_BODY.inverse() @ turn)[3:])


def _covariance(linear: ArrayLike) -> NDArray[np.float64]:
    """Which way the target faces or turns is never measured."""
    covariance = np.eye(6) * UNKNOWN
    covariance[:3, :3] = linear
    return covariance.ravel()
