"""ROS 1 bags. rosbags reads those that have their index; no library reads those that lack it."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from io import BytesIO
from typing import BinaryIO

from rosbags.rosbag1 import Reader

from rgbd_tracker_ros.recordings.bags.container import (
    DAMAGE,
    MAX_RECORD,
    Channel,
    Container,
    Message,
    check_written,
    expand,
)

_MESSAGE, _CHUNK, _CONNECTION = b"\2", b"\5", b"\7"  # the records' op codes


class Ros1File(Container):
    """A .bag file of format 2.0."""

    def _read_index(self, resources: ExitStack) -> Counter[Channel] | None:
        try:
            self._reader = resources.enter_context(Reader(self.path))
        except Exception:  # a damaged index can raise nearly anything
            return None
        counts = Counter[Channel]()
        for connection in self._reader.connections:
            counts[Channel(connection.topic, connection.msgtype, "ros1")] += connection.msgcount
        return counts

    def _look_up(self, topics: Collection[str]) -> Iterator[Message]:
        if connections := [connection for connection in self._reader.connections if connection.topic in topics]:
            for connection, time, data in self._reader.messages(connections):
                yield Message(Channel(connection.topic, connection.msgtype, "ros1"), data, time)

    def _scan(self) -> Iterator[Message]:
        with self.path.open("rb") as file, suppress(*DAMAGE):
            file.readline()
            yield from _messages(file, self.path.stat().st_size, {})


def _messages(stream: BinaryIO, size: int, channels: dict[bytes, Channel]) -> Iterator[Message]:
    while stream.tell() < size:
        header = _fields(_counted(stream))
        if header[b"op"] == _CHUNK:
            (length,) = struct.unpack("<I", stream.read(4))  # 0 in a chunk that was never closed
            if header[b"compression"] != b"none":  # a plain chunk's records follow as if it were not there
                chunk = expand(stream.read(min(length or MAX_RECORD, MAX_RECORD)), header[b"compression"].decode())
                yield from _messages(BytesIO(chunk), len(chunk), channels)
            continue
        data = _counted(stream)
        if header[b"op"] == _CONNECTION:
            channels[header[b"conn"]] = Channel.of(header[b"topic"].decode(), _fields(data)[b"type"].decode(), "ros1")
        elif header[b"op"] == _MESSAGE:
            check_written(stream, data)
            sec, nanosec = struct.unpack("<II", header[b"time"])
            yield Message(channels[header[b"conn"]], data, sec * 10**9 + nanosec)


def _counted(stream: BinaryIO) -> bytes:
    """Bytes that follow their own length."""
    (size,) = struct.unpack("<I", stream.read(4))
    if size > MAX_RECORD or len(data := stream.read(size)) < size:
        raise EOFError
    return data


def _fields(header: bytes) -> dict[bytes, bytes]:
    stream, fields = BytesIO(header), {}
    while stream.tell() < len(header):
        name, _, value = _counted(stream).partition(b"=")
        fields[name] = value
    return fields
