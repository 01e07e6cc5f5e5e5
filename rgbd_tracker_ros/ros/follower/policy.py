"""What the robot should do about its target. No ROS is used, so the closed-loop benchmark runs the node's own logic."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum

from rgbd_tracker_ros.core import Pose

DEPARTURE = 0.3  # metres; a prediction nearer than this to the last sighting says that the target still stands there
# Degrees from the prediction, positive to the side that the target was turning to. A velocity lags a turn, so the
# prediction errs towards straight on.
LOOKS = 0, 50, 100, -50


class Mode(Enum):
    """What the robot is asked to do."""

    STOP = "stop"
    FOLLOW = "follow"  # drive up to the last sighting, and stop short of it
    SEARCH = "search"  # drive onto the last sighting, face the prediction, and look to each side


@dataclass
class Policy:
    """Chooses a Mode from the tracker's reports. Places are x and y in metres, in a fixed frame whose z is up.

    `now` is a steady clock's seconds, and tells whether the tracker is alive. `stamp` is a frame's seconds, and tells
    how long the target has been unseen.
    """

    timeout: float = 1.0
    search_time: float = 0.0

    def __post_init__(self) -> None:
        if type(self.timeout) not in (int, float) or not 0 < self.timeout < math.inf:
            raise ValueError(f"timeout must be a number of seconds above 0; got {self.timeout!r}")
        if type(self.search_time) not in (int, float) or not 0 <= self.search_time < math.inf:
            raise ValueError(f"search_time must be a number of seconds, or 0 for no search; got {self.search_time!r}")
        self._sighting, self._stamp = Pose(), math.inf  # the last one
        self._seen_at = self._missed_at = -math.inf
        self._unseen = 0.0
        self._course: float | None = None  # radians, from the sighting to the prediction
        self._looks = 0  # how many of LOOKS have been taken

    @property
    def search_goal(self) -> Pose:
        """The last sighting, turned for the next look."""
        course = self._course or 0.0
        side = math.copysign(1, math.sin(course - self._sighting.yaw))
        return Pose.planar(self._sighting.x, self._sighting.y, course + side * math.radians(LOOKS[self._looks]))

    def seen(self, now: float, stamp: float, pose: Pose) -> None:
        """The pose's x axis points away from the camera."""
        self._sighting, self._stamp, self._seen_at = pose, stamp, now
        self._unseen, self._course, self._looks = 0.0, None, 0

    def missed(self, now: float, stamp: float) -> None:
        """The tracker has looked for the target in this frame, and has not found it."""
        if stamp - self._stamp > self._unseen:  # a frame that is repeated, or late, is no sign of life
            self._unseen, self._missed_at = stamp - self._stamp, now

    def predicted(self, stamp: float, x: float, y: float) -> None:
        if stamp > self._stamp and math.dist((x, y), self._sighting[:2]) > DEPARTURE:
            self._course = math.atan2(y - self._sighting.y, x - self._sighting.x)

    def looked(self) -> None:
        """The robot has reached `search_goal`."""
        self._looks += 1

    def mode(self, now: float) -> Mode:
        if now - self._missed_at < self.timeout and 0 < self._unseen < self.search_time and self._looks < len(LOOKS):
            return Mode.SEARCH if self._course is not None and self._unseen >= self.timeout else Mode.FOLLOW
        return Mode.FOLLOW if max(now - self._seen_at, self._unseen) < self.timeout else Mode.STOP
