"""The calibration that RealSense recordings keep outside camera_info and TF.

The SDK names a stream's topics /device_0/sensor_1/Color_0/...; in its .db3 files, most values are `name=value;` text.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.frames import Rig
from rgbd_tracker_ros.core import Distortion, Intrinsics, Pose
from rgbd_tracker_ros.recordings.bags.storage import BagFiles

_STREAM = re.compile(r"(/device_\d+/sensor_\d+)/[^/]+(?=/)")


def is_sdk_topic(topic: str) -> bool:
    return bool(_STREAM.match(topic))


def standardize(image: Any) -> None:
    """Give an image from the SDK the frame id and the encoding that ROS would."""
    if image.header.frame_id.isdigit():  # the format's version
        image.header.frame_id = ""
    if getattr(image, "encoding", "") == "YUYV":
        image.encoding = "yuyv"


def sdk_rig(files: BagFiles, color_topic: str, depth_topic: str) -> Rig:
    """What the SDK recorded of two streams. It is empty for any other bag."""
    color, depth = _STREAM.match(color_topic), _STREAM.match(depth_topic)
    if not (color and depth):
        return Rig()
    try:
        rig = Rig(_calibration(files, color[0]), _calibration(files, depth[0]))
        rig = replace(rig, depth_scale=_depth_unit(files, depth_topic, depth[0], depth[1]))
        to_color, to_depth = _extrinsics(files, color[0]), _extrinsics(files, depth[0])
    except (ValueError, KeyError, AttributeError) as error:
        raise ValueError(f"the RealSense SDK's calibration in it cannot be read: {error}") from None
    return replace(rig, depth_to_color=to_color @ to_depth.inverse()) if to_color and to_depth else rig


def driver_extrinsics(files: BagFiles, depth_topic: str) -> Pose | None:
    """Depth's optical frame in colour's, from realsense2_camera's own topic, for a bag without /tf_static."""
    namespace = depth_topic.partition("/depth/")[0]
    message = _first(files, f"{re.escape(namespace)}/extrinsics/depth_to_color")
    return message and _column_major(message.rotation, message.translation)


def _first(files: BagFiles, pattern: str) -> Any:
    topics = [topic for topic in files.types if re.fullmatch(pattern, topic)]
    return next(iter(files.first_messages(topics).values()), None)


def _fields(message: Any) -> dict[str, str]:
    return {name: value for name, _, value in (item.partition("=") for item in message.data.split(";"))}


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


def _calibration(files: BagFiles, stream: str) -> Calibration | None:
    if (message := _first(files, f"{re.escape(stream)}/camera_info")) is None:
        return None
    fields = _fields(message)
    return Calibration(
        Intrinsics.checked([float(fields[name]) for name in ("fx", "fy", "ppx", "ppy")]),
        int(fields["width"]),
        int(fields["height"]),
        Distortion.checked(fields["model"], _numbers(fields["coeffs"])),
    )


def _depth_unit(files: BagFiles, topic: str, stream: str, sensor: str) -> float:
    """In metres: from the image, or its metadata, or the sensor's option; 0 if none states it."""
    if unit := getattr(_first(files, re.escape(topic)), "depth_units", 0):
        return float(f"{unit:.6g}")
    metadata = _first(files, f"{re.escape(stream)}/image/metadata")
    if hasattr(metadata, "data") and (unit := _fields(metadata).get("depth_units")):
        return float(unit)
    option = _first(files, f"{re.escape(sensor)}/option/Depth[ _]Units/value")
    return float(f"{float(option.data):.6g}") if option else 0.0


def _extrinsics(files: BagFiles, stream: str) -> Pose | None:
    """The transform from the device's reference frame to the stream's."""
    if (message := _first(files, rf"{re.escape(stream)}/tf/(ref_)?\d+")) is None:
        return None
    if hasattr(message, "data"):
        return _column_major(*(_numbers(_fields(message)[name]) for name in ("rotation", "translation")))
    t, q = message.translation, message.rotation
    return Pose.checked((t.x, t.y, t.z, q.x, q.y, q.z, q.w))


def _column_major(rotation: Any, translation: Any) -> Pose:
    return Pose.from_matrix(np.reshape(rotation, (3, 3)).T, translation)
