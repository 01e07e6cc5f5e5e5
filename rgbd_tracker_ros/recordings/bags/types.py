"""Message types, and messages from their bytes."""

from __future__ import annotations

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from rgbd_tracker_ros.recordings.bags import ZSTD_SIGNATURE
from rgbd_tracker_ros.recordings.bags.container import Channel, Message, expand

IMAGE = "sensor_msgs/msg/Image"
_FFMPEG, _FOXGLOVE = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket", "foxglove_msgs/msg/CompressedVideo"
IMAGES = (IMAGE, "sensor_msgs/msg/CompressedImage", _FFMPEG, _FOXGLOVE)
CLOUD = "sensor_msgs/msg/PointCloud2"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
ENCODINGS = ("cdr", "ros1")
_SDK_IMAGE = "realsense_msgs/msg/ImageWithUnits"

_VISION_MSGS = {
    "Point2D": "float64 x; float64 y",
    "Pose2D": "Point2D position; float64 theta",
    "BoundingBox2D": "Pose2D center; float64 size_x; float64 size_y",
    "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
    "ObjectHypothesis": "string class_id; float64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis; geometry_msgs/PoseWithCovariance pose",
    "Detection2D": "std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox2D bbox; string id",
    "Detection3D": "std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox3D bbox; string id",
    "Detection2DArray": "std_msgs/Header header; Detection2D[] detections",
    "Detection3DArray": "std_msgs/Header header; Detection3D[] detections",
}
_IMAGE_FIELDS = "uint32 height; uint32 width; string encoding; uint8 is_bigendian; uint32 step; uint8[] data"
_MISSING_TYPES = {  # which rosbags does not bring
    **{f"vision_msgs/msg/{name}": fields for name, fields in _VISION_MSGS.items()},
    **dict.fromkeys(TRANSFORMS, "geometry_msgs/TransformStamped[] transforms"),
    _FFMPEG: "std_msgs/Header header; int32 width; int32 height; string encoding; uint64 pts; uint8 flags; "
    "bool is_bigendian; uint8[] data",
    _FOXGLOVE: "builtin_interfaces/Time timestamp; string frame_id; uint8[] data; string format",
    "realsense2_camera_msgs/msg/Extrinsics": "float64[9] rotation; float64[3] translation",
    _SDK_IMAGE: f"std_msgs/Header header; {_IMAGE_FIELDS}; float32 depth_units",
}


@cache
def typestore(release: Stores = Stores.ROS2_HUMBLE) -> Typestore:
    store = get_typestore(release)
    for name, definition in _MISSING_TYPES.items():
        if name not in store.types:
            store.register(get_types_from_msg(definition.replace("; ", "\n"), name))
    return store


def deserialize(message: Message) -> Any:
    channel, data, _ = message
    try:
        if channel.encoding == "ros1":
            return typestore(Stores.ROS1_NOETIC).deserialize_ros1(data, _ros1_type(channel, data))
        plain = expand(data, "zstd") if data.startswith(ZSTD_SIGNATURE) else data
        return typestore().deserialize_cdr(plain, channel.type)
    except MemoryError:
        raise
    except Exception:
        raise ValueError(f"a message on {channel.topic} is damaged") from None


def _ros1_type(channel: Channel, data: bytes) -> str:
    """The RealSense SDK puts its format's version in the frame id. From version 1, the depth unit follows an image."""
    from_sdk = channel.type == IMAGE and channel.topic.startswith("/device_") and data[12:17] == b"\1\0\0\x001"
    return _SDK_IMAGE if from_sdk else channel.type
