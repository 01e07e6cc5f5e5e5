"""Writing ROS 2 bags."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from rgbd_tracker_ros.core import IDENTITY, Pose
from rgbd_tracker_ros.core.files import finished
from rgbd_tracker_ros.messages.builder import Messages
from rgbd_tracker_ros.recordings.bags.types import TRANSFORMS, typestore
from rgbd_tracker_ros.recordings.recording import OPTICAL_FRAME, Capture

# As the default camera preset, openni2, names them.
CAMERA_TOPICS = {
    "/camera/rgb/camera_info": "sensor_msgs/msg/CameraInfo",
    "/camera/rgb/image_raw": "sensor_msgs/msg/Image",
    "/camera/depth/image": "sensor_msgs/msg/Image",
}
BARE_FILES = {".mcap": StoragePlugin.MCAP, ".db3": StoragePlugin.SQLITE3}


@contextmanager
def camera_bag_writer(path: Path, fixed_frame: str = "") -> Iterator[Callable[[Capture], None]]:
    """With a fixed frame, the camera's poses go on /tf."""
    new = Messages(typestore().types)
    with bag_writer(path, ({"/tf": TRANSFORMS[0]} if fixed_frame else {}) | CAMERA_TOPICS) as write_all:

        def write(capture: Capture) -> None:
            frame = capture.frame
            # Only the optical frame is written, so another one's name would be wrong.
            header = new.header(capture.stamp, capture.frame_id if frame.mount == IDENTITY else OPTICAL_FRAME)
            messages = new.camera_info(header, frame), new.image(header, frame.color), new.image(header, frame.depth)
            tf = [frame.pose and _tf_message(new.header(capture.stamp, fixed_frame), header.frame_id, frame.pose)]
            write_all(capture.stamp, [*tf[: bool(fixed_frame)], *messages])

        yield write


def _tf_message(header: Any, child: str, pose: Pose) -> Any:
    vector, quaternion, transform, stamped = (
        typestore().types[f"geometry_msgs/msg/{name}"]
        for name in ("Vector3", "Quaternion", "Transform", "TransformStamped")
    )
    link = stamped(header, child, transform(vector(*pose[:3]), quaternion(*pose[3:])))
    return typestore().types[TRANSFORMS[0]]([link])


@contextmanager
def bag_writer(
    path: Path, topics: Mapping[str, str], compress: bool = False
) -> Iterator[Callable[[int, list[Any]], None]]:
    """Yields a function that takes a stamp, and a message or None for each topic.

    A folder holds SQLite under version 8 of the metadata, since Humble reads nothing later without a plugin.
    """
    if path.is_file():
        raise ValueError(f"{path} exists, and a bag is never overwritten: remove it, or choose another name")
    bare, store = BARE_FILES.get(path.suffix.lower()), typestore()
    with finished(path) as draft, TemporaryDirectory() as scratch:
        # rosbags puts the path in a URI without quoting it, so a %, # or ? would send the data to another file.
        (link := Path(scratch, "link")).symlink_to(draft.parent)
        folder = link / f"{re.sub('[%#?]', '_', path.stem)}_0"
        writer = Writer(folder, version=8, storage_plugin=bare or StoragePlugin.SQLITE3)
        if compress and bare is StoragePlugin.MCAP:
            writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with _as_os_error(path), writer:
            connections = [writer.add_connection(topic, type_, typestore=store) for topic, type_ in topics.items()]
            last_stamp = time = -1

            def write_all(stamp: int, messages: list[Any]) -> None:
                nonlocal last_stamp, time
                # Bags play in the order of this time, so it goes on rising where the stamps start over.
                time, last_stamp = time + (stamp - last_stamp if stamp > last_stamp else 10**7), stamp
                for connection, message in zip(connections, messages, strict=True):
                    if message is not None:
                        writer.write(connection, time, store.serialize_cdr(message, connection.msgtype))

            yield write_all
        (folder / f"{folder.name}{path.suffix.lower()}" if bare else folder).rename(draft)


@contextmanager
def _as_os_error(path: Path) -> Iterator[None]:
    """SQLite reports a full disk with exceptions of its own."""
    try:
        yield
    except sqlite3.Error as error:
        raise OSError(f"cannot write {path}; is the disk full? SQLite says: {error}") from None
