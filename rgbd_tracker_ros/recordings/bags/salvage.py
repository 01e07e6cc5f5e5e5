"""The messages of a file that its recorder never finished. rosbags needs the index, which is written last.

Each reader goes from the start of the file to the first record that is not whole.
"""

from __future__ import annotations

import bz2
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from io import SEEK_CUR, BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["MAX_RECORD", "Message", "expand", "salvage_mcap", "salvage_ros1", "salvage_sqlite", "zstd"]

MAX_RECORD = 2**29  # bytes of one message or chunk: twice the largest image
Message = tuple[str, str, bytes]  # topic, type, contents

_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": lz4.frame.LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}
_DAMAGE = (struct.error, KeyError, ValueError, EOFError, OSError, RuntimeError, zstd.ZstdError)


def expand(data: bytes, compression: bytes) -> bytes:
    """As much as can be decompressed, up to the limit."""
    return data if compression in (b"", b"none") else bytes(_DECOMPRESSORS[compression]().decompress(data, MAX_RECORD))


def salvage_mcap(path: Path) -> Iterator[Message]:
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}

    def read(stream: BinaryIO) -> Iterator[Message]:
        while head := stream.read(9):
            operation, size = struct.unpack("<BQ", head)
            if operation == 6:  # a chunk; its messages count even if its end is missing
                _take(stream, 28)
                compression = _counted(stream)
                (size,) = struct.unpack("<Q", stream.read(8))
                if compression:  # the records of any other follow as if it were not there
                    yield from read(BytesIO(expand(stream.read(min(size, MAX_RECORD)), compression)))
                continue
            record = BytesIO(_take(stream, size))
            if operation == 3:
                (schema,) = struct.unpack("<H", record.read(2))
                types[schema] = _counted(record).decode()
            elif operation == 4:
                channel, schema = struct.unpack("<HH", record.read(4))
                channels[channel] = _counted(record).decode(), types.get(schema, "")
            elif operation == 5:
                (channel,) = struct.unpack("<H20x", record.read(22))
                _check_written(stream, data := record.read())
                yield *channels[channel], data
            elif operation == 0:
                raise EOFError

    with path.open("rb") as file, suppress(*_DAMAGE):
        file.seek(8)
        yield from read(file)


def salvage_ros1(path: Path) -> Iterator[Message]:
    connections: dict[bytes, tuple[str, str]] = {}

    def read(stream: BinaryIO, size: int) -> Iterator[Message]:
        while stream.tell() < size:
            header = _fields(_counted(stream))
            if header[b"op"] == b"\5":  # a chunk; the length of the last was never filled in
                (length,) = struct.unpack("<I", stream.read(4))
                if header[b"compression"] != b"none":
                    chunk = expand(stream.read(min(length or MAX_RECORD, MAX_RECORD)), header[b"compression"])
                    yield from read(BytesIO(chunk), len(chunk))
                continue
            data = _counted(stream)
            if header[b"op"] == b"\7":
                type_ = _fields(data)[b"type"].decode().replace("/", "/msg/")
                connections[header[b"conn"]] = header[b"topic"].decode(), type_
            elif header[b"op"] == b"\2":
                _check_written(stream, data)
                yield *connections[header[b"conn"]], data

    with path.open("rb") as file, suppress(*_DAMAGE):
        file.readline()
        yield from read(file, path.stat().st_size)


def salvage_sqlite(path: Path) -> Iterator[Message]:
    # The newest messages may be in the write-ahead log, which an immutable database would not look at.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # makes SQLite bear with a file shorter than its header says
        topics = {id_: (name, type_) for id_, name, type_ in database.execute("SELECT id, name, type FROM topics")}
        # One query a row, since Python's cursors read ahead, and would lose the last whole row to the error.
        query, last = "SELECT id, topic_id, data FROM messages WHERE id > ? ORDER BY id LIMIT 1", -1
        while (row := database.execute(query, (last,)).fetchone()) and row[1] in topics:
            last, topic, data = row
            yield *topics[topic], data


def _take(stream: BinaryIO, size: int) -> bytes:
    if size > MAX_RECORD or len(data := stream.read(size)) < size:
        raise EOFError
    return data


def _check_written(stream: BinaryIO, data: bytes) -> None:
    """What never reached the disk may read as zeros. No record starts with them, so these began inside the data."""
    following = stream.read(4)
    stream.seek(-len(following), SEEK_CUR)
    if following == bytes(4) and data.endswith(b"\0"):
        raise EOFError


def _counted(stream: BinaryIO) -> bytes:
    return _take(stream, *struct.unpack("<I", stream.read(4)))


def _fields(header: bytes) -> dict[bytes, bytes]:
    stream, fields = BytesIO(header), {}
    while stream.tell() < len(header):
        name, _, value = _counted(stream).partition(b"=")
        fields[name] = value
    return fields
