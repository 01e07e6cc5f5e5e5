"""Which colour image goes with which depth image: the one rule for the node and for every recording."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median_low
from typing import Generic, TypeVar

Item = TypeVar("Item")

QUEUE_LENGTH = 30  # images by which one stream may run ahead of the other
MAX_BYTES = 2**28  # that may wait in one stream's queue; its latest image always may
SHORTEST_PERIOD = 10**9 // 120  # nanoseconds; assumed until the period has been measured


class _Stream(Generic[Item]):
    def __init__(self) -> None:
        self.waiting: deque[tuple[int, Item, int]] = deque()  # stamps, images and their sizes
        self.intervals: deque[int] = deque(maxlen=15)
        self.latest: int | None = None


class Pairer(Generic[Item]):
    """Pairs the nearest stamps, in nanoseconds, within half the faster stream's period, where no other can be nearer.

    A pair discards all that arrived before it, so lost frames and stamps that start over leave nothing stale behind.
    """

    def __init__(self, queue_length: int = QUEUE_LENGTH, max_bytes: int = MAX_BYTES) -> None:
        self._queue_length, self._max_bytes = queue_length, max_bytes
        self._color: _Stream[Item] = _Stream()
        self._depth: _Stream[Item] = _Stream()
        self.unpaired = 0  # images of either kind that were given up on

    @property
    def period(self) -> int | None:
        """Nanoseconds between frames, once a stream has had two."""
        return _period(self._color.intervals, self._depth.intervals)

    @property
    def gap(self) -> int | None:
        """Nanoseconds by which the latest colour stamp is ahead of the latest depth stamp."""
        color, depth = self._color.latest, self._depth.latest
        return None if color is None or depth is None else color - depth

    def add_color(self, stamp: int, item: Item, size: int = 0) -> list[tuple[Item, Item]]:
        """The (colour, depth) pairs that this image completes, oldest first. `size` is the image's, in bytes."""
        return self._add(self._color, self._depth, stamp, item, size)

    def add_depth(self, stamp: int, item: Item, size: int = 0) -> list[tuple[Item, Item]]:
        return [(color, depth) for depth, color in self._add(self._depth, self._color, stamp, item, size)]

    def _add(
        self, own: _Stream[Item], other: _Stream[Item], stamp: int, item: Item, size: int = 0
    ) -> list[tuple[Item, Item]]:
        if own.latest is not None and stamp > own.latest:
            own.intervals.append(stamp - own.latest)
        own.latest = stamp
        own.waiting.append((stamp, item, size))
        pairs = []
        while match := self._first_match(own, other):
            pairs.append((self._take(own, match[0]), self._take(other, match[1])))
        while len(own.waiting) > self._queue_length or (
            len(own.waiting) > 1 and sum(size for _, _, size in own.waiting) > self._max_bytes
        ):
            own.waiting.popleft()
            self.unpaired += 1
        return pairs

    def _first_match(self, own: _Stream[Item], other: _Stream[Item]) -> tuple[int, int] | None:
        if other.waiting:
            tolerance = (self.period or SHORTEST_PERIOD) / 2
            for index, (stamp, _, _) in enumerate(own.waiting):
                # Of equal stamps, the one that came last wins.
                distance, negated = min((abs(stamp - theirs), -i) for i, (theirs, _, _) in enumerate(other.waiting))
                if distance <= tolerance:
                    return index, -negated
        return None

    def _take(self, stream: _Stream[Item], index: int) -> Item:
        for _ in range(index):
            stream.waiting.popleft()
        self.unpaired += index
        return stream.waiting.popleft()[1]


def pair_stamps(color: Sequence[int], depth: Sequence[int]) -> list[tuple[int, int]]:
    """The indices of every pair in two whole streams, in colour's order, however unevenly the streams were logged.

    Partners are each other's nearest, and within half a period. If the clock was reset, each run is paired by itself.
    """
    pairs = _nearest_pairs(*([(stamp, index) for index, stamp in enumerate(stamps)] for stamps in (color, depth)))
    color_runs, depth_runs = _runs(color), _runs(depth)
    if len(color_runs) > 1 or len(depth_runs) > 1:
        by_run = [pair for runs in zip(color_runs, depth_runs, strict=False) for pair in _nearest_pairs(*runs)]
        # A list that is merely out of order has runs too, but they are short.
        if len(by_run) >= len(pairs) or len(color_runs) == len(depth_runs) <= len(color) / 10:
            pairs = by_run
    return sorted(pairs)


def _period(*streams: Iterable[int]) -> int | None:
    """The faster stream's, from the intervals between stamps. Those that span a lost frame are left out."""
    periods = []
    for intervals in filter(None, map(sorted, streams)):
        periods.append(median_low(intervals[: bisect_left(intervals, 1.5 * intervals[len(intervals) // 4])]))
    return min(periods, default=None)


def _runs(stamps: Sequence[int]) -> list[list[tuple[int, int]]]:
    """Stamps with their indices, split wherever the clock was reset."""
    runs: list[list[tuple[int, int]]] = [[]]
    for index, stamp in enumerate(stamps):
        # After one image that was logged out of order, the stamps go on from where they were.
        if index > 1 and max(stamps[index : index + 2]) < stamps[index - 1] and stamp <= stamps[index - 2]:
            runs.append([])
        runs[-1].append((stamp, index))
    return runs


def _nearest_pairs(color: list[tuple[int, int]], depth: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Greedy matching, closest first, among images that are neighbours in order of stamp."""
    intervals = ([b - a for a, b in pairwise(sorted({stamp for stamp, _ in stream}))] for stream in (color, depth))
    tolerance = (_period(*intervals) or SHORTEST_PERIOD) / 2
    merged = []
    for is_depth, stream in enumerate((color, depth)):
        repeats: Counter[int] = Counter()  # so that images with one stamp alternate, and pair in order
        for stamp, index in stream:
            repeats[stamp] += 1
            merged.append((stamp, repeats[stamp], is_depth, index))
    merged.sort()
    gaps = sorted((b[0] - a[0], place) for place, (a, b) in enumerate(pairwise(merged)) if a[2] != b[2])
    pairs, taken = [], set[int]()
    for gap, place in gaps:
        if gap <= tolerance and taken.isdisjoint((place, place + 1)):
            taken.update((place, place + 1))
            (_, _, first_is_depth, first), (*_, second) = merged[place : place + 2]
            pairs.append((second, first) if first_is_depth else (first, second))
    return pairs
