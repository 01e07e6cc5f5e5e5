"""One followed object, from its selection on."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rgbd_tracker_ros.core import Box, Estimate, Frame, Guidable, State, Tracker
from rgbd_tracker_ros.targets.duplicates import screened
from rgbd_tracker_ros.targets.history import MAX_FRAMES
from rgbd_tracker_ros.targets.loops import LoopDetector
from rgbd_tracker_ros.targets.selection import Point
from rgbd_tracker_ros.vision.timeline import Timeline

AGREEMENT = 0.7  # the IoU above which another box leaves nothing to correct


class Sighting(NamedTuple):
    """One target in one frame."""

    id: str
    label: int  # the target's grey level in an image of labels, from 1
    estimate: Estimate
    seconds_unseen: float
    class_name: str = ""  # a detector's, if there is one


class Target:
    """A tracker and its record. Each frame is `advance`, then perhaps `correct` or `give_way`, then `settle`."""

    def __init__(self, tracker: Tracker, frame: Frame, box: Box, configured: Box | Point | None) -> None:
        self.estimate = tracker.start(frame, box)
        self.class_name = ""
        self.seconds_unseen = 0.0
        self.confused_with: set[str] = set()  # the ids whose objects its tracker has mistaken for its own
        self.successor: Tracker | None = None  # takes over once the target is in plain view
        self._tracker = tracker
        self._frame = frame
        self._trail: deque[tuple[float | None, Box | None]] = deque(maxlen=MAX_FRAMES)  # stamps and boxes
        self._last_box: Box | None = None
        self._timeline = Timeline(frame)
        self._loops = LoopDetector(configured)
        self._loops.note(frame, box)

    @property
    def priority(self) -> float:
        """Its right to its box: an object moves little from frame to frame, while a tracker that errs jumps."""
        box, last = self.estimate.box, self._last_box
        return self.estimate.confidence + (box.overlap(last) if box and last else -1.0)

    def box_in(self, frame: Frame) -> Box | None:
        """In this frame or an earlier one. Before the target began, its first box stands in."""
        if frame is self._frame or not self._trail:
            return self.estimate.box
        return next((box for stamp, box in reversed(self._trail) if stamp == frame.stamp), self._trail[0][1])

    def advance(self, frame: Frame, taken: Sequence[Box] = ()) -> None:
        """Follow the target into this frame, anywhere but into the `taken` boxes."""
        self._frame = frame
        self._timeline.advance(frame)
        first, box = self._loops.recognise(frame) or (None, None)
        if first and box:
            self.estimate, self._last_box = self._tracker.start(first, box), box
        if first is not frame:
            self.estimate = self._tracker.update(screened(frame, taken) if taken else frame)

    def correct(self, frame: Frame, box: Box) -> None:
        """Take a better box for this frame or an earlier one. It is moved on as far as the target has moved since."""
        then, now = self.box_in(frame), self.estimate.box
        if not (then and now) or then.overlap(box) > AGREEMENT:
            return
        across, down = now.w / then.w, now.h / then.h
        moved = Box(now.x + (box.x - then.x) * across, now.y + (box.y - then.y) * down, box.w * across, box.h * down)
        if (inside := moved.clipped(self._frame.shape)) is None:
            return
        if isinstance(self._tracker, Guidable):
            self._tracker.correct(inside)
        else:
            self.estimate = self._tracker.start(self._frame, inside)
        self._trail.clear()  # or boxes that are still on their way would make the same correction again
        self.estimate = replace(self.estimate, box=inside)

    def propose(self, boxes: Sequence[Box]) -> None:
        if boxes and isinstance(self._tracker, Guidable):
            self._tracker.propose(boxes)

    def give_way(self, other: str) -> None:
        self.confused_with.add(other)
        self.estimate = Estimate(State.OCCLUDED, occluded_fraction=1.0)

    def settle(self, frame: Frame) -> None:
        """Take this frame's estimate as final."""
        box = self._last_box = self.estimate.box
        self._trail.append((frame.stamp, box))
        self.seconds_unseen = 0.0 if box else self.seconds_unseen + self._timeline.period
        if box and self.estimate.state is State.VISIBLE:
            self.confused_with.clear()
            self._loops.note(frame, box)
            if self.successor is not None:
                self.successor.start(frame, box)
                self._tracker, self.successor = self.successor, None
