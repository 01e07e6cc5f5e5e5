"""All that is known of how the target looks, and the examining of a place for it."""

from __future__ import annotations

import math
from copy import copy
from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Box, Intrinsics
from rgbd_tracker_ros.trackers.fusion.colors import (
    ColorModel,
    affinity,
    bins_of,
    count_by_band,
    histogram,
    surroundings,
    tones_by_band,
)
from rgbd_tracker_ros.trackers.fusion.config import AppearanceConfig
from rgbd_tracker_ros.trackers.fusion.context import FrameContext
from rgbd_tracker_ros.trackers.fusion.correlation_filter import CorrelationFilter
from rgbd_tracker_ros.trackers.fusion.features import features_of
from rgbd_tracker_ros.trackers.fusion.shape import ShapeModel
from rgbd_tracker_ros.trackers.fusion.views import Match, Signature, ViewBank, is_novel, palette_of, sharpened
from rgbd_tracker_ros.trackers.fusion.visibility import Visibility, measure_visibility
from rgbd_tracker_ros.vision.grids import box_around, halve, regridded, shifted, weighted_mean
from rgbd_tracker_ros.vision.kernel import Grid, Labels, Stack, f32, kernel
from rgbd_tracker_ros.vision.segmentation.layers import COVERED, HOLE, LEVEL, Hypothesis, settle_depth
from rgbd_tracker_ros.vision.segmentation.segmenter import Hints, Segment, Segmenter, segment_of
from rgbd_tracker_ros.vision.segmentation.state import CELLS, MIDDLE, SPAN, TargetState

OPEN = (0.7, 1.5, 1.0)  # the least shape, odds and first odds of such cells as `_open_minded` describes
HAND_HELD = 0.35  # metres; what shows beside a smaller target is as likely to be a hand
REVEALED = 1.3  # times its first area, from which a target that started cut off is learned afresh


class Observation(NamedTuple):
    """A hypothesis with each cell's colour bin, colour odds and distractor label, and the filter's features."""

    hypothesis: Hypothesis
    bins: Labels
    odds: Grid
    distractors: Grid
    features: Stack


class Resemblance(NamedTuple):
    """How like the recent target a candidate is. An impostor that has been learned scores well here."""

    quality: float  # the network's
    peak: float  # the correlation filter's
    recent_colors: float
    recent_texture: float
    change: float
    distractor: float


class Candidate(NamedTuple):
    """The most target-like thing at one place. `box` is that of its visible part, in pixels."""

    state: TargetState
    box: Box
    hypothesis: Hypothesis
    segment: Segment
    visibility: Visibility
    signature: Signature
    match: Match
    resemblance: Resemblance


class AppearanceModel:
    """Shape, colours, tones and the correlation filter, which adapt, and the bank of views, which only grows."""

    def __init__(
        self,
        context: FrameContext,
        first: Hypothesis,
        segment: Segment,
        segmenter: Segmenter,
        correlation_filter: CorrelationFilter,
        config: AppearanceConfig,
    ) -> None:
        self._context, self._segmenter, self._filter, self._config = context, segmenter, correlation_filter, config
        self.shape, self._bank = ShapeModel(first, segment), ViewBank()
        self._tones, self._anchored_area = first.patch.tones, 0.0
        self._anchor(first, segment.mask)

    @property
    def first_view(self) -> Signature:
        return self._bank.views[0]

    def checkpoint(self) -> AppearanceModel:
        """A model that later learning leaves as this one is now."""
        other = copy(self)
        other.shape, other.colors, other._filter = copy(self.shape), copy(self.colors), copy(self._filter)
        return other

    def examine(self, state: TargetState, camera: Intrinsics, spread: float, spread_z: float) -> Candidate | None:
        """What is most like the target within about these distances of `state`, in metres.

        With no `spread_z`, it is sought at the state's own depth, whatever stands before it.
        """
        reaches = 0.6 * state.thickness + min(spread_z, 1.2 * state.thickness), 0.8 * state.thickness
        for reach in reaches if spread_z else (0.0, 0.0):
            seen = self._observe(state, camera, reach)
            hypothesis, window = seen.hypothesis, seen.hypothesis.patch.window
            spreads = SPAN * spread / state.width, SPAN * spread / state.height
            right, down, peak = self._filter.locate(seen.features, *spreads)
            if not self._config.correlation_filter:
                right = down = 0.0
            is_well_framed = max(abs(right), abs(down)) < SPAN / 6 and abs(hypothesis.state.z / state.z - 1) < 0.1
            state = state.moved_to(*window.to_image(MIDDLE + right, MIDDLE + down), hypothesis.state.z)
            if is_well_framed:
                break
        shape = shifted(self.shape.expected, round(right), round(down))
        if _promise(hypothesis.layers, seen.odds, shape) < self._config.least_promise:
            return None
        change = _change(hypothesis.patch.tones, self._tones, round(right), round(down))
        hints = Hints(shape, seen.odds, self.colors.first_odds(seen.bins), seen.distractors, change)
        if self.shape.unexplored is not None and max(self.shape.size) > HAND_HELD:
            hints = _open_minded(
                hints, shifted(self.shape.unexplored, round(right), round(down)) * hypothesis.layers[LEVEL]
            )
        segment = self._segment(hypothesis, hints)
        visibility = Visibility(*measure_visibility(segment.mask, hypothesis.layers, shape))
        if segment.area < 3 or visibility.seen < self._config.sliver:
            return None
        mask, signature = segment.mask, _signature(seen, segment.mask, shape, right, down)
        resemblance = Resemblance(
            segment.quality,
            peak,
            sharpened(affinity(signature.counts, self.colors.recent)),
            signature.texture_match(self._filter.recent),
            weighted_mean(change, mask),
            weighted_mean(seen.distractors, mask),
        )
        z = settle_depth(hypothesis.patch.depth, mask, state.z, state.lean, state.thickness, state.thickness)
        state, box = state.moved_to(state.x, state.y, z), box_around(mask, window)
        return Candidate(
            state, box, hypothesis, segment, visibility, signature, self._bank.match(signature), resemblance
        )

    def learn(self, candidate: Candidate, state: TargetState, camera: Intrinsics, rate: float, is_sure: bool) -> None:
        """Take in the candidate, framed afresh as `state`. Only one that `is_sure` to be the target joins the bank."""
        seen = self._observe(state, camera, 0.0)
        patch, layers = seen.hypothesis.patch, seen.hypothesis.layers
        mask = regridded(candidate.segment.mask, candidate.hypothesis.patch.window, patch.window)
        self.shape.learn(mask, layers[COVERED], rate)
        self._filter.learn(seen.features, mask, layers[COVERED], rate)
        self._tones = _blend(self._tones, patch.tones, layers[COVERED], min(2 * rate, 1))
        if self._context.exposure.is_dark:
            return
        self.colors.learn(seen.bins, mask, layers, rate)
        if is_sure and math.prod(self.shape.size) > REVEALED * self._anchored_area:
            self._anchor(seen.hypothesis, mask)
        elif is_sure and self._config.view_bank and candidate.visibility.seen > 0.8 and is_novel(candidate.match):
            self._bank = self._bank.with_view(_signature(seen, mask, self.shape.expected, 0, 0))

    def rescale(self, factor: float) -> None:
        self.shape.rescale(factor)
        self._anchored_area *= factor**2

    def _anchor(self, hypothesis: Hypothesis, mask: Grid) -> None:
        """Make this the view that colours and the filter never quite forget."""
        tones, layers, bins = hypothesis.patch.tones, hypothesis.layers, bins_of(hypothesis.patch.tones)
        self.colors, self._tones, self._anchored_area = (
            ColorModel(bins, mask, layers),
            tones,
            math.prod(self.shape.size),
        )
        odds = self.colors.odds(bins)
        seen = Observation(hypothesis, bins, odds, np.zeros_like(odds), features_of(tones, odds, layers))
        self._filter.start(seen.features, mask, layers[COVERED])
        self._bank = self._bank.with_view(_signature(seen, mask, self.shape.expected, 0, 0))

    def _observe(self, state: TargetState, camera: Intrinsics, reach: float) -> Observation:
        """The hypothesis's depth is sought within `reach` metres of the state's."""
        patch, shape = self._context.patch(state.window(camera)), self.shape.expected
        bins, distractors = bins_of(patch.tones), self._context.distractors.within(patch)
        odds = np.sqrt(self.colors.odds(bins)) if self._context.exposure.is_dark else self.colors.odds(bins)
        favour, weights = _penalised(odds, distractors, shape, self._config.distractor_penalty)
        if reach:
            z = settle_depth(patch.depth, weights, state.z, state.lean, reach, state.thickness)
            state = state.moved_to(state.x, state.y, z)
        hypothesis = Hypothesis.of(state, patch, shape)
        return Observation(hypothesis, bins, odds, distractors, features_of(patch.tones, favour, hypothesis.layers))

    def _segment(self, hypothesis: Hypothesis, hints: Hints) -> Segment:
        if self._config.network:
            return self._segmenter.segment(hypothesis, hints)
        mask = hints.shape * (hypothesis.layers[LEVEL] + hypothesis.layers[HOLE])
        return segment_of(mask, weighted_mean(hints.odds / (1 + hints.odds), mask), hypothesis)


def _open_minded(hints: Hints, revealed: Grid) -> Hints:
    """What comes into view at the target's depth, on a side that was cut off, may be its own in any colour."""
    shape, odds, first_odds = (np.maximum(hint, least * revealed) for hint, least in zip(hints, OPEN, strict=False))
    return Hints(shape, odds, first_odds, hints.distractors * (1 - revealed), hints.change * (1 - 0.6 * revealed))


def _signature(seen: Observation, mask: Grid, shape: Grid, right: float, down: float) -> Signature:
    counts, layers = count_by_band(seen.bins, mask, 0.5), seen.hypothesis.layers
    palette = palette_of(counts, histogram(seen.bins, surroundings(layers, mask)))
    weights = halve(shape * shape * (1 - layers[COVERED]))
    tones = tones_by_band(seen.hypothesis.patch.tones, mask)
    return Signature(counts, tones, palette, seen.features, weights, round(right / 2), round(down / 2))


@kernel
def _penalised(odds: Grid, distractors: Grid, shape: Grid, penalty: float) -> tuple[Grid, Grid]:
    """The odds once distractors have lost their share, and the chance that they give within the shape."""
    favour, weights = np.empty_like(odds), np.empty_like(odds)
    for row in range(CELLS):
        for column in range(CELLS):
            favour[row, column] = odds[row, column] * (f32(1) - f32(penalty) * distractors[row, column])
            weights[row, column] = shape[row, column] * favour[row, column] / (f32(1) + favour[row, column])
    return favour, weights


@kernel
def _promise(layers: Stack, odds: Grid, shape: Grid) -> float:
    """The share of the shape that could be the target by depth and colour alone, which is far cheaper than a mask."""
    promise, total = f32(0), f32(1e-6)
    for row in range(CELLS):
        for column in range(CELLS):
            favour, possible = odds[row, column], layers[LEVEL, row, column] + layers[HOLE, row, column]
            promise += shape[row, column] * possible * favour / (f32(1) + favour)
            total += shape[row, column]
    return float(promise / total)


@kernel
def _change(tones: Stack, old: Stack, right: int, down: int) -> Grid:
    """From 0 to 1: each cell's distance from the old tones, once those are moved right and down."""
    change = np.full((CELLS, CELLS), 0.5, f32)
    for row in range(max(down, 0), CELLS + min(down, 0)):
        for column in range(CELLS - abs(right)):
            new, y, x = np.uint64(column + max(right, 0)), np.uint64(row - down), np.uint64(column + max(-right, 0))
            distance = f32(2) * abs(tones[0, row, new] - old[0, y, x])
            distance += abs(tones[1, row, new] - old[1, y, x]) + abs(tones[2, row, new] - old[2, y, x])
            change[row, new] = distance / (distance + f32(0.3))
    return change


@kernel
def _blend(old: Stack, tones: Stack, covered: Grid, rate: float) -> Stack:
    """What cannot be seen keeps its old tones."""
    blended = np.empty_like(old)
    for tone in range(3):
        for row in range(CELLS):
            for column in range(CELLS):
                step = f32(rate) * (f32(1) - covered[row, column]) * (tones[tone, row, column] - old[tone, row, column])
                blended[tone, row, column] = old[tone, row, column] + step
    return blended
