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
from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32

SLIVER = 0.06  # of the target; any less could be anything
SHUNNING = f32(0.65)  # the share of its odds that a bystander's cell loses


class Candidate(NamedTuple):
    body: Body
    box: Box  # of the visible part
    view: View
    segment: Segment
    evidence: Evidence


class Model:
    def __init__(self, survey: Survey, body: Body, camera: Intrinsics, template: Template) -> None:
        """`body` fills the user's box, at any distance. `self.first` is then the target as it was first seen."""
        view, mask, self.colors = first_view(survey.patch(body.window(camera)), body)
        self._survey, self._template = survey, template
        self.shape = Shape(view, mask, drop_specks(mask.copy(), 0.0)[0])
        holes = weighted_mean(view.layers[HOLE], BOX)
        detached = segment(view, self.shape.expected, self.shape.room(view.body, 0, 0), Habits(0.0, holes)).detached
        self.habits = Habits(weighted_mean(detached, mask), holes)
        template.start(_features(view), mask, view.layers[COVERED])
        self.first = view.body, Silhouette(mask, view.patch.window, survey.frame.shape)

    def examine(self, body: Body, camera: Intrinsics, spread: float, spread_z: float) -> Candidate | None:
        """What is most like the target within about these distances of `body`, in metres."""
        for reach in (body.thickness + 0.7 * min(spread_z, body.thickness), body.thickness):
            view, bystanders = self._view(body, camera, reach)
            features = _features(view)
            right, down = self._template.locate(features, SPAN * spread / body.width, SPAN * spread / body.height)
            is_well_framed = max(abs(right), abs(down)) < SPAN / 6 and abs(view.body.z / body.z - 1) < 0.1
            body = body.moved_to(*view.patch.window.to_image(MIDDLE + right, MIDDLE + down), view.body.z)
            if is_well_framed:
                break
        shape = shifted(self.shape.expected, round(right), round(down))
        found = segment(view, shape, self.shape.room(body, right, down), self.habits)
        account = Account(*explain(found.mask, view.layers, shape, view.odds))
        if found.area < 3 or account.seen < SLIVER:
            return None
        evidence = Evidence(
            account,
            colors=None if self._survey.light.dark else self.colors.likeness(view.patch, found.mask),
            texture=self._template.likeness(features, shape, view.layers[COVERED], right, down),
            detached=weighted_mean(found.detached, found.mask),
            bystander=weighted_mean(bystanders, found.mask),
        )
        z = settle_depth(view.patch.depth, found.mask, EVEN, body.z, body.lean, body.thickness, body.thickness)
        box = box_around(found.mask, view.patch.window)
        return Candidate(body.moved_to(body.x, body.y, z), box, view, found, evidence)

    def fit(self, candidate: Candidate, camera: Intrinsics, rate: float) -> Body:
        """The body that this sighting shows. Habits follow it too."""
        body, _, view, found, evidence = candidate
        detached, holes = self.habits
        detached += 0.3 * rate * (evidence.detached - detached)
        holes += rate * min(2 * evidence.account.seen, 1) * (weighted_mean(view.layers[HOLE], found.mask) - holes)
        self.habits = Habits(detached, holes)
        is_whole = evidence.detached * min(2 * detached, 1) > 0.5
        return self.shape.fitted(body, view, found, evidence.account, camera, rate, is_whole)

    def learn(self, candidate: Candidate, body: Body, camera: Intrinsics, rate: float) -> None:
        """Take in the candidate, framed afresh as `body`."""
        view, _ = self._view(body, camera)
        mask = regridded(candidate.segment.mask, candidate.view.patch.window, view.patch.window)
        self.shape.learn(mask, view.layers[COVERED], rate)
        self._template.learn(_features(view), mask, view.layers[COVERED], rate)
        if not self._survey.light.dark:
            vouched = candidate.evidence.detached * self.habits.detached
            self.colors.learn(view.patch, mask * BOX, surroundings(view.layers, mask), vouched, rate)

    def _view(self, body: Body, camera: Intrinsics, reach: float = 0.0) -> tuple[View, Grid]:
        """With the bystanders in it. Its depth is sought within `reach` of the body's."""
        patch, shape = self._survey.patch(body.window(camera)), self.shape.expected
        odds, bystanders = self.colors.odds(patch), self._survey.bystanders.within(patch)
        if self._survey.light.dark:
            odds = np.sqrt(odds)
        odds *= 1 - SHUNNING * bystanders
        if reach:
            z = settle_depth(patch.depth, shape, odds, body.z, body.lean, reach, body.thickness)
            body = body.moved_to(body.x, body.y, z)
        return View.of(body, patch, odds, shape), bystanders


def _features(view: View) -> Stack:
    return features_of(view.patch.tones, view.odds, view.layers)
