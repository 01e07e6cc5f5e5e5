"""What the robot should do about its target. No ROS is used, so the closed-loop benchmark runs the node's own logic."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum

from rgbd_tracker_ros.core import Pose
from rgbd_tracker_ros.ros.follower.trail import Sighting, Trail, direction

# Degrees from the target's course, positive to the side that it was turning to, since the last stride lags the turn.
LOOKS = 15, 60, -30, 15
SLACK, WALKING = 0.3, 1.8  # metres and m/s; what is seen beyond that reach of the target is somebody else
RISE = 3  # times the usual doubt, over which a sighting is not believed
DWELL = 2.0  # seconds for which each is held, since the tracker takes several frames to be sure of a target


class Mode(Enum):
    """What the robot is asked to do."""

    STOP = "stop"
    FOLLOW = "follow"  # drive up to the last sighting, and stop short of it
    SEARCH = "search"  # drive onto the last sighting, face the prediction, and look to each side


@dataclass
class Policy:
    """Chooses a Mode from the tracker's reports. Poses are in a fixed frame whose z is up.

    `now` is a steady clock's seconds, and tells whether the tracker is alive. `stamp` is a frame's seconds, and tells
    how long the target has been unseen.
    """

    timeout: float = 1.0
    search_time: float = 0.0
    min_confidence: float = 0.95

    def __post_init__(self) -> None:
        if type(self.timeout) not in (int, float) or not 0 < self.timeout < math.inf:
            raise ValueError(f"timeout must be a number of seconds above 0; got {self.timeout!r}")
        if type(self.search_time) not in (int, float) or not 0 <= self.search_time < math.inf:
            raise ValueError(f"search_time must be a number of seconds, or 0 for no search; got {self.search_time!r}")
        if type(self.min_confidence) not in (int, float) or not 0 <= self.min_confidence <= 1:
            raise ValueError(f"min_confidence must be a number from 0 to 1; got {self.min_confidence!r}")
        self._trail = Trail()
        self._stamp, self._place = math.inf, (0.0, 0.0)  # of the last sighting
        self._seen_at = self._missed_at = -math.inf
        self._unseen = 0.0
        self._prediction: Pose | None = None
        self._looks = 0  # how many of LOOKS have been taken
        self._next_look = 0.0  # in seconds unseen

    @property
    def search_goal(self) -> Pose:
        """The last sighting, turned for the next look."""
        end, course = self._trail.end, self._course() or 0.0
        side = math.copysign(1, math.sin(course - end.yaw))
        return Pose.planar(end.x, end.y, course + side * math.radians(LOOKS[self._looks]))

    def seen(self, now: float, sighting: Sighting) -> bool:
        """Gives whether to believe it."""
        stamp, pose = sighting[:2]
        if self.search_time and not self._is_credible(sighting):
            self.missed(now, stamp)
            return False
        self._trail.add(sighting)
        self._stamp, self._place, self._seen_at = stamp, pose[:2], now
        self._unseen, self._prediction, self._looks, self._next_look = 0.0, None, 0, 0.0
        return True

    def missed(self, now: float, stamp: float) -> None:
        """The tracker has looked for the target in this frame, and has not found it."""
        if stamp - self._stamp > self._unseen:  # a frame that is repeated, or late, is no sign of life
            self._unseen, self._missed_at = stamp - self._stamp, now

    def predicted(self, stamp: float, pose: Pose) -> None:
        if stamp > self._stamp:
            self._prediction = pose

    def looked(self) -> None:
        """The robot has reached `search_goal`."""
        self._looks, self._next_look = self._looks + 1, self._unseen + DWELL

    def mode(self, now: float) -> Mode:
        if self._looks == len(LOOKS) or self._unseen < self._next_look:
            return Mode.STOP
        if now - self._missed_at < self.timeout and 0 < self._unseen < self.search_time:
            return Mode.SEARCH if self._unseen >= self.timeout and self._course() is not None else Mode.FOLLOW
        return Mode.FOLLOW if max(now - self._seen_at, self._unseen) < self.timeout else Mode.STOP

    def _is_credible(self, sighting: Sighting) -> bool:
        """A sudden rise of the tracker's doubt is the first sign that somebody has stepped in."""
        elapsed, usual = sighting.stamp - self._stamp, self._trail.usual_doubt(sighting.stamp)
        is_too_far = elapsed > 0 and math.dist(sighting.pose[:2], self._place) > SLACK + WALKING * elapsed
        return not is_too_far and sighting.confidence >= max(self.min_confidence, 1 - RISE * usual)

    def _course(self) -> float | None:
        """Towards where the target should be by now. After a glimpse, only the tracker's prediction can say."""
        if self._trail.course is None and self._prediction:
            return direction(self._trail.end, self._prediction)
        return self._trail.course
