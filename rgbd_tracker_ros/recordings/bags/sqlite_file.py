"""rosbag2's SQLite files."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from rgbd_tracker_ros.recordings.bags.container import Channel, Container, Message

_SELECT = "SELECT id, topic_id, data, timestamp FROM messages"


class SqliteFile(Container):
    """A .db3 file. Only its topics and messages are read, so unknown types and QoS profiles do no harm."""

    def _read_index(self, resources: ExitStack) -> Counter[Channel] | None:
        # The newest messages may be in the write-ahead log, which an immutable database would not look at.
        log = Path(f"{self.path}-wal")
        unfinished = log.exists() and log.stat().st_size > 0
        uri = f"{self.path.as_uri()}?{'mode=ro' if unfinished else 'immutable=1'}"
        self._channels: dict[int, Channel] = {}
        with suppress(sqlite3.Error, UnicodeDecodeError):
            self._database = resources.enter_context(closing(sqlite3.connect(uri, uri=True, check_same_thread=False)))
            self._database.execute("PRAGMA writable_schema = ON")  # accepts a file shorter than its header says
            for id_, *names in self._database.execute("SELECT id, name, type, serialization_format FROM topics"):
                self._channels[id_] = Channel.of(*map(str, names))
            if not unfinished and _has_all_pages(self.path):
                counts = Counter[Channel]()
                for id_, count in self._database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"):
                    if id_ not in self._channels:
                        return None
                    counts[self._channels[id_]] += count
                return counts
        return None

    def _look_up(self, topics: Collection[str]) -> Iterator[Message]:
        ids = [id_ for id_, channel in self._channels.items() if channel.topic in topics]
        # Ids first, or a file without an index of times would be sorted with all its images.
        query = f"SELECT id FROM messages WHERE topic_id IN ({','.join('?' * len(ids))}) ORDER BY timestamp, id"
        for row in self._database.execute(query, ids):
            _, topic, data, time = self._database.execute(f"{_SELECT} WHERE id = ?", row).fetchone()
            yield Message(self._channels[topic], data, time)

    def _scan(self) -> Iterator[Message]:
        # One query a row, since Python's cursors read ahead, and would lose the last whole row to the error.
        query, last = f"{_SELECT} WHERE id > ? ORDER BY id LIMIT 1", -1
        with suppress(sqlite3.Error):
            while self._channels and (row := self._database.execute(query, (last,)).fetchone()):
                last, topic, data, time = row
                if topic not in self._channels:
                    return
                yield Message(self._channels[topic], data, time)


def _has_all_pages(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(32)
    page_size, pages = int.from_bytes(header[16:18], "big"), int.from_bytes(header[28:32], "big")
    return path.stat().st_size >= (page_size if page_size > 1 else 2**16) * pages
