"""Small recordings, written as cameras and data sets write them."""

from functools import cache
from itertools import islice

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores

from rgbd_tracker_ros.recordings.bags.types import typestore
from rgbd_tracker_ros.simulation import Scene

PERIOD = 33_333_333
EPOCH = 1_700_000_000 * 10**9
ROS1, ROS2 = typestore(Stores.ROS1_NOETIC), typestore(Stores.ROS2_JAZZY)


@cache
def shots(count=12, size=(160, 120)):
    return list(islice(Scene("occlusion", size=size), count))


def header(stamp, frame_id, store):
    time = store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
    return store.types["std_msgs/msg/Header"](*[0] * (store is ROS1), time, frame_id)


def image(pixels, stamp, frame_id="optical", store=ROS2, encoding=None):
    encoding = encoding or ("bgr8" if pixels.ndim == 3 else "16UC1" if pixels.dtype == np.uint16 else "mono8")
    data = np.frombuffer(pixels.tobytes(), np.uint8)
    fields = *pixels.shape[:2], encoding, 0, len(data) // len(pixels), data
    return store.types["sensor_msgs/msg/Image"](header(stamp, frame_id, store), *fields)


def compressed_image(format_, data, stamp):
    message = ROS2.types["sensor_msgs/msg/CompressedImage"]
    return message(header(stamp, "optical", ROS2), format_, np.frombuffer(bytes(data), np.uint8))


def camera_info(intrinsics, size=(160, 120), frame_id="optical", store=ROS2, roi=(0, 0, 0, 0)):
    fx, fy, cx, cy = intrinsics
    matrices = np.zeros(5), np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1.0]), np.zeros(9), np.zeros(12)
    roi = store.types["sensor_msgs/msg/RegionOfInterest"](*roi, False)
    return store.types["sensor_msgs/msg/CameraInfo"](header(0, frame_id, store), *size[::-1], "", *matrices, 0, 0, roi)


def transform(pose, store=ROS2):
    vector, quaternion = (store.types[f"geometry_msgs/msg/{name}"] for name in ("Vector3", "Quaternion"))
    return store.types["geometry_msgs/msg/Transform"](vector(*pose[:3]), quaternion(*pose[3:]))


def tf_message(parent, child, pose, stamp, store=ROS2):
    link = store.types["geometry_msgs/msg/TransformStamped"](
        header(stamp, parent, store), child, transform(pose, store)
    )
    return store.types["tf/msg/tfMessage" if store is ROS1 else "tf2_msgs/msg/TFMessage"]([link])


def camera(frames=None, store=ROS2, namespace="/camera", frame_id="optical"):
    """Topics and messages, in order of arrival. Depth is stamped 4 ms after colour."""
    for index in range(12) if frames is None else frames:
        frame, stamp = shots()[index % 12].frame, EPOCH + index * PERIOD
        yield f"{namespace}/rgb/image_raw", image(frame.color, stamp, frame_id, store)
        yield f"{namespace}/depth/image", image(frame.depth, stamp + 4_000_000, frame_id, store)
        yield f"{namespace}/rgb/camera_info", camera_info(frame.intrinsics, frame_id=frame_id, store=store)


def write_bag(path, messages, storage="MCAP", compression="NONE"):
    """`storage` is MCAP, SQLITE3 or ROS1."""
    if storage == "ROS1":
        writer, store, serialize = rosbag1.Writer(path), ROS1, ROS1.serialize_ros1
        if compression != "NONE":
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
        store, serialize = ROS2, ROS2.serialize_cdr
    connections = {}
    with writer:
        for time, (topic, message) in enumerate(messages, EPOCH):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            data = message if isinstance(message, bytes) else serialize(message, message.__msgtype__)
            writer.write(connections[topic], time, data)
    return path


def write_pictures(folder, color="color/{}.png", depth="depth/{}.png", stored=lambda millimetres: millimetres):
    """The names are formatted with the frame's number, from 1."""
    for number, shot in enumerate(shots(), 1):
        for name, pixels in ((color, shot.frame.color), (depth, stored(shot.frame.depth))):
            path = folder / name.format(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cv2.imencode(path.suffix.lower(), pixels)[1].tobytes())
    return folder


def assert_same_pixels(recording, indices=range(12)):
    for frame, index in zip(recording, indices, strict=True):
        np.testing.assert_array_equal(frame.color, shots()[index % 12].frame.color)
        np.testing.assert_array_equal(frame.depth, shots()[index % 12].frame.depth)
