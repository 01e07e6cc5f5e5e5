"""What the readers of MCAP, SQLite and ROS 1 files have in common."""

from __future__ import annotations

import bz2
import struct
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from io import SEEK_CUR
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["DAMAGE", "MAX_RECORD", "Channel", "Container", "Message", "check_written", "expand", "zstd"]

MAX_RECORD = 2**29  # bytes of one message or chunk: twice the largest image
DAMAGE = (struct.error, KeyError, ValueError, EOFError, OSError, RuntimeError, OverflowError, zstd.ZstdError)
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


class Channel(NamedTuple):
    """A topic, with its type as ROS 2 names it, and the encoding of its messages: cdr, ros1 or another."""

    topic: str
    type: str
    encoding: str

    @classmethod
    def of(cls, topic: str, type_: str, encoding: str) -> Channel:
        return cls(topic, type_.replace("/", "/msg/") if type_.count("/") == 1 else type_, encoding or "cdr")


class Message(NamedTuple):
    """A message as it is stored."""

    channel: Channel
    data: bytes
    log_time: int  # nanoseconds


class Container(ABC):
    """One file of messages. Without an index, it is read from its start to the first record that is not whole."""

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self.path = path
        index = self._read_index(resources)
        self.intact = self._indexed = index is not None
        self.counts = Counter(message.channel for message in self._scan()) if index is None else index

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """In the order in which they were logged."""
        if self._indexed:
            return self._look_up(topics)
        return (message for message in self._scan() if message.channel.topic in topics)

    @abstractmethod
    def _read_index(self, resources: ExitStack) -> Counter[Channel] | None:
        """The number of messages on each channel, or None if the index is missing."""

    @abstractmethod
    def _look_up(self, topics: Collection[str]) -> Iterator[Message]:
        """Through the index."""

    @abstractmethod
    def _scan(self) -> Iterator[Message]:
        """Without the index. It sets `intact` if the file turns out to be whole."""


def expand(data: bytes, compression: str) -> bytes:
    """As much as can be decompressed, up to the limit."""
    return data if compression in ("", "none") else bytes(_DECOMPRESSORS[compression]().decompress(data, MAX_RECORD))


def check_written(stream: BinaryIO, data: bytes) -> None:
    """After a power loss, unwritten blocks read as zeros. No record starts with zeros, so these began inside `data`."""
    following = stream.read(4)
    stream.seek(-len(following), SEEK_CUR)
    if following == bytes(4) and data.endswith(b"\0"):
        raise EOFError
