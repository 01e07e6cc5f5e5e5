"""What every source of frames offers."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import NamedTuple, TypeVar

from rgbd_tracker_ros.core import Box, Frame, Pose
from rgbd_tracker_ros.recordings.options import SourceOptions
from rgbd_tracker_ros.recordings.truth import Truth, WrongLength, read_truth

Key = TypeVar("Key")

OPTICAL_FRAME = "camera_rgb_optical_frame"  # for recordings that name none
DEFAULT_RATE = 30.0  # frames a second
MAX_LEADING_FAILURES = 10  # unusable frames before the first good one; more mean that the recording is at fault
MAX_PREFETCHED_PIXELS = 2**22  # larger frames are decoded one at a time, to bound memory


class Capture(NamedTuple):
    """A frame, with its colour image's header and its place in the recording."""

    frame: Frame
    stamp: int  # nanoseconds
    frame_id: str = OPTICAL_FRAME
    number: int = 0
    warning: str = ""  # why the frame gives no positions


Decoding = Callable[[], Capture]  # raises a ValueError if the frame cannot be used


class Recording(ABC):
    """Pairs of colour and depth, numbered from 0. Iterating streams the Frames, as often as is wanted."""

    def __init__(self, name: str, source: str | Path, options: SourceOptions) -> None:
        self.name, self.source, self.options = name, source, options
        self._warnings: set[str] = set()

    @property
    @abstractmethod
    def stamps(self) -> Sequence[int]:
        """Every frame's stamp in nanoseconds, whatever `start` and `end` say."""

    @abstractmethod
    def _decodings(self, numbers: range) -> Iterator[Decoding]:
        """For the frames with these numbers, in order."""

    @property
    def _count(self) -> int:
        return len(self.stamps)

    @property
    def numbers(self) -> range:
        """Those from the `start` option to the `end` option."""
        count, start, end = self._count, self.options.start or 0, self.options.end
        if start >= count:
            raise ValueError(f"{self.source} has the frames 0 to {count - 1}, so it cannot start at {start}")
        return range(start, count if end is None else min(end + 1, count))

    @property
    def length(self) -> int:
        return len(self.numbers)

    @cached_property
    def rate(self) -> float:
        """Frames a second."""
        periods = [later - earlier for earlier, later in pairwise(self.stamps) if later - earlier >= 10**6]
        return max(10**9 / median_low(periods), 0.01) if periods else DEFAULT_RATE

    @cached_property
    def truth(self) -> Truth:
        """The labelled frames, if any."""
        return self._read_truth(Path(self.options.truth)) if self.options.truth else self._own_truth()

    @cached_property
    def start(self) -> Box | None:
        """The target's box in the first frame that can be read, if that is labelled."""
        try:
            truth = self.truth
        except WrongLength as error:
            truth = {0: error.first}
        return truth.get(next(self.captures()).number) if truth else None

    def _own_truth(self) -> Truth:
        return {}

    def _read_truth(self, path: Path) -> Truth:
        return read_truth(path, self.stamps)

    @staticmethod
    def _pose(key: Key, look_up: Callable[[Key], Pose] | None) -> tuple[Pose | None, str]:
        """The camera's pose if there is a fixed frame, or else why it is not known."""
        try:
            return look_up(key) if look_up else None, ""
        except ValueError as error:
            return None, str(error)

    def __iter__(self) -> Iterator[Frame]:
        return (capture.frame for capture in self.captures())

    def captures(self, threads: int = 0) -> Iterator[Capture]:
        """A frame that cannot be used is skipped, as the node skips it. `threads` decode ahead of the caller."""
        numbers, faults = self.numbers, list[str]()
        decodings = self._decodings(numbers)
        first = self._first_usable(decodings, faults)
        if first.number != numbers.start:
            self._warn(f"frame {numbers.start} cannot be used, so targets start on frame {first.number}")
        small = first.frame.depth.size <= MAX_PREFETCHED_PIXELS
        yield self._reported(first)
        del first
        for decode in _prefetched(decodings, threads) if threads and small else decodings:
            try:
                yield self._reported(decode())
            except ValueError as error:
                faults.append(str(error))
        if faults:
            self._warn(f"skipped {len(faults)} of its frames, which could not be used; the first: {faults[0]}")

    def _first_usable(self, decodings: Iterator[Decoding], faults: list[str]) -> Capture:
        for decode in decodings:
            try:
                return decode()
            except ValueError as error:
                faults.append(str(error))
                if len(faults) == MAX_LEADING_FAILURES:
                    break
        raise ValueError(f"{self.source}: {faults[0] if faults else 'no frame in that range has both its images'}")

    def _reported(self, capture: Capture) -> Capture:
        if capture.warning:
            self._warn(f"no positions from frame {capture.number}: {capture.warning}", topic="positions")
        return capture

    def _warn(self, text: str, topic: str = "") -> None:
        """Once for each text or topic, however often the recording is read."""
        if (topic or text) not in self._warnings:
            self._warnings.add(topic or text)
            logging.getLogger("rgbd_tracker").warning("%s: %s", self.source, text)

    def _warn_of_unpaired(self, pairs: Sequence[tuple[int, int]], colors: int, depths: int) -> None:
        """`pairs` are indices into that many colour and depth images."""
        if pairs[0][0] and not self.options.start:
            self._warn(
                f"colour images before number {pairs[0][0]}, counting from 0, have no depth; that image is frame 0, "
                "and targets start on it"
            )
        if unpaired := colors + depths - 2 * len(pairs):
            self._warn(f"{unpaired} images had no partner within half a frame period")


def _prefetched(decodings: Iterator[Decoding], threads: int) -> Iterator[Decoding]:
    """The same decodings in the same order, each already running in a thread pool."""
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Decoding] = deque()
        for decoding in decodings:
            running.append(pool.submit(decoding).result)
            if len(running) > threads:
                yield running.popleft()
        yield from running
