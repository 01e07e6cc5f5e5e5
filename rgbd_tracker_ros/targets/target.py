"""One followed object, from its selection on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rgbd_tracker_ros.core import Box, Estimate, Frame, State, Tracker
from rgbd_tracker_ros.targets.opening import Opening
from rgbd_tracker_ros.targets.rivals import screened
from rgbd_tracker_ros.targets.selection import Point
from rgbd_tracker_ros.vision.timeline import Timeline


class Sighting(NamedTuple):
    id: str
    label: int  # the target's grey level in an image of labels, from 1
    estimate: Estimate
    seconds_unseen: float


class Target:
    """Each frame is `advance`, then perhaps `give_way`, then `settle`."""

    def __init__(self, tracker: Tracker, frame: Frame, box: Box, configured: Box | Point | None) -> None:
        self.estimate = tracker.start(frame, box)
        self.seconds_unseen = 0.0
        self.rivals: set[str] = set()  # the ids whose objects its tracker has mistaken for its own
        self.successor: Tracker | None = None  # takes over once the target is in plain view
        self._tracker = tracker
        self._last_box: Box | None = None
        self._timeline = Timeline(frame)
        self._opening = Opening(configured)
        self._opening.note(frame, box)

    @property
    def claim(self) -> float:
        """Its right to its box: an object moves little from frame to frame, while a tracker that errs jumps."""
        box, last = self.estimate.box, self._last_box
        return self.estimate.confidence + (box.overlap(last) if box and last else -1.0)

    def advance(self, frame: Frame, taken: Sequence[Box] = ()) -> None:
        """Follow the target into this frame, anywhere but into the `taken` boxes."""
        self._timeline.advance(frame)
        first, box = self._opening.recognise(frame) or (None, None)
        if first and box:
            self.estimate, self._last_box = self._tracker.start(first, box), box
        if first is not frame:
            self.estimate = self._tracker.update(screened(frame, taken) if taken else frame)

    def give_way(self, rival: str) -> None:
        self.rivals.add(rival)
        self.estimate = Estimate(State.OCCLUDED, occluded_fraction=1.0)

    def settle(self, frame: Frame) -> None:
        """Take this frame's estimate as final."""
        box = self._last_box = self.estimate.box
        self.seconds_unseen = 0.0 if box else self.seconds_unseen + self._timeline.period
        if box and self.estimate.state is State.VISIBLE:
            self.rivals.clear()
            self._opening.note(frame, box)
            if self.successor is not None:
                self.successor.start(frame, box)
                self._tracker, self.successor = self.successor, None
