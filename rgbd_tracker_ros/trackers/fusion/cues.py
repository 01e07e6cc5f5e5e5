"""The numbers by which a candidate is scored, besides those that the appearance model measures."""

from __future__ import annotations

import math
from typing import NamedTuple

from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.trackers.fusion.appearance import Candidate, Resemblance
from rgbd_tracker_ros.trackers.fusion.motion import MotionModel
from rgbd_tracker_ros.trackers.fusion.views import Match
from rgbd_tracker_ros.trackers.fusion.visibility import Visibility

RIVAL_MEMORY = 15.0  # seconds
CLOSEST_COLORS, CLOSEST_TEXTURE = 2.0, 0.4


class Extent(NamedTuple):
    """Logarithms. The first three compare the mask, in metres, with the target's usual size."""

    width: float
    height: float
    area: float
    pixels: float
    metres: float

    @classmethod
    def of(cls, candidate: Candidate, size: tuple[float, float], camera: Intrinsics) -> Extent:
        window, (left, top, right, bottom) = candidate.hypothesis.patch.window, candidate.segment.edges
        across = window.step_x * candidate.state.z / camera.fx / size[0]
        down = window.step_y * candidate.state.z / camera.fy / size[1]
        area = candidate.segment.area * across * down / candidate.visibility.in_view
        pixels, metres = min(candidate.box.area, 1e5), min(max(size[0] * size[1], 1e-3), 2.0)
        return cls(*map(math.log, ((right - left) * across, (bottom - top) * down, area, pixels, metres)))


class Baseline(NamedTuple):
    """How well the target itself usually scores."""

    usual_colors: float = 2.7
    usual_texture: float = 0.6
    usual_surroundings: float = 2.5
    usual_chroma: float = 3.0
    usual_attached: float = 0.2
    usual_holes: float = 0.1

    def with_target(self, candidate: Candidate, rate: float) -> Baseline:
        match, visibility = candidate.match, candidate.visibility
        seen = match.colors, match.texture, match.surroundings, match.chroma, visibility.attached, visibility.holes
        return Baseline(*(old + rate * (new - old) for old, new in zip(self, seen, strict=True)))


class Rivalry(NamedTuple):
    """How well the best of the other things in the room has scored."""

    rival_colors: float = 1.0
    rival_texture: float = 0.1

    def with_rivals(self, rivals: list[Candidate], elapsed: float) -> Rivalry:
        """It is capped, or else an exact copy would leave the target itself no way to be good enough."""
        kept, matches = math.exp(-elapsed / RIVAL_MEMORY), [one.match for one in rivals if one.visibility.seen > 0.4]
        return Rivalry(
            min(max([kept * self.rival_colors, *(match.colors for match in matches)]), CLOSEST_COLORS),
            min(max([kept * self.rival_texture, *(match.texture for match in matches)]), CLOSEST_TEXTURE),
        )


class Displacement(NamedTuple):
    """A candidate against the prediction from the last confirmed sighting. Most are compressed by a logarithm."""

    log_likelihood: float
    sigmas_across: float
    sizes_across: float
    sigmas_nearer: float
    sigmas_farther: float
    thicknesses_nearer: float
    unseen: float
    unmeasured: float

    @classmethod
    def of(cls, candidate: Candidate, motion: MotionModel) -> Displacement:
        own, state = motion.state, candidate.state
        across, nearer = math.hypot(state.x - own.x, state.y - own.y) * own.z / motion.camera.fx, own.z - state.z
        ratios = (
            across / motion.spread,
            3 * across / math.sqrt(own.width * own.height),
            max(nearer, 0) / motion.spread_z,
            max(-nearer, 0) / motion.spread_z,
            3 * max(nearer, 0) / own.thickness,
            10 * min(motion.unseen, 10),
            10 * min(motion.unmeasured, 10),
        )
        return cls(motion.log_likelihood(state), *map(math.log1p, ratios))


class Circumstances(NamedTuple):
    period: float  # the logarithm of its seconds
    exposed: float  # the logarithm of one more than the seconds for which the target's place has been seen empty
    is_unsteady: bool  # the camera moved in a way that could not be measured
    same_room: float  # from 0 to 1: the picture's colours against those when the target was last seen
    taken: float  # from 0 to 1: a track that is known to be something else accounts for the candidate


# What tells who a candidate is, however it got there and whatever has been learned of late; and then all the rest.
IDENTITY_CUES = (*Match._fields, *Visibility._fields, *Extent._fields, *Baseline._fields, "is_dark")
CUES = (*IDENTITY_CUES, *Resemblance._fields, *Displacement._fields, *Circumstances._fields, *Rivalry._fields)
