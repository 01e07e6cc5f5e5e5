"""The pairs of images that wait to be tracked, and which of them are dropped."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from itertools import takewhile
from typing import Any, NamedTuple

from rclpy.node import Node

from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.ros.interfaces import steady_timer
from rgbd_tracker_ros.ros.tracker.statistics import FrameStatistics
from rgbd_tracker_ros.ros.tracker.subscription import QUEUE_DEPTH

MAX_BACKLOG = 0.1  # seconds of work that may queue up; older frames are dropped
RETRY = 0.05  # seconds between checks on a pair that is not ready


class Pair(NamedTuple):
    """A colour and a depth message, and when they were paired, by the monotonic clock."""

    color: Any
    depth: Any
    arrival: float


class FrameQueue:
    """Calls `process(pair, behind)` in order, once `is_ready(pair)`. `behind` is true if a newer pair is waiting.

    rclpy's executor takes one message from each subscription in a round, so a callback cannot see a backlog. When there
    may be one, a guard condition defers the work until a round brings no new pair.
    """

    def __init__(
        self,
        node: Node,
        statistics: FrameStatistics,
        is_ready: Callable[[Pair], bool],
        process: Callable[[Pair, bool], None],
    ) -> None:
        self._statistics, self._is_ready, self._process = statistics, is_ready, process
        self._pairs: deque[Pair] = deque()
        self._collected: int | None = None  # pairs taken since the work was deferred
        self._growing = False
        self._next_round = node.create_guard_condition(self._end_round)
        self._retry = steady_timer(node, RETRY, self.flush)
        self._retry.cancel()

    def add(self, color: Any, depth: Any) -> None:
        self._pairs.append(Pair(color, depth, time.monotonic()))
        after_gap = self._statistics.arrived(nanoseconds(color.header.stamp))
        if self._collected is not None:
            self._collected, self._growing = self._collected + 1, True
        elif after_gap or self._statistics.last_duration * QUEUE_DEPTH > MAX_BACKLOG:
            self._collected = 1
            self._next_round.trigger()
        else:
            self.flush()

    def flush(self) -> None:
        """Process what is ready. Call it when something arrives that a pair may be waiting for."""
        if self._collected is not None:
            return
        ready = len(list(takewhile(self._is_ready, self._pairs)))
        if ready < len(self._pairs):
            self._retry.reset()
        else:
            self._retry.cancel()
        for newer in reversed(range(ready)):
            pair = self._pairs.popleft()
            if newer * self._statistics.cost > MAX_BACKLOG:
                self._statistics.total["dropped"] += 1
            else:
                self._process(pair, newer > 0)

    def clear(self) -> None:
        self._pairs.clear()

    def _end_round(self) -> None:
        collected, growing, self._growing = self._collected or 0, self._growing, False
        if growing and collected < QUEUE_DEPTH:
            self._next_round.trigger()
        else:
            self._collected = None
            self._statistics.attribute_gaps(overflowed=collected >= QUEUE_DEPTH - 1)
            self.flush()
