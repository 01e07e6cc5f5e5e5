"""Predict, examine, judge, learn."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from rgbd_tracker_ros.core import Box, Estimate, Frame, Silhouette, State
from rgbd_tracker_ros.trackers.fusion.body import Body
from rgbd_tracker_ros.trackers.fusion.course import Course
from rgbd_tracker_ros.trackers.fusion.evidence import Judge, W
from rgbd_tracker_ros.trackers.fusion.first_sight import has_depth
from rgbd_tracker_ros.trackers.fusion.model import Candidate, Model
from rgbd_tracker_ros.trackers.fusion.parameters import FusionParameters
from rgbd_tracker_ros.trackers.fusion.proposals import propose
from rgbd_tracker_ros.trackers.fusion.survey import Survey
from rgbd_tracker_ros.trackers.fusion.template import Template
from rgbd_tracker_ros.vision.locator import Locator
from rgbd_tracker_ros.vision.reporting import nearer_share, seen
from rgbd_tracker_ros.vision.sampling import sample_depth
from rgbd_tracker_ros.vision.timeline import Timeline

SURE = 4.0  # log odds at which no other place is examined
LEARNABLE = 2.0
PROPOSALS = 2
LESSON, SCOUTING = 0.09, 0.3  # seconds between
GUESSED_DEPTH = 2.0  # metres


class Fusion:
    def __init__(self, parameters: FusionParameters) -> None:
        self._parameters, self._template = parameters, Template()
        self._timeline: Timeline | None = None

    def start(self, frame: Frame, box: Iterable[float]) -> Estimate:
        box, camera = Box.checked(box, frame.shape), frame.camera
        guess = Body.filling(box, GUESSED_DEPTH, camera)
        self._timeline, self._locator, self._judge = Timeline(frame), Locator(), Judge()
        self._survey = Survey(frame, has_depth(sample_depth(frame, guess.window(camera))))
        self._model = Model(self._survey, guess, camera, self._template)
        body, silhouette = self._model.first
        self._course = Course(body, camera, self._parameters.agility)
        self._exposed = self._untaught = self._unscouted = 0.0
        self._survey.bystanders.mark(silhouette, box, body, self._model.habits.holes > 0.5, 1.0)
        self._scout(box, 3)
        self.candidates = []
        self._trust = 1.0
        return seen(frame, box, silhouette, 1.0, 0.0, self._locator if self._survey.use_depth else None)

    def update(self, frame: Frame) -> Estimate:
        period = self._advance(frame)
        candidate, log_odds = self._search()
        confidence = 1 / (1 + math.exp(-log_odds))
        if candidate is None or confidence < self._parameters.min_confidence:
            return self._miss(frame, period)
        silhouette = Silhouette(candidate.segment.mask, candidate.view.patch.window, frame.shape)
        box = self.box_of(candidate)
        self._judge.note_sighting(candidate.evidence, log_odds, self._course.unseen - period, period)
        self._follow(candidate, silhouette, box, confidence, period)
        self._learn(candidate, box, log_odds, confidence, period)
        account = candidate.evidence.account
        locator = self._locator if self._survey.use_depth and account.holes < 0.9 * account.in_view else None
        return seen(frame, box, silhouette, confidence, account.hidden, locator)

    def box_of(self, candidate):
        return candidate.box

    def _advance(self, frame: Frame) -> float:
        if self._timeline is None:
            raise ValueError("the tracker has no target: call start before update")
        self._timeline.advance(frame)
        period = self._timeline.period
        self._course.zoom(*self._timeline.zoom)
        self._course.advance(period, self._survey.advance(frame, period))
        return period

    def _search(self) -> tuple[Candidate | None, float]:
        """Look where the target should be, and unless it is surely there, at the likeliest other places too."""
        course, survey = self._course, self._survey
        best = self._model.examine(course.body, course.camera, course.spread, course.spread_z)
        most = self._log_odds(best)
        self.candidates = [(best, most)]
        if W["held"] and most < SURE and best is not None and course.body.z - best.body.z > 0.5 * course.body.thickness:
            held = self._model.examine(course.body, course.camera, course.spread, None)
            self.candidates.append((held, self._log_odds(held)))
            if self._log_odds(held) > most:
                best, most = held, self._log_odds(held)
        if most < SURE:
            unexplained, bar = 1 - 0.7 * survey.bystanders.labels, most + 0.5
            for body in propose(
                survey.picture, self._model.colors.overall, unexplained, course, PROPOSALS, nearby=True
            ):
                candidate = self._examine_proposal(body)
                self.candidates.append((candidate, self._log_odds(candidate)))
                if (log_odds := self._log_odds(candidate)) > bar:
                    best, most, bar = candidate, log_odds, log_odds
        self.best = best
        return best, most

    def _examine_proposal(self, body: Body) -> Candidate | None:
        return self._model.examine(body, self._course.camera, 0.3 * max(body.width, body.height), 0.0)

    def _log_odds(self, candidate: Candidate | None) -> float:
        if candidate is None:
            return -20.0
        return self._judge.log_odds(
            candidate.evidence,
            self._course.plausibility(candidate.body),
            self._exposed,
            self._course.unseen,
            self._course.in_front(candidate.body),
        )

    def _miss(self, frame: Frame, period: float) -> Estimate:
        body, box = self._course.body, self._course.body.box(self._course.camera)
        inside = box.clipped(frame.shape)
        outside = 1 - (0.0 if inside is None else inside.area / box.area)
        hidden = nearer_share(frame, box, body.z - body.thickness) if self._survey.use_depth else 0.0
        self._exposed += period * max(1 - hidden - outside, 0.1)
        self._trust *= math.exp(-period / 0.5)
        self._course.body = self._model.shape.relaxed(body, period)
        if self._course.unseen > self._parameters.lost_after or self._exposed > 1.0:
            return Estimate(State.LOST)
        return Estimate(State.OUT_OF_VIEW) if outside > hidden else Estimate(State.OCCLUDED, occluded_fraction=1.0)

    def _rate(self, elapsed: float, confidence: float) -> float:
        elapsed = min(elapsed, 0.4)
        return confidence**2 * elapsed / (elapsed + self._parameters.memory)

    def _follow(self, candidate: Candidate, silhouette: Silhouette, box: Box, confidence: float, period: float) -> None:
        course, model, evidence, rate = self._course, self._model, candidate.evidence, self._rate(period, confidence)
        account = evidence.account
        model.note_habits(candidate, rate)
        whole = evidence.detached * min(2 * model.habits.detached, 1) > 0.5
        body = model.shape.fitted(
            candidate.body, candidate.view, candidate.segment, evidence, course.camera, rate, whole
        )
        course.correct(candidate.body, body, account.seen, account.holes < 0.7 * account.in_view)
        self._trust = min(self._trust + period / W["prob"] * confidence**2, 1.0)
        sureness = self._trust * confidence**2 * min(2 * account.seen, 1) * period / (period + 0.1)
        self._survey.bystanders.mark(
            silhouette, box.union(body.box(course.camera)), body, account.holes > 0.5, sureness
        )
        self._exposed = 0.0

    def _learn(self, candidate: Candidate, box: Box, log_odds: float, confidence: float, period: float) -> None:
        self._untaught, self._unscouted = self._untaught + period, self._unscouted + period
        if (
            self._untaught >= LESSON
            and log_odds > LEARNABLE
            and self._trust > W["pl"]
            and candidate.evidence.account.seen > 0.3
        ):
            rate, self._untaught = self._rate(min(self._untaught, LESSON + period), confidence), 0.0
            self._model.learn(candidate, self._course.body, self._course.camera, rate)
            if not self._survey.light.dark:
                self._judge.note_target(candidate.evidence, rate)
            if not self._survey.use_depth:
                self._adopt_depth()
        if self._unscouted >= SCOUTING and log_odds >= SURE:
            self._scout(box, 1)

    def _adopt_depth(self) -> None:
        """A target that was chosen without depth gets its true size once it gives some."""
        body = self._course.body
        readings = sample_depth(self._survey.frame, body.window(self._course.camera))[self._model.shape.expected > 0.6]
        if readings.size and np.mean(readings > 0) > 0.7:
            factor = float(np.median(readings[readings > 0])) / body.z
            self._model.shape.rescale(factor)
            self._course = Course(body.scaled(factor), self._course.camera, self._parameters.agility)
            self._survey.use_depth = True

    def _scout(self, box: Box, count: int) -> None:
        """While the target is in sight, see how well other things can pass for it."""
        survey, course, rivals = self._survey, self._course, []
        for body in propose(
            survey.picture, self._model.colors.overall, survey.bystanders.labels, course, count, nearby=False
        ):
            if (rival := self._examine_proposal(body)) is not None:
                other = self.box_of(rival)
                common = other.intersection(box)
                if (
                    common is None
                    or common.area < 0.3 * other.area
                    or abs(rival.body.z - course.body.z) > 1.5 * body.thickness
                ):
                    rivals.append(rival.evidence)
        self._judge.note_rivals(rivals, self._unscouted)
        self._unscouted = 0.0
