"""Selections that wait to become targets."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Tracker
from rgbd_tracker_ros.targets.loops import LoopDetector
from rgbd_tracker_ros.targets.selection import Point, Selection
from rgbd_tracker_ros.targets.target import Target

CATCH_UP_STEPS = 30  # tracker updates that one frame may spend on late selections; counted, so that a replay repeats


@dataclass
class Request:
    """A selection, and the frames that have come since the one that it was made on."""

    selection: Selection
    stamp: float | None
    tracker: Tracker  # made beforehand, so that no frame waits for its plans
    configured: Box | Point | None = None  # the selection, if it is of a place and came before any frame
    class_name: str = ""
    automatic: bool = False  # made from a detector's candidate, so nobody needs to hear of a refusal
    joined: LoopDetector | None = None  # where a configured point found nothing, perhaps in the middle of a loop
    frames: list[Frame] = field(default_factory=list)

    @property
    def steps(self) -> int:
        """The updates that catching up takes. A longer delay is covered by skipping frames."""
        return min(len(self.frames) - 1, CATCH_UP_STEPS)

    def caught_up(self, box: Box) -> Target:
        """A target that starts from this box in the first frame, and has advanced to the last."""
        indices = np.linspace(0, len(self.frames) - 1, self.steps + 1).round().astype(int)
        frame, *later_frames = (self.frames[index] for index in indices)
        target = Target(self.tracker, frame, box, self.configured)
        target.class_name = self.class_name
        for later in later_frames:
            target.settle(frame)
            target.advance(frame := later)
        return target
