"""All that is known of how the target looks, and the examining of a place for it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Box, Intrinsics, Silhouette
from rgbd_tracker_ros.trackers.fusion.body import MIDDLE, SPAN, Body
from rgbd_tracker_ros.trackers.fusion.evidence import Account, Evidence, explain
from rgbd_tracker_ros.trackers.fusion.features import features_of
from rgbd_tracker_ros.trackers.fusion.first_sight import EVEN, first_view, surroundings
from rgbd_tracker_ros.trackers.fusion.grids import box_around, regridded, shifted, weighted_mean
from rgbd_tracker_ros.trackers.fusion.layers import COVERED, HOLE, View, settle_depth
from rgbd_tracker_ros.trackers.fusion.segmentation import Habits, Segment, drop_specks, segment
from rgbd_tracker_ros.trackers.fusion.shape import BOX, Shape
from rgbd_tracker_ros.trackers.fusion.survey import Survey
from rgbd_tracker_ros.trackers.fusion.template import Template
from rgbd_tracker_ros.vision.kernel import Grid, Stack

WIDE, HABITDOWN, PICKY, VOUCH = 0.7, 0.3, 1.0, 1.0
SLIVER = 0.06  # of the target; any less is not a sighting
SHUN = 0.6
HABIT = 0.3
DARK_LIKENESS = 0.8


class Candidate(NamedTuple):
    body: Body
    view: View
    segment: Segment
    evidence: Evidence

    @property
    def box(self) -> Box:
        return box_around(self.segment.mask, self.view.patch.window)


class Model:
    def __init__(self, survey: Survey, body: Body, camera: Intrinsics, template: Template) -> None:
        """`body` fills the user's box, at any distance. Afterwards, `self.first` is the target as first seen."""
        view, mask, self.colors = first_view(survey.patch(body.window(camera)), body)
        self._survey, self._template = survey, template
        self.shape = Shape(view, mask, drop_specks(mask.copy(), 0.0)[0])
        holes = weighted_mean(view.layers[HOLE], BOX)
        detached = segment(view, self.shape.expected, self.shape.room(view.body, 0, 0), Habits(0.0, holes)).detached
        self.habits = Habits(weighted_mean(detached * (1 - view.layers[HOLE]), mask), holes)
        template.start(_features(view), mask, view.layers[COVERED])
        self.first = view.body, Silhouette(mask, view.patch.window, survey.frame.shape)

    def examine(self, body: Body, camera: Intrinsics, spread: float, spread_z: float) -> Candidate | None:
        """What is most like the target within about these distances of `body`, in metres."""
        for reach in (
            (0.0, 0.0) if spread_z is None else (body.thickness + WIDE * min(spread_z, body.thickness), body.thickness)
        ):
            view, bystanders = self._view(body, camera, reach)
            features = _features(view)
            right, down = self._template.locate(features, SPAN * spread / body.width, SPAN * spread / body.height)
            centred = max(abs(right), abs(down)) < 5 and abs(view.body.z / body.z - 1) < 0.1
            body = body.moved_to(*view.patch.window.to_image(MIDDLE + right, MIDDLE + down), view.body.z)
            if centred:
                break
        shape = shifted(self.shape.expected, round(right), round(down))
        found = segment(view, shape, self.shape.room(body, right, down), self.habits)
        account = Account(*explain(found.mask, view.layers, shape, view.odds))
        if found.area < 3 or account.seen < SLIVER:
            return None
        z = settle_depth(view.patch.depth, found.mask, EVEN, body.z, body.lean, body.thickness, body.thickness)
        evidence = Evidence(
            account,
            colors=DARK_LIKENESS
            if self._survey.light.dark
            else self.colors.likeness(view.patch, found.mask * (found.mask > 0.5)),
            texture=self._template.likeness(features, shape, view.layers[COVERED], right, down),
            detached=weighted_mean(found.detached * (1 - view.layers[HOLE]), found.mask),
            bystander=weighted_mean(bystanders, found.mask),
            dark=self._survey.light.dark,
        )
        return Candidate(body.moved_to(body.x, body.y, z), view, found, evidence)

    def note_habits(self, candidate: Candidate, rate: float) -> None:
        (detached, holes), evidence = self.habits, candidate.evidence
        now = weighted_mean(candidate.view.layers[HOLE], candidate.segment.mask)
        self.habits = Habits(
            detached + (HABIT if evidence.detached > detached else HABITDOWN) * rate * (evidence.detached - detached),
            holes + rate * min(2 * evidence.account.seen, 1) * (now - holes),
        )

    def learn(self, candidate: Candidate, body: Body, camera: Intrinsics, rate: float) -> None:
        """Take in the candidate, framed afresh as `body`."""
        view, _ = self._view(body, camera)
        mask = regridded(candidate.segment.mask, candidate.view.patch.window, view.patch.window)
        self.shape.learn(mask, view.layers[COVERED], rate)
        self._template.learn(_features(view), mask, view.layers[COVERED], rate)
        if not self._survey.light.dark:
            # A new colour is believed only if depth vouches for it. Otherwise a hand would become part of a cup.
            odds = self.colors.first_odds(view.patch)
            belief = np.maximum(
                (odds / (PICKY + odds)) ** 2, VOUCH * candidate.evidence.detached * self.habits.detached
            )
            self.colors.learn(view.patch, mask * BOX * (mask > 0.5) * belief, surroundings(view.layers, mask), rate)

    def _view(self, body: Body, camera: Intrinsics, reach: float = 0.0) -> tuple[View, Grid]:
        """With the bystanders in it. Its depth is sought within `reach` of the body's."""
        patch, shape = self._survey.patch(body.window(camera)), self.shape.expected
        odds, bystanders = self.colors.odds(patch), self._survey.bystanders.within(patch)
        if self._survey.light.dark:
            odds = np.sqrt(odds)
        if SHUN:
            odds *= 1 - SHUN * bystanders
        if reach:
            z = settle_depth(
                patch.depth, shape, odds * (1 - SHUNZ * bystanders), body.z, body.lean, reach, body.thickness
            )
            body = body.moved_to(body.x, body.y, z)
        return View.of(body, patch, odds, shape), bystanders


SHUNZ = 0.8


def _features(view: View) -> Stack:
    return features_of(view.patch.tones, view.odds, view.layers)
