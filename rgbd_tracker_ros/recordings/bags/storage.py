"""The files of a bag, and the messages in each."""

from __future__ import annotations

import logging
import re
import shutil
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from rgbd_tracker_ros.recordings.bags import BAG_FILE
from rgbd_tracker_ros.recordings.bags.salvage import Message, expand, salvage_mcap, salvage_ros1, salvage_sqlite, zstd
from rgbd_tracker_ros.recordings.recording import listing

_ZSTD = b"\x28\xb5\x2f\xfd"
_FORMATS = {
    b"\x89MCAP": (".mcap", salvage_mcap),
    b"SQLit": (".db3", salvage_sqlite),
    b"#ROSB": (".bag", salvage_ros1),
}
_log = logging.getLogger("rgbd_tracker")
_VISION_MSGS = {  # which rosbags does not bring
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


@cache
def typestore(release: Stores = Stores.ROS2_HUMBLE) -> Typestore:
    store = get_typestore(release)
    for name, definition in _VISION_MSGS.items():
        store.register(get_types_from_msg(definition.replace("; ", "\n"), f"vision_msgs/msg/{name}"))
    return store


class Topic(NamedTuple):
    type: str
    messages: int


def bag_files(path: Path) -> tuple[list[Path], dict[str, int]]:
    """A bag's files in order, and the number of messages on each topic if its metadata gives them."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if path.is_file():
        return [path], {}
    with suppress(OSError, YAMLError, KeyError, TypeError):
        metadata = YAML(typ="safe").load(path / "metadata.yaml")["rosbag2_bagfile_information"]
        files = [path / Path(name).name for name in metadata["relative_file_paths"]]
        if missing := [file.name for file in files if not file.exists()]:
            raise ValueError(f"{path} lacks {missing[0]}, which its metadata.yaml lists")
        topics = metadata["topics_with_message_count"]
        return files, {topic["topic_metadata"]["name"]: topic["message_count"] for topic in topics}
    entries = listing(path)
    # A file stays beside its compressed copy until that is complete.
    files = [file for name, file in entries.items() if BAG_FILE.fullmatch(name) and name[:-5] not in entries]
    if not files:
        raise ValueError(f"{path} holds no bag")
    numbers = [re.findall(r"_(\d+)\.", file.name)[-1:] for file in files]
    if len(files) > 1 and numbers != [[str(number)] for number in range(len(files))]:
        raise ValueError(f"{path} holds several bags; choose one of {', '.join(file.name for file in files)}")
    if ".bag" not in files[0].suffixes:
        _log.warning("%s has no readable metadata.yaml: it may have been cut short; using the frames it holds", path)
    return files, {}


class BagFile:
    """One file, of any format, whole or cut short. It stays open for as long as anything refers to it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._resources = ExitStack()
        weakref.finalize(self, self._resources.close)
        self._scratch = Path(self._resources.enter_context(TemporaryDirectory(prefix="rgbd-tracker-")))
        self._contents = self._decompressed() if _magic(path).startswith(_ZSTD) else path.resolve()
        if _magic(self._contents) not in _FORMATS:
            raise ValueError(f"{path} is not a recording: it is neither a ROS 2 bag (MCAP or SQLite) nor a ROS 1 bag")
        self._suffix, self._salvage = _FORMATS[_magic(self._contents)]
        self._reader = self._open()
        self.topics: dict[str, Topic] = {}
        if self._reader:
            self.topics = {name: Topic(info.msgtype, info.msgcount) for name, info in self._reader.topics.items()}
        else:
            counts = Counter(message[:2] for message in self._salvage(self._contents))
            self.topics = {name: Topic(type_, count) for (name, type_), count in counts.items()}
            _log.warning("%s was cut short or damaged; using the %d messages that it holds", path, sum(counts.values()))

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        if not self._reader:
            yield from (message for message in self._salvage(self._contents) if message[0] in topics)
        elif connections := [connection for connection in self._reader.connections if connection.topic in topics]:
            try:
                for connection, _, data in self._reader.messages(connections):
                    yield connection.topic, connection.msgtype, data
            except Exception as error:  # rosbags passes on whatever its decompressors and SQLite raise
                raise ValueError(f"{self.path} is damaged: {error}") from None

    def deserialize(self, type_: str, data: bytes) -> Any:
        try:
            if self._suffix == ".bag":
                return typestore(Stores.ROS1_NOETIC).deserialize_ros1(data, type_)
            plain = expand(data, b"zstd") if data.startswith(_ZSTD) else data
            return typestore().deserialize_cdr(plain, type_)
        except Exception:
            raise ValueError(f"a message of type {type_} is damaged") from None

    def _open(self) -> Any:
        """rosbags' reader, or None if the file is not whole."""
        if self._suffix == ".db3" and not _sqlite_is_whole(self._contents):
            return None
        # rosbags goes by the suffix, and puts the path in a URI without quoting its %, # or ?.
        link = self._scratch / f"link{self._suffix}"
        link.symlink_to(self._contents)
        reader = rosbag1.Reader(link) if self._suffix == ".bag" else rosbag2.Reader(link)
        try:
            return self._resources.enter_context(reader)
        except Exception:
            return None

    def _decompressed(self) -> Path:
        plain = self._scratch / "contents"
        with zstd.open(self.path) as source, plain.open("wb") as target, suppress(EOFError, zstd.ZstdError):
            shutil.copyfileobj(source, target)
        return plain


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(5)


def _sqlite_is_whole(path: Path) -> bool:
    """It has no write-ahead log left over, and as many pages as its header says."""
    with path.open("rb") as file:
        header = file.read(32)
    page_size, pages = int.from_bytes(header[16:18], "big"), int.from_bytes(header[28:32], "big")
    log = Path(f"{path}-wal")
    return path.stat().st_size >= page_size * pages and not (log.exists() and log.stat().st_size)
