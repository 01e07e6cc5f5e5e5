"""MCAP files, from rosbag2 or any other writer, through the mcap package."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from io import BytesIO
from typing import Any, BinaryIO

from mcap import records
from mcap.exceptions import EndOfFile, McapError
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader

from rgbd_tracker_ros.recordings.bags.container import (
    DAMAGE,
    MAX_RECORD,
    Channel,
    Container,
    Message,
    check_written,
    expand,
)


class McapFile(Container):
    """An MCAP file. Its summary is optional, so a file without one can still be intact."""

    def _read_index(self, resources: ExitStack) -> Counter[Channel] | None:
        with suppress(McapError, StopIteration, *DAMAGE):
            self._reader = SeekingReader(resources.enter_context(self.path.open("rb")), record_size_limit=MAX_RECORD)
            summary = self._reader.get_summary()
            if summary and summary.statistics and summary.chunk_indexes:
                counts = Counter[Channel]()
                for id_, count in summary.statistics.channel_message_counts.items():
                    counts[_channel(summary.channels[id_], summary.schemas)] += count
                if counts and all(chunk.message_index_offsets for chunk in summary.chunk_indexes):
                    return counts
        return None

    def _look_up(self, topics: Collection[str]) -> Iterator[Message]:
        for schema, channel, message in self._reader.iter_messages(topics):
            yield Message(_channel(channel, {schema.id: schema} if schema else {}), message.data, message.log_time)

    def _scan(self) -> Iterator[Message]:
        schemas: dict[int, records.Schema] = {}
        channels: dict[int, Channel] = {}
        with self.path.open("rb") as file, suppress(McapError, *DAMAGE):
            for record in _records(file, is_chunk=False):
                if isinstance(record, records.Schema):
                    schemas[record.id] = record
                elif isinstance(record, records.Channel):
                    channels[record.id] = _channel(record, schemas)
                elif isinstance(record, records.Message):
                    yield Message(channels[record.channel_id], record.data, record.log_time)
                elif isinstance(record, records.Footer):
                    self.intact = True


def _channel(channel: records.Channel, schemas: dict[int, records.Schema]) -> Channel:
    type_ = schemas[channel.schema_id].name if channel.schema_id else ""
    return Channel.of(channel.topic, type_, channel.message_encoding)


class _Source:
    """A stream for the mcap package, which notices neither a short read nor a run of zeros."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._last = stream, b""
        self.ended = False

    def read(self, size: int) -> bytes:
        if self.ended:  # it takes the missing rest of a record for padding, and must get past that to give the record
            if self._last == b"":
                raise EOFError
            self._last = b""
            return b"\0"
        data = self._stream.read(min(max(size, 0), MAX_RECORD))
        if size < 0 or (self._last, data) == (b"\0", bytes(8)):  # an opcode and a length of zero
            raise EOFError
        self._last, self.ended = data, len(data) < size
        return data


def _records(stream: BinaryIO, is_chunk: bool) -> Iterator[records.McapRecord]:
    """Chunks are unpacked here, since the package would give up on the messages of one that is cut short."""
    source: Any = _Source(stream)
    with suppress(EndOfFile):
        for record in StreamReader(source, is_chunk, emit_chunks=True, record_size_limit=MAX_RECORD).records:
            if isinstance(record, records.Chunk):
                yield from _records(BytesIO(expand(record.data, record.compression)), is_chunk=True)
            elif not source.ended:
                check_written(stream, record.data if isinstance(record, records.Message) else b"")
                yield record
            if source.ended:
                return
