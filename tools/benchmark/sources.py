"""A camera's clip, stored in each way that the command line reads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
from rclpy.serialization import serialize_message
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores

from rgbd_tracker_ros.recordings.bags.types import typestore
from tools.benchmark.clips import PERIOD, TF_PERIOD, Camera, clip_of
from tools.benchmark.inputs import RATE, footage, there_and_back

FIRST_STAMP = 10**9


def _messages(camera: Camera, frames: int) -> Iterator[tuple[str, int, Any]]:
    """Topics, log times and messages."""
    clip, tf_stamp = clip_of(camera), FIRST_STAMP
    if camera.odometry or not camera.registered:
        yield "/tf_static", FIRST_STAMP, clip.static_tf
    for index in range(frames):
        stamp = FIRST_STAMP + index * PERIOD
        while camera.odometry and tf_stamp < stamp + TF_PERIOD:
            yield "/tf", stamp, clip.odometry(tf_stamp)
            tf_stamp += TF_PERIOD
        yield from ((f"/camera/{topic}", stamp, message) for topic, message in clip.frame(index, stamp))


def _write(writer: Any, store: Any, convert: Callable[[bytes, str], Any], camera: Camera, frames: int) -> None:
    connections = {}
    with writer:
        for topic, time, message in _messages(camera, frames):
            kind = f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], time, convert(serialize_message(message), kind))


def _ros2_bag(storage: str, compression: str, folder: Path, camera: Camera, frames: int) -> Path:
    writer = rosbag2.Writer(path := folder / "bag", version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    _write(writer, typestore(), lambda data, _: data, camera, frames)
    return path


def _ros1_bag(compression: str, folder: Path, camera: Camera, frames: int) -> Path:
    writer, store = rosbag1.Writer(path := folder / "a.bag"), typestore(Stores.ROS1_NOETIC)
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    _write(writer, store, typestore().cdr_to_ros1, camera, frames)
    return path


def _pictures(suffix: str, folder: Path, camera: Camera, frames: int) -> Path:
    film, path = footage(camera.situation, camera.size).frames[:RATE], folder / "pictures"
    for role, ending in (("color", suffix), ("depth", ".png")):
        (path / role).mkdir(parents=True)
        files = there_and_back([cv2.imencode(ending, getattr(frame, role))[1] for frame in film])
        for index in range(frames):
            files[index % len(files)].tofile(path / role / f"{index:08}{ending}")
    (path / "intrinsics.txt").write_text(" ".join(map(str, film[0].camera)))
    return path


# Each writes so many frames into a folder, and gives the recording's path.
STORAGES: dict[str, Callable[[Path, Camera, int], Path]] = {
    "MCAP": partial(_ros2_bag, "MCAP", "NONE"),
    "MCAP, zstd chunks": partial(_ros2_bag, "MCAP", "STORAGE"),
    "SQLite": partial(_ros2_bag, "SQLITE3", "NONE"),
    "ROS 1": partial(_ros1_bag, ""),
    "ROS 1, LZ4": partial(_ros1_bag, "LZ4"),
    "Folder of JPEG and PNG": partial(_pictures, ".jpg"),
    "Folder of PNG": partial(_pictures, ".png"),
}
