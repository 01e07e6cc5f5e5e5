"""Predict, search, judge, follow, learn."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import cycle

import numpy as np

from rgbd_tracker_ros.core import Box, Estimate, Frame, Silhouette, State
from rgbd_tracker_ros.trackers.fusion.body import Body
from rgbd_tracker_ros.trackers.fusion.course import Course
from rgbd_tracker_ros.trackers.fusion.first_sight import has_depth
from rgbd_tracker_ros.trackers.fusion.judge import Judge, probability
from rgbd_tracker_ros.trackers.fusion.model import Candidate, Model
from rgbd_tracker_ros.trackers.fusion.parameters import FusionParameters
from rgbd_tracker_ros.trackers.fusion.search import PROPOSALS, SURE, Search
from rgbd_tracker_ros.trackers.fusion.survey import Survey
from rgbd_tracker_ros.trackers.fusion.template import Template
from rgbd_tracker_ros.vision.position import PositionEstimator
from rgbd_tracker_ros.vision.reporting import nearer_share, seen
from rgbd_tracker_ros.vision.sampling import sample_depth
from rgbd_tracker_ros.vision.timeline import Timeline

LEARNABLE = 2.0  # log odds
LESSON, SCOUTING = 0.15, 0.3  # seconds between; at video rate, one frame has little to add to the last
VIDEO = 0.04  # seconds; frames that come faster than this share out the searching
GUESSED_DEPTH = 2.0  # metres, for a target that gives none
EMPTY = 1.0  # seconds for which its place must be seen empty before the target is lost


class Fusion:
    def __init__(self, parameters: FusionParameters) -> None:
        self._parameters, self._template = parameters, Template()
        self._timeline: Timeline | None = None

    def start(self, frame: Frame, box: Iterable[float]) -> Estimate:
        box, camera = Box.checked(box, frame.shape), frame.camera
        guess = Body.filling(box, GUESSED_DEPTH, camera)
        self._timeline, self._estimator, self._judge = Timeline(frame), PositionEstimator(), Judge()
        self._survey = Survey(frame, has_depth(sample_depth(frame, guess.window(camera))))
        self._model = Model(self._survey, guess, camera, self._template)
        body, silhouette = self._model.first
        self._course = Course(body, camera, self._parameters.agility)
        self._search = Search(self._survey, self._model, self._course, self._judge)
        self._turns = cycle(slice(rank, rank + 1) for rank in range(PROPOSALS))
        self._is_calm = False
        self._untaught = self._unscouted = 0.0  # seconds
        self._survey.bystanders.mark(silhouette, box, body, self._model.habits.holes > 0.5, 1.0)
        self._search.for_rivals(box, 3, 0.0)
        return seen(frame, box, silhouette, 1.0, 0.0, self._estimator if self._survey.use_depth else None)

    def update(self, frame: Frame) -> Estimate:
        period = self._predict(frame)
        candidate, log_odds = self._search.for_target(next(self._turns) if period < VIDEO else slice(None))
        self._is_calm = candidate is not None and log_odds >= SURE and self._judge.is_alone(candidate.evidence)
        if candidate is None or probability(log_odds) < self._parameters.min_confidence:
            return self._miss(frame, period)
        silhouette = Silhouette(candidate.segment.mask, candidate.view.patch.window, frame.shape)
        self._follow(candidate, silhouette, log_odds, period)
        self._learn(candidate, log_odds, period)
        account = candidate.evidence.account
        estimator = self._estimator if self._survey.use_depth and account.has_depth else None
        return seen(frame, candidate.box, silhouette, probability(log_odds), account.hidden, estimator)

    def _predict(self, frame: Frame) -> float:
        """Bring the survey and the course up to this frame, and give the time since the last."""
        if self._timeline is None:
            raise ValueError("the tracker has no target: call start before update")
        self._timeline.advance(frame)
        period = self._timeline.period
        self._course.zoom(*self._timeline.zoom)
        self._course.advance(period, self._survey.advance(frame, period, self._is_calm))
        return period

    def _miss(self, frame: Frame, period: float) -> Estimate:
        """Say why the target is not seen, from what is in its place."""
        body, box = self._course.body, self._course.body.box(self._course.camera)
        inside = box.clipped(frame.shape)
        outside = 1 - (0.0 if inside is None else inside.area / box.area)
        hidden = nearer_share(frame, box, body.z - body.thickness) if self._survey.use_depth else 0.0
        self._judge.note_miss(period, hidden + outside)
        self._course.body = self._model.shape.relaxed(body, period)
        if self._course.unseen > self._parameters.lost_after or self._judge.exposed > EMPTY:
            return Estimate(State.LOST)
        return Estimate(State.OUT_OF_VIEW) if outside > hidden else Estimate(State.OCCLUDED, occluded_fraction=1.0)

    def _follow(self, candidate: Candidate, silhouette: Silhouette, log_odds: float, period: float) -> None:
        course, account = self._course, candidate.evidence.account
        self._judge.note_sighting(candidate.evidence, log_odds, course.unseen - period, period)
        body = self._model.fit(candidate, course.camera, self._rate(period, log_odds))
        course.correct(candidate.body, body, account.seen, account.has_depth)
        if self._survey.age == 0:
            sureness = self._judge.trust * probability(log_odds) ** 2 * min(2 * account.seen, 1)
            extent, rate = candidate.box.union(body.box(course.camera)), sureness * period / (period + 0.1)
            self._survey.bystanders.mark(silhouette, extent, body, account.holes > 0.5, rate)

    def _learn(self, candidate: Candidate, log_odds: float, period: float) -> None:
        self._untaught, self._unscouted = self._untaught + period, self._unscouted + period
        is_fit_to_teach = log_odds > LEARNABLE and self._judge.trust > 0.6 and candidate.evidence.account.seen > 0.3
        if self._untaught >= LESSON and is_fit_to_teach and self._survey.age == 0:
            rate, self._untaught = self._rate(min(self._untaught, LESSON + period), log_odds), 0.0
            self._model.learn(candidate, self._course.body, self._course.camera, rate)
            self._judge.learn(candidate.evidence, rate)
            if not self._survey.use_depth:
                self._adopt_depth()
        if self._unscouted >= SCOUTING * (2 if period < VIDEO else 1) and log_odds >= SURE:
            self._search.for_rivals(candidate.box, 1, self._unscouted)
            self._unscouted = 0.0

    def _rate(self, elapsed: float, log_odds: float) -> float:
        """The share of a model to replace. It goes by time, so that any frame rate learns alike."""
        elapsed = min(elapsed, 0.4)
        return probability(log_odds) ** 2 * elapsed / (elapsed + self._parameters.memory)

    def _adopt_depth(self) -> None:
        """A target that was chosen without depth gets its true size once it gives some."""
        body = self._course.body
        readings = sample_depth(self._survey.frame, body.window(self._course.camera))[self._model.shape.expected > 0.6]
        if readings.size and np.mean(readings > 0) > 0.7:
            factor = float(np.median(readings[readings > 0])) / body.z
            self._model.shape.rescale(factor)
            self._course.body, self._survey.use_depth = body.scaled(factor), True
