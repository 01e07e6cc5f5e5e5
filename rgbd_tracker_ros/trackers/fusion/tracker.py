"""Predict, search, score, decide, learn."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from rgbd_tracker_ros.core import Box, Estimate, Frame, Silhouette, State, Window
from rgbd_tracker_ros.trackers.fusion.appearance import AppearanceModel
from rgbd_tracker_ros.trackers.fusion.config import FusionConfig
from rgbd_tracker_ros.trackers.fusion.context import FrameContext
from rgbd_tracker_ros.trackers.fusion.correlation_filter import CorrelationFilter
from rgbd_tracker_ros.trackers.fusion.cues import Circumstances, Extent, Glimpse, Record, cues_of
from rgbd_tracker_ros.trackers.fusion.glance import Glance
from rgbd_tracker_ros.trackers.fusion.identity import Identity, Phase, are_apart, probability
from rgbd_tracker_ros.trackers.fusion.motion import MotionModel
from rgbd_tracker_ros.trackers.fusion.parameters import FusionParameters
from rgbd_tracker_ros.trackers.fusion.rivals import Rivals
from rgbd_tracker_ros.trackers.fusion.scorer import CandidateScorer, Sighting, stakes
from rgbd_tracker_ros.trackers.fusion.search import Search
from rgbd_tracker_ros.vision.grids import weighted_mean
from rgbd_tracker_ros.vision.kernel import f32
from rgbd_tracker_ros.vision.position import PositionEstimator
from rgbd_tracker_ros.vision.reporting import nearer_share, seen
from rgbd_tracker_ros.vision.sampling import sample_depth
from rgbd_tracker_ros.vision.segmentation.layers import Hypothesis
from rgbd_tracker_ros.vision.segmentation.prompts import GUESSED_DEPTH, segment_box
from rgbd_tracker_ros.vision.segmentation.segmenter import Segmenter
from rgbd_tracker_ros.vision.segmentation.state import BOX, TargetState
from rgbd_tracker_ros.vision.timeline import Timeline

EMPTY = 1.0  # seconds for which its place must be seen empty before the target is lost


class Fusion:
    """The default tracker. Training and experiments pass their own `config`, `segmenter` and `scorer`."""

    def __init__(
        self,
        parameters: FusionParameters,
        config: FusionConfig | None = None,
        segmenter: Segmenter | None = None,
        scorer: CandidateScorer | None = None,
    ) -> None:
        self._parameters, self._config = parameters, config or FusionConfig()
        self._segmenter, self._scorer = segmenter or Segmenter(), scorer or CandidateScorer()
        self._filter = CorrelationFilter()
        self._timeline: Timeline | None = None

    def start(self, frame: Frame, box: Iterable[float]) -> Estimate:
        box, camera, config = Box.checked(box, frame.shape), frame.camera, self._config
        state = TargetState.filling(box, GUESSED_DEPTH, camera)
        has_depth = weighted_mean((sample_depth(frame, state.window(camera)) > 0).astype(f32), BOX) > 0.3
        self._timeline, self._position = Timeline(frame), PositionEstimator()
        self._context = context = FrameContext(frame, has_depth, config.context)
        patch = context.patch(state.window(camera))
        state, segment = segment_box(self._segmenter, patch, state)
        first = Hypothesis.of(state, patch, segment.mask)
        self._appearance = AppearanceModel(context, first, segment, self._segmenter, self._filter, config.appearance)
        self._record, self._last_picture = Record.at_first(self._appearance.first_view, first, segment), context.picture
        self._checkpoint = self._appearance.checkpoint()
        threshold = math.log(self._parameters.min_confidence / (1 - self._parameters.min_confidence))
        self._identity = Identity(MotionModel(state, camera, self._parameters.agility), threshold, config.identity)
        self._search = Search(context, self._identity, config.search)
        self._frame, self._is_calm = frame, False
        self._glance: Glance | None = None
        self._exposed = self._untaught = self._unexamined = 0.0  # seconds
        silhouette = Silhouette(segment.mask, patch.window, frame.shape)
        context.distractors.mark(silhouette, box, state, self._record.baseline.usual_holes > 0.5, 1.0)
        return seen(frame, box, silhouette, 1.0, 0.0, self._position if has_depth else None)

    def update(self, frame: Frame) -> Estimate:
        if self._timeline is None:
            raise ValueError("the tracker has no target: call start before update")
        self._timeline.advance(frame)
        self._frame, self._unexamined = frame, self._unexamined + self._timeline.period
        is_fresh = self._unexamined < self._config.glance.shelf_life
        if self._glance and is_fresh and (estimate := self._glance.follow(frame)):
            return estimate
        estimate = self._examine(frame, self._predict(self._timeline))
        return self._position.with_prediction(frame, estimate)

    def _examine(self, frame: Frame, period: float) -> Estimate:
        unscouted, (expected, elsewhere) = self._search.unscouted, self._look_around(period)
        sighting = self._identity.decide(expected, elsewhere)
        if self._identity.was_mistaken:
            self._appearance = self._checkpoint.checkpoint()
            if sighting:  # the labels were given while something else was taken for the target
                self._context.distractors.clear()
                self._record = self._record._replace(rivals=Rivals())
        if sighting is None:
            return self._miss(frame, period)
        estimate = self._follow(frame, sighting, period)
        self._learn(sighting, period)
        if self._search.unscouted == 0 and self._identity.sureness * estimate.confidence > 0.9:
            rivals = [other.candidate for other in elsewhere if are_apart(other.candidate, sighting.candidate)]
            self._record = self._record._replace(rivals=self._record.rivals.with_candidates(rivals, min(unscouted, 1)))
        return estimate

    def correct(self, box: Box) -> None:
        if self._timeline and self._unexamined:
            self._predict(self._timeline)
        self._glance = None
        context, motion = self._context, self._identity.target.motion
        state = TargetState.filling(Box.checked(box, context.frame.shape), motion.state.z, motion.camera)
        patch = context.patch(state.window(motion.camera))
        state, segment = segment_box(self._segmenter, patch, state)
        if self._identity.phase is not Phase.SECURE:
            self._appearance = self._checkpoint.checkpoint()
        self._identity.vouch(state)
        self._exposed, silhouette = 0.0, Silhouette(segment.mask, patch.window, context.frame.shape)
        context.distractors.mark(silhouette, box, state, self._record.baseline.usual_holes > 0.5, 1.0)

    def propose(self, boxes: Sequence[Box]) -> None:
        own, self._search.suggested = self._identity.target.motion.state, []
        for box in boxes if self._identity.target.motion.unseen else ():
            depth = sample_depth(self._context.frame, Window.over(Box.around(*box.centre, box.w / 2, box.h / 2), 5, 5))
            is_known = self._context.use_depth and (depth > 0).any()
            self._search.suggested.append(
                own.moved_to(*box.centre, float(np.median(depth[depth > 0])) if is_known else own.z)
            )

    def _predict(self, timeline: Timeline) -> float:
        """Bring the context and every track up to the latest frame, and give the seconds since they last were."""
        period, self._unexamined, self._glance = self._unexamined, 0.0, None
        self._context.advance(self._frame, period, self._is_calm)
        self._identity.predict(period, timeline.zoom, self._context.ego_motion)
        self._search.advance(period, timeline.period)
        for passer in self._identity.passers():
            self._context.distractors.mark_passer(passer, self._identity.target.motion.state.z)
        return period

    def _look_around(self, period: float) -> tuple[Sighting | None, list[Sighting]]:
        """The best of what is in the predicted place, and all else that was examined."""
        place = self._search.expected()
        looks = [self._look(place, place.spread_z, period)] if place else []
        if place and looks[0] and self._search.is_in_the_way(looks[0]):
            looks.append(self._look(place, 0.0, period))
        found = sorted(filter(None, looks), key=lambda sighting: sighting.log_odds)
        expected = found.pop() if found else None
        places = self._search.elsewhere(expected, len(looks), self._appearance.colors.overall)
        return expected, [*found, *filter(None, (self._look(other, other.spread_z, period) for other in places))]

    def _look(self, place: MotionModel, spread_z: float, period: float) -> Sighting | None:
        context, motion = self._context, self._identity.target.motion
        candidate = self._appearance.examine(place.state, place.camera, place.spread, spread_z)
        if candidate is None:
            return None
        now = Circumstances(
            context.exposure.is_dark,
            math.log(min(max(period, 1 / 30), 0.5)),
            math.log1p(min(self._exposed, 10)),
            not context.ego_motion.is_known,
            1.0 if place is motion and motion.unseen <= period else context.picture.resemblance(self._last_picture),
            self._identity.taken(candidate.state),
            place is motion and self._identity.phase is not Phase.SEARCHING,
        )
        extent = Extent.of(candidate, self._appearance.shape.size, motion.camera)
        cues = cues_of(candidate, self._record, extent, motion, now)
        sighting = self._scorer.score(candidate, cues)
        return sighting._replace(log_odds=sighting.log_odds + stakes(cues, self._config.identity))

    def _miss(self, frame: Frame, period: float) -> Estimate:
        """Say why the target is not seen, from what is in its place."""
        motion, self._is_calm = self._identity.target.motion, False
        state, box = motion.state, motion.state.box(motion.camera)
        inside = box.clipped(frame.shape)
        outside = 1 - (0.0 if inside is None else inside.area / box.area)
        hidden = nearer_share(frame, box, state.z - state.thickness) if self._context.use_depth else 0.0
        self._exposed += period * max(1 - hidden - outside, 0.1)
        motion.state = self._appearance.shape.relaxed(state, period)
        if motion.unseen > self._parameters.lost_after or self._exposed > EMPTY:
            return Estimate(State.LOST)
        return Estimate(State.OUT_OF_VIEW) if outside > hidden else Estimate(State.OCCLUDED, occluded_fraction=hidden)

    def _follow(self, frame: Frame, sighting: Sighting, period: float) -> Estimate:
        context, identity, (candidate, log_odds, _) = self._context, self._identity, sighting
        motion, visibility, rate = identity.target.motion, candidate.visibility, self._rate(period, log_odds)
        state = self._appearance.shape.fitted(
            candidate.state, candidate.hypothesis, candidate.segment, visibility, motion.camera, rate
        )
        motion.correct(candidate.state, state, visibility.seen, visibility.has_depth)
        self._exposed, self._last_picture = 0.0, context.picture
        self._record = self._record._replace(last=Glimpse.of(candidate))
        self._is_calm = log_odds >= self._config.search.sure and visibility.hidden < self._config.glance.most_hidden
        silhouette = Silhouette(candidate.segment.mask, candidate.hypothesis.patch.window, frame.shape)
        sureness = identity.sureness * probability(log_odds) ** 2 * min(2 * visibility.seen, 1)
        extent, rate = candidate.box.union(state.box(motion.camera)), sureness * period / (period + 0.1)
        context.distractors.mark(silhouette, extent, state, visibility.holes > 0.5, rate)
        position = self._position if context.use_depth and visibility.has_depth else None
        confidence = probability(min(log_odds, identity.belief))
        report = partial(seen, confidence=confidence, occluded_fraction=visibility.hidden, estimator=position)
        config = self._config.glance
        if self._is_calm and config.glances and self._timeline and self._timeline.period < config.shelf_life:
            self._glance = Glance(frame, candidate, report, config)
        return report(frame, candidate.box, silhouette)

    def _learn(self, sighting: Sighting, period: float) -> None:
        config, identity, (candidate, log_odds, looks) = self._config.appearance, self._identity, sighting
        self._untaught += period
        is_fit_to_teach = min(log_odds, identity.belief) > config.learnable and candidate.visibility.seen > 0.3
        if self._untaught < config.update_interval or not is_fit_to_teach:
            return
        rate, self._untaught = self._rate(min(self._untaught, config.update_interval + period), log_odds), 0.0
        is_sure = identity.phase is Phase.SECURE and log_odds > config.sure and looks > config.bankable
        is_sure &= candidate.segment.quality > config.bankable_quality
        self._appearance.learn(candidate, identity.target.motion.state, identity.target.motion.camera, rate, is_sure)
        if not self._context.use_depth:
            self._adopt_depth()
        if is_sure:
            self._checkpoint = self._appearance.checkpoint()
            baseline = self._record.baseline.with_target(candidate, rate * candidate.visibility.seen)
            self._record = self._record._replace(baseline=baseline)

    def _rate(self, elapsed: float, log_odds: float) -> float:
        """The share of a model to replace. It goes by time, so that any frame rate learns alike."""
        elapsed = min(elapsed, 0.4)
        return probability(log_odds) ** 2 * elapsed / (elapsed + self._parameters.memory)

    def _adopt_depth(self) -> None:
        """A target that was chosen without depth gets its true size once it gives some."""
        motion = self._identity.target.motion
        depth = sample_depth(self._context.frame, motion.state.window(motion.camera))
        readings = depth[self._appearance.shape.expected > 0.6]
        if readings.size and np.mean(readings > 0) > 0.7:
            factor = float(np.median(readings[readings > 0])) / motion.state.z
            self._appearance.rescale(factor)
            motion.state, self._context.use_depth = motion.state.scaled(factor), True
            self._checkpoint = self._appearance.checkpoint()
