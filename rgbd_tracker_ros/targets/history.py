"""The last few frames, so that a slow detector's box can start on the frame that it was drawn on."""

from __future__ import annotations

from collections import deque

from rgbd_tracker_ros.core import Frame

MAX_FRAMES = 128
MAX_BYTES = 256 << 20
NEAR_ENOUGH = 0.1  # seconds: a box stamped so shortly before the oldest frame still fits it


class History:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._frames: deque[Frame] = deque()

    @property
    def latest(self) -> Frame | None:
        return self._frames[-1] if self._frames else None

    def add(self, frame: Frame) -> None:
        """Stamps only ever rise in here: after a step back, the older frames' stamps mean nothing."""
        frames = self._frames
        if frames and _stamp(frame) <= _stamp(frames[-1]):
            frames.clear()
        frames.append(frame)
        room = min(MAX_FRAMES, MAX_BYTES // (frame.color.nbytes + frame.depth.nbytes))
        # The frame before this one stays however long ago it came: a paused recording's last picture can be chosen.
        while len(frames) > 2 and (len(frames) > room or _stamp(frames[-2]) - _stamp(frames[0]) > self.seconds):
            frames.popleft()

    def since(self, stamp: float | None) -> list[Frame]:
        """From the frame nearest this stamp to the latest. No stamp, or a later one, gives the latest alone."""
        frames = list(self._frames)
        if stamp is None:
            return frames[-1:]
        if stamp < _stamp(frames[0]) - NEAR_ENOUGH:
            raise ValueError(
                f"its stamp is {_stamp(frames[-1]) - stamp:.2f} s old, and the frames kept go back "
                f"{_stamp(frames[-1]) - _stamp(frames[0]):.2f} s; send it sooner, or with a zero stamp to mean now"
            )
        return frames[min(range(len(frames)), key=lambda index: abs(_stamp(frames[index]) - stamp)) :]


def _stamp(frame: Frame) -> float:
    return frame.stamp or 0.0
