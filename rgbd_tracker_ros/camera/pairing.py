"""Which colour image goes with which depth image: the one rule for the node and for every recording."""

from __future__ import annotations

from collections import deque
from statistics import median_low
from typing import Generic, TypeVar

Item = TypeVar("Item")

QUEUE_LENGTH = 30  # images by which one stream may run ahead of the other
SHORTEST_PERIOD = 10**9 // 120  # nanoseconds; assumed until the period has been measured


class _Stream(Generic[Item]):
    def __init__(self) -> None:
        self.waiting: deque[tuple[int, Item]] = deque()
        self.intervals: deque[int] = deque(maxlen=15)
        self.latest: int | None = None


class Pairer(Generic[Item]):
    """Pairs the nearest stamps, in nanoseconds, within half the faster stream's period, where no other can be nearer.

    A pair discards all that arrived before it, so lost frames and stamps that start over leave nothing stale behind.
    """

    def __init__(self) -> None:
        self._color: _Stream[Item] = _Stream()
        self._depth: _Stream[Item] = _Stream()
        self.unpaired = 0  # images of either kind that were given up on

    @property
    def period(self) -> int | None:
        """Nanoseconds between frames, once a stream has had two."""
        streams = self._color, self._depth
        return min((median_low(stream.intervals) for stream in streams if stream.intervals), default=None)

    @property
    def gap(self) -> int | None:
        """Nanoseconds by which the latest colour stamp is ahead of the latest depth stamp."""
        color, depth = self._color.latest, self._depth.latest
        return None if color is None or depth is None else color - depth

    def add_color(self, stamp: int, item: Item) -> list[tuple[Item, Item]]:
        """The (colour, depth) pairs that this image completes, oldest first."""
        return self._add(self._color, self._depth, stamp, item)

    def add_depth(self, stamp: int, item: Item) -> list[tuple[Item, Item]]:
        return [(color, depth) for depth, color in self._add(self._depth, self._color, stamp, item)]

    def _add(self, own: _Stream[Item], other: _Stream[Item], stamp: int, item: Item) -> list[tuple[Item, Item]]:
        if own.latest is not None and stamp > own.latest:
            own.intervals.append(stamp - own.latest)
        own.latest = stamp
        own.waiting.append((stamp, item))
        pairs = []
        while match := self._first_match(own, other):
            pairs.append((self._take(own, match[0]), self._take(other, match[1])))
        if len(own.waiting) > QUEUE_LENGTH:
            own.waiting.popleft()
            self.unpaired += 1
        return pairs

    def _first_match(self, own: _Stream[Item], other: _Stream[Item]) -> tuple[int, int] | None:
        if other.waiting:
            tolerance = (self.period or SHORTEST_PERIOD) / 2
            for index, (stamp, _) in enumerate(own.waiting):
                # Of equal stamps, the one that came last wins.
                distance, negated = min((abs(stamp - theirs), -i) for i, (theirs, _) in enumerate(other.waiting))
                if distance <= tolerance:
                    return index, -negated
        return None

    def _take(self, stream: _Stream[Item], index: int) -> Item:
        for _ in range(index):
            stream.waiting.popleft()
        self.unpaired += index
        return stream.waiting.popleft()[1]
