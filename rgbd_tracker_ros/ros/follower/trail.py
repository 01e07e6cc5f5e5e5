"""Where a target was last seen well, and which way it was going."""

from __future__ import annotations

import math
from typing import NamedTuple

from rgbd_tracker_ros.core import Pose

MEMORY = 2.0  # seconds
CLEAR = 0.85  # of the best clarity in that time
LEAST_DOUBT, FADING = 3e-4, 0.3  # doubt is 1 less the confidence; seconds in which an old one grows e-fold
DEPARTURE = 0.3  # metres; a target that has moved less is taken to stand still


class Sighting(NamedTuple):
    """The pose's x axis points away from the camera."""

    stamp: float
    pose: Pose
    confidence: float = 1.0
    occluded_fraction: float = 0.0

    @property
    def clarity(self) -> float:
        return self.confidence * (1 - self.occluded_fraction)


class Trail:
    """The latest sightings, in a fixed frame whose z is up, by their stamps in seconds.

    The last few before a target is hidden are of a sliver, or of the corner that hides it. They bend its position and
    brake its velocity, so only the clear ones count.
    """

    def __init__(self) -> None:
        self._sightings: list[Sighting] = []

    def add(self, sighting: Sighting) -> None:
        self._sightings = [*(old for old in self._sightings if 0 < sighting.stamp - old.stamp < MEMORY), sighting]

    def usual_doubt(self, stamp: float) -> float:
        """The least of the last second, of which the older count for more."""
        ages = ((stamp - old.stamp, max(1 - old.confidence, LEAST_DOUBT)) for old in self._sightings)
        return min((doubt * math.exp(age / FADING) for age, doubt in ages if 0 < age < 1), default=1.0)

    @property
    def end(self) -> Pose:
        return self._clear()[-1]

    @property
    def course(self) -> float | None:
        """The direction of its last stride in radians, or None if it stood."""
        *earlier, end = self._clear()
        return next((course for pose in reversed(earlier) if (course := direction(pose, end)) is not None), None)

    def _clear(self) -> list[Pose]:
        least = CLEAR * max(sighting.clarity for sighting in self._sightings)
        return [sighting.pose for sighting in self._sightings if not sighting.clarity < least]


def direction(start: Pose, end: Pose) -> float | None:
    """In radians about z, if they are far enough apart to have one."""
    return math.atan2(end.y - start.y, end.x - start.x) if math.dist(start[:2], end[:2]) > DEPARTURE else None
