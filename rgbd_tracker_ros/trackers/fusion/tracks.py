"""Each thing that has passed for the target is followed as a track, so that evidence about it adds up."""

from __future__ import annotations

import math

from rgbd_tracker_ros.trackers.fusion.config import IdentityConfig
from rgbd_tracker_ros.trackers.fusion.motion import MotionModel
from rgbd_tracker_ros.trackers.fusion.scorer import Sighting
from rgbd_tracker_ros.vision.kernel import Stack
from rgbd_tracker_ros.vision.segmentation.state import TargetState

SAME_VIEW, OTHER_VIEW = 0.9, 0.6  # texture correlations between which a sighting counts as part of a new view
FRESH = 0.7  # seconds


class Track:
    """One thing's motion, and running means of the log odds that it is the target.

    `looks` is from the bank of views alone. `prior` is what all other cues add; it stops changing once the track is
    confirmed, since keeping to its own course says nothing of who it is. `exclusion`, from 0 to 1, is how surely it
    has been in sight together with the target.
    """

    def __init__(self, motion: MotionModel, config: IdentityConfig) -> None:
        self.motion, self._config = motion, config
        self.looks = self.prior = self.exclusion = 0.0
        self.frames, self._views, self._weight = 0, 1.0, 0.0
        self.beside: Track | None = None  # the confirmed track, as of when they were last in sight together
        self._last_view: Stack | None = None

    @property
    def evidence(self) -> float:
        """Log odds. Frames that repeat one view average out its noise, but only new views add to it, for or against."""
        config = self._config
        beyond = self.looks - min(max(self.looks, config.poor_looks), config.good_looks)
        gathered = config.view_gain * math.log(self._views) * min(beyond, 2 * (1 - self.exclusion))
        doubts = config.single_frame / self.frames + config.excluded * self.exclusion
        return self.looks + self.prior + gathered - doubts

    @property
    def was_turned_down(self) -> bool:
        """After a good look."""
        return self._weight > 0.5 and self.evidence < 0

    def observe(self, sighting: Sighting, is_confirmed: bool) -> None:
        """A fragment weighs little against a whole view."""
        seen, self.frames = sighting.candidate.visibility.seen, self.frames + 1
        self._weight = seen**2 + self._weight * (1 - (0.2 if is_confirmed else 0.6) * seen)
        rate = seen**2 / self._weight
        self.looks += rate * (sighting.looks - self.looks)
        if not is_confirmed:
            self.prior += rate * (sighting.log_odds - sighting.looks - self.prior)
            self.exclusion = max(self.exclusion, sighting.candidate.resemblance.distractor**2)  # a little is mere spill
        signature = sighting.candidate.signature
        if self._last_view is None:
            self._last_view = signature.aligned()
        elif (likeness := signature.texture_match(self._last_view)) < SAME_VIEW:
            self._views += min((SAME_VIEW - likeness) / (SAME_VIEW - OTHER_VIEW), 1)
            self._last_view = signature.aligned()

    def closeness(self, state: TargetState) -> float:
        """From 0 to 1: whether something in this state is this thing."""
        motion, own = self.motion, self.motion.state
        across, down = (state.x - own.x) * own.z / motion.camera.fx, (state.y - own.y) * own.z / motion.camera.fy
        distance = (across / (0.4 * own.width + motion.spread)) ** 2 + (down / (0.4 * own.height + motion.spread)) ** 2
        return math.exp(-distance - ((state.z - own.z) / (0.5 * own.thickness + motion.spread_z)) ** 2)

    def claim(self, state: TargetState) -> float:
        """Its closeness, fading while it is unseen: as its spread widens, everything comes to be close to it."""
        return self.closeness(state) / (1 + (self.motion.unseen / FRESH) ** 2)
