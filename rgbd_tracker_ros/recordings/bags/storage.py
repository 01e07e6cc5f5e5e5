"""The files of a bag, and the messages in each."""

from __future__ import annotations

import logging
import re
import shutil
import weakref
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from rgbd_tracker_ros.recordings.bags import BAG_FILE, SIGNATURES, ZSTD_SIGNATURE, signature
from rgbd_tracker_ros.recordings.bags.container import Container, Message, zstd
from rgbd_tracker_ros.recordings.bags.mcap_file import McapFile
from rgbd_tracker_ros.recordings.bags.ros1_file import Ros1File
from rgbd_tracker_ros.recordings.bags.sqlite_file import SqliteFile
from rgbd_tracker_ros.recordings.bags.types import ENCODINGS, deserialize
from rgbd_tracker_ros.recordings.listing import listing

_CONTAINERS: dict[str, type[Container]] = {"mcap": McapFile, "sqlite": SqliteFile, "ros1": Ros1File}
_log = logging.getLogger("rgbd_tracker")


class BagFile:
    """One file, of any format, whole or cut short. It stays open for as long as anything refers to it."""

    def __init__(self, path: Path) -> None:
        self.path, resources = path, ExitStack()
        weakref.finalize(self, resources.close)
        contents = _decompressed(path, resources) if signature(path).startswith(ZSTD_SIGNATURE) else path.resolve()
        if signature(contents) not in SIGNATURES:
            raise ValueError(f"{path} is not a recording: it is neither a ROS 2 bag (MCAP or SQLite) nor a ROS 1 bag")
        self._container = _CONTAINERS[SIGNATURES[signature(contents)]](contents, resources)
        self.intact, self.counts = self._container.intact, +self._container.counts

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        if not any(channel.topic in topics for channel in self.counts):
            return
        try:
            yield from self._container.messages(topics)
        except MemoryError:
            raise
        except Exception as error:  # the libraries pass on whatever their decompressors raise
            raise ValueError(f"{self.path} is damaged: {error}") from None


class BagFiles:
    """All the files of a bag, as one sequence of messages. Only those that are being read are open."""

    def __init__(self, path: Path) -> None:
        self._paths = _files_of(path)
        self._open_files = weakref.WeakValueDictionary[Path, BagFile]()
        self._topics_in: dict[Path, set[str]] = {}
        self.types: dict[str, str] = {}  # by topic, for those that have messages
        self.foreign: dict[str, str] = {}  # the encodings of topics that are not ROS's, such as protobuf
        for file in map(self._open, reversed(self._paths)):
            self._topics_in[file.path] = {channel.topic for channel in file.counts}
            self.types |= {topic: type_ for topic, type_, encoding in file.counts if encoding in ENCODINGS}
            self.foreign |= {topic: encoding for topic, _, encoding in file.counts if encoding not in ENCODINGS}
            if not file.intact:
                _log.warning("%s was cut short or damaged; using its %d messages", file.path, file.counts.total())

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        for path in self._paths:
            if not self._topics_in[path].isdisjoint(topics):
                yield from self._open(path).messages(topics)

    def first_messages(self, topics: Collection[str]) -> dict[str, Any]:
        """The first that can be read on each topic, by topic."""
        firsts = {}
        for topic in sorted(topics):
            for message in self.messages({topic}):
                with suppress(ValueError):
                    firsts[topic] = deserialize(message)
                    break
        return firsts

    def topics_of(self, *types: str) -> list[str]:
        return sorted(topic for topic, type_ in self.types.items() if type_ in types)

    def _open(self, path: Path) -> BagFile:
        """The latest file stays open for the next pass, since opening may have meant decompressing it."""
        self._latest = self._open_files[path] = self._open_files.get(path) or BagFile(path)
        return self._latest


def _files_of(path: Path) -> list[Path]:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if path.is_file():
        return [path]
    with suppress(OSError, YAMLError, KeyError, TypeError):
        metadata = YAML(typ="safe").load(path / "metadata.yaml")["rosbag2_bagfile_information"]
        files = [path / Path(name).name for name in metadata["relative_file_paths"]]
        if missing := [file.name for file in files if not file.exists()]:
            raise ValueError(f"{path} lacks {missing[0]}, which its metadata.yaml lists")
        return files
    entries = listing(path)
    # A file stays beside its compressed copy until that is complete.
    files = [file for name, file in entries.items() if BAG_FILE.fullmatch(name) and name[:-5] not in entries]
    if not files:
        raise ValueError(f"{path} holds no bag")
    numbers = [re.findall(r"_(\d+)\.", file.name)[-1:] for file in files]
    split = numbers == [[str(number)] for number in range(len(files))]
    if len(files) > 1 and not split:
        raise ValueError(f"{path} holds several bags; choose one of {', '.join(file.name for file in files)}")
    if split and ".bag" not in files[0].suffixes:
        _log.warning("%s has no readable metadata.yaml, so it may lack its last files; using those it holds", path)
    return files


def _decompressed(path: Path, resources: ExitStack) -> Path:
    plain = Path(resources.enter_context(TemporaryDirectory(prefix="rgbd-tracker-")), "contents")
    with zstd.open(path) as source, plain.open("wb") as target, suppress(EOFError, zstd.ZstdError):
        shutil.copyfileobj(source, target)
    return plain
