"""What every source of frames offers."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from rgbd_tracker_ros.core import Box, Frame, Intrinsics

OPTICAL_FRAME = "camera_rgb_optical_frame"  # for recordings that name none
DEFAULT_RATE = 30.0


@dataclass(frozen=True)
class SourceOptions:
    """What the user can say about a recording that does not say it itself."""

    color_topic: str | None = None
    depth_topic: str | None = None
    camera_info_topic: str | None = None
    assume_registered: bool = False
    rate: float | None = None  # of pictures without stamps
    intrinsics: Intrinsics | None = None

    def __post_init__(self) -> None:
        if self.rate is not None and not 0.01 <= self.rate <= 1000:
            raise ValueError(f"the rate must be from 0.01 to 1000 frames a second; got {self.rate}")


class Capture(NamedTuple):
    """A frame, with its colour image's header."""

    frame: Frame
    stamp: int  # nanoseconds
    frame_id: str = OPTICAL_FRAME


Decoding = Callable[[], Capture]


class Recording(ABC):
    """Iterating streams the Frames, from the first, as often as is wanted."""

    name: str
    length: int | None  # a bag's is the most that it can give, since some images may find no partner

    @abstractmethod
    def captures(self, threads: int = 0) -> Iterator[Capture]:
        """`threads` decode compressed pictures ahead of the caller; the frames are the same with any number."""

    def __iter__(self) -> Iterator[Frame]:
        return (capture.frame for capture in self.captures())

    @cached_property
    def truth(self) -> list[Box | None] | None:
        """The target's box in each frame, if the recording is labelled."""
        return None

    @cached_property
    def start(self) -> Box | None:
        """The target's box in the first frame, if known."""
        return None

    @cached_property
    def rate(self) -> float:
        """Frames a second, going by the first few."""
        stamps = (capture.stamp for capture in islice(self.captures(), 10))
        periods = [later - earlier for earlier, later in pairwise(stamps) if later - earlier >= 10**6]
        return max(10**9 / median_low(periods), 0.01) if periods else DEFAULT_RATE


def prefetched(decodings: Iterable[Decoding], threads: int) -> Iterator[Decoding]:
    """The same decodings in the same order, each already under way."""
    if not threads:
        yield from decodings
        return
    with ThreadPoolExecutor(threads) as pool:
        under_way: deque[Decoding] = deque()
        for decoding in decodings:
            under_way.append(pool.submit(decoding).result)
            if len(under_way) > threads:
                yield under_way.popleft()
        yield from under_way


def natural_order(path: Path) -> list[str | int]:
    """A key that sorts 9.png before 10.png."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(path).lower()))]


def listing(folder: Path) -> dict[str, Path]:
    """A folder's entries by lower-case name, in natural order, without hidden ones such as macOS's `._1.png`."""
    return {path.name.lower(): path for path in sorted(folder.iterdir(), key=natural_order) if path.name[0] != "."}
