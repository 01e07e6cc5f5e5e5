"""Where a target was last seen well, and which way it was going."""

from __future__ import annotations

import math

from rgbd_tracker_ros.core import Pose

MEMORY = 2.0  # seconds
CLEAR = 0.85  # of the best clarity in that time
DEPARTURE = 0.3  # metres; a target that has moved less is taken to stand still


class Trail:
    """The latest sightings, in a fixed frame whose z is up, by their stamps in seconds.

    The last few before a target is hidden are of a sliver, or of the corner that hides it. They bend its position and
    brake its velocity, so only the clear ones count. A pose and its rating may come in either order.
    """

    def __init__(self) -> None:
        self._poses: dict[float, Pose] = {}
        self._clarity: dict[float, float] = {}

    def add(self, stamp: float, pose: Pose) -> None:
        self._poses = {then: old for then, old in self._poses.items() if 0 < stamp - then < MEMORY} | {stamp: pose}

    def rate(self, stamp: float, confidence: float, occluded_fraction: float) -> None:
        kept = {then: old for then, old in self._clarity.items() if then in self._poses}
        self._clarity = kept | {stamp: confidence * (1 - occluded_fraction)}

    @property
    def end(self) -> Pose:
        return self._clear()[-1]

    @property
    def course(self) -> float | None:
        """The direction of its last stride in radians, or None if it stood."""
        *earlier, end = self._clear()
        return next((course for pose in reversed(earlier) if (course := direction(pose, end)) is not None), None)

    def _clear(self) -> list[Pose]:
        clarity = {stamp: self._clarity.get(stamp, 0.0) for stamp in self._poses}
        least = CLEAR * max(clarity.values())
        return [pose for stamp, pose in self._poses.items() if not clarity[stamp] < least]


def direction(start: Pose, end: Pose) -> float | None:
    """In radians about z, if they are far enough apart to have one."""
    return math.atan2(end.y - start.y, end.x - start.x) if math.dist(start[:2], end[:2]) > DEPARTURE else None
