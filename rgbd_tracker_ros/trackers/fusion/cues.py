"""The numbers by which a candidate is scored, besides those that the appearance model measures."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.trackers.fusion.appearance import Candidate, Resemblance
from rgbd_tracker_ros.trackers.fusion.motion import MotionModel
from rgbd_tracker_ros.trackers.fusion.rivals import Rivals
from rgbd_tracker_ros.trackers.fusion.views import Likeness, Match, Signature
from rgbd_tracker_ros.trackers.fusion.visibility import Visibility
from rgbd_tracker_ros.vision.grids import weighted_mean
from rgbd_tracker_ros.vision.kernel import Row, f32
from rgbd_tracker_ros.vision.segmentation.layers import HOLE, Hypothesis
from rgbd_tracker_ros.vision.segmentation.segmenter import Segment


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
    """How well the target itself usually scores, and how much its colours can tell."""

    usual_colors: float = 2.7
    usual_texture: float = 0.6
    usual_surroundings: float = 2.5
    usual_chroma: float = 3.0
    usual_attached: float = 0.2
    usual_holes: float = 0.1
    usual_brightness: float = 0.5
    usual_saturation: float = 0.2

    def with_target(self, candidate: Candidate, rate: float) -> Baseline:
        match, visibility = candidate.match, candidate.visibility
        seen = match.colors, match.texture, match.surroundings, match.chroma, visibility.attached, visibility.holes
        pairs = zip(self, (*seen, *_tone(candidate.signature)), strict=True)
        return Baseline(*(old + rate * (new - old) for old, new in pairs))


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
    crossing: float  # from 0 to 1: it is something else, that passes before or behind the target

    @classmethod
    def of(cls, candidate: Candidate, motion: MotionModel, taken: float) -> Displacement:
        own, state = motion.state, candidate.state
        across, nearer = math.hypot(state.x - own.x, state.y - own.y) * own.z / motion.camera.fx, own.z - state.z
        ratios = (
            across / motion.spread,
            3 * across / math.sqrt(own.width * own.height),
            max(nearer, 0) / motion.spread_z,
            max(-nearer, 0) / motion.spread_z,
            3 * max(nearer, 0) / own.thickness,
            10 * min(motion.astray, 10),
            10 * min(motion.unmeasured, 10),
        )
        jump = abs(nearer) / (motion.spread_z + own.thickness / 2)
        is_other = max(taken, candidate.resemblance.distractor, 0.2 * (nearer > 0), min(jump - 1.5, 1))
        apart = min(max((abs(nearer) - motion.spread_z / 2) / own.thickness, 0), 1)
        is_in_line = own.moved_to(own.x, own.y, state.z).is_near(state, motion.camera, 1.5)
        crossing = is_other * apart * is_in_line * math.exp(-motion.unmeasured / 5)
        return cls._make((motion.log_likelihood(state), *map(math.log1p, ratios), crossing))


class Succession(NamedTuple):
    """A candidate against the last confirmed sighting, which shows a change of look before any model has learned it."""

    last_colors: float
    last_texture: float
    last_chroma: float
    last_seen: float  # the share of the target that showed then
    growth: float  # the logarithm of the ratio of their areas in metres

    @classmethod
    def of(cls, candidate: Candidate, last: Glimpse) -> Succession:
        growth = math.log(Glimpse.of(candidate).area / last.area)
        return cls(*candidate.signature.likeness(last.signature), last.seen, min(max(growth, -2), 2))


class Glimpse(NamedTuple):
    """What is kept of the last confirmed sighting. `area` is its mask's pixels, were it a metre away."""

    signature: Signature
    seen: float
    area: float

    @classmethod
    def of(cls, candidate: Candidate) -> Glimpse:
        area = _area(candidate.hypothesis, candidate.segment, candidate.state.z)
        return cls(candidate.signature, candidate.visibility.seen, area)


class Circumstances(NamedTuple):
    is_dark: bool
    period: float  # the logarithm of its seconds
    exposed: float  # the logarithm of one more than the seconds for which the target's place has been seen empty
    is_unsteady: bool  # the camera moved in a way that could not be measured
    same_room: float  # from 0 to 1: the picture's colours against those when the target was last seen
    taken: float  # from 0 to 1: a track that is known to be something else accounts for the candidate
    is_followed: bool  # it is in the predicted place of a target that is not being searched for


# What tells who a candidate is, however it got there and whatever has been learned of late; and then all the rest.
IDENTITY_CUES = (*Match._fields, *Visibility._fields, *Extent._fields, *Baseline._fields, "is_dark")
RIVAL_CUES = "rival_colors", "rival_texture", *(f"impostor_{name}" for name in Likeness._fields)
RECENT_CUES = *Resemblance._fields, *Succession._fields, *Displacement._fields
CUES = *IDENTITY_CUES, *RECENT_CUES, *Circumstances._fields[1:], *RIVAL_CUES


class Record(NamedTuple):
    """What the tracker has found out so far, against which a candidate is judged."""

    baseline: Baseline
    last: Glimpse
    rivals: Rivals

    @classmethod
    def at_first(cls, view: Signature, first: Hypothesis, segment: Segment) -> Record:
        baseline = Baseline(*Baseline()[:5], weighted_mean(first.layers[HOLE], segment.mask), *_tone(view))
        return cls(baseline, Glimpse(view, 1.0, _area(first, segment, first.state.z)), Rivals())


def cues_of(candidate: Candidate, record: Record, extent: Extent, motion: MotionModel, now: Circumstances) -> Row:
    """In the order of CUES."""
    baseline, last, rivals = record
    identity = *candidate.match, *candidate.visibility, *extent, *baseline, now.is_dark
    recent = *candidate.resemblance, *Succession.of(candidate, last), *Displacement.of(candidate, motion, now.taken)
    return np.array((*identity, *recent, *now[1:], *rivals[:2], *rivals.likeness(candidate.signature)), f32)


def _area(hypothesis: Hypothesis, segment: Segment, z: float) -> float:
    window = hypothesis.patch.window
    return max(segment.area, 1) * window.step_x * window.step_y * z**2


def _tone(signature: Signature) -> tuple[float, float]:
    """Its mean brightness and saturation."""
    bands = signature.tones.tolist()
    cells = sum(count for *_, count in bands) + 1e-3
    brightness = sum(count * luma for luma, _, _, count in bands)
    return brightness / cells, sum(count * math.hypot(a, b) for _, a, b, count in bands) / cells
