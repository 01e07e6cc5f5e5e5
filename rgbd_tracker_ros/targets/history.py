"""The last few frames, so that a slow detector's box can start on the frame that it was drawn on."""

from __future__ import annotations

from collections import deque

from rgbd_tracker_ros.core import Frame
from rgbd_tracker_ros.vision.timeline import Timeline

MAX_FRAMES = 128
MAX_BYTES = 256 << 20
NEAR_ENOUGH = 0.2  # seconds from a stamp to a frame: over half the period of the slowest camera


class History:
    """The frames of the last `seconds`, within MAX_FRAMES and MAX_BYTES."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._frames: deque[Frame] = deque()
        self._times: deque[float] = deque()  # unlike the stamps, these never step back
        self._timeline: Timeline | None = None

    @property
    def latest(self) -> Frame | None:
        return self._frames[-1] if self._frames else None

    @property
    def now(self) -> float:
        """Seconds since the first frame, by a clock that never steps back."""
        return self._times[-1] if self._times else 0.0

    def add(self, frame: Frame) -> None:
        frames, times = self._frames, self._times
        self._timeline = self._timeline or Timeline(frame)
        self._timeline.advance(frame)
        frames.append(frame)
        times.append(times[-1] + self._timeline.period if times else 0.0)
        room = min(MAX_FRAMES, MAX_BYTES // (frame.color.nbytes + frame.depth.nbytes))
        # Age counts from the frame before this one, which was the latest when any waiting selection was made.
        while len(frames) > max(room, 1) or (len(frames) > 2 and times[-2] - times[0] > self.seconds):
            frames.popleft()
            times.popleft()

    def since(self, stamp: float | None) -> list[Frame]:
        """From the frame with this stamp to the latest. No stamp, or one still to come, gives the latest alone."""
        frames = list(self._frames)
        if stamp is None:
            return frames[-1:]
        leads = [stamp - (frame.stamp or 0.0) for frame in frames]
        nearest = min(reversed(range(len(frames))), key=lambda index: abs(leads[index]))
        if abs(leads[nearest]) <= NEAR_ENOUGH:
            return frames[nearest:]
        if leads[-1] > 0:
            return frames[-1:]
        raise ValueError(
            f"its stamp is {-leads[-1]:.2f} s old, and no frame of that time is among the {len(frames)} kept; "
            "send it sooner, or with a zero stamp to mean now"
        )
