"""The object that a user means by a box or a click, before anything is known of how it looks."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Silhouette
from rgbd_tracker_ros.vision.grids import box_around, weighted_mean
from rgbd_tracker_ros.vision.kernel import Grid, f32
from rgbd_tracker_ros.vision.sampling import sample_color, sample_depth
from rgbd_tracker_ros.vision.segmentation.layers import Hypothesis, fit_lean
from rgbd_tracker_ros.vision.segmentation.patch import Exposure, Patch
from rgbd_tracker_ros.vision.segmentation.segmenter import Hints, Segment, Segmenter, segment_of
from rgbd_tracker_ros.vision.segmentation.state import BOX, CELLS, SPAN, TargetState

BY_BOX, BY_CLICK = -1.0, -2.0  # a prompt has no distractors, so their plane says which kind it is
GUESSED_DEPTH = 2.0  # metres, for a target that gives none
DEPTH_QUANTILES = (0.5, 0.3, 0.7, 0.1, 0.9)
EMPTY_BOX = 0.12  # a mask that fills less of the box found nothing, so the user means all of it
CLICK_SCALES, SMALLEST_CLICK = 9, 9.0  # windows tried, and the pixels across the object that the first suits
FAR_BEHIND = 6  # thicknesses behind a click, from which nothing is its object, however alike in colour
_EVEN = np.ones((CELLS, CELLS), f32)


class Found(NamedTuple):
    """An object: its box in pixels, its mask, and the overlap with the truth that is expected of the mask."""

    box: Box
    silhouette: Silhouette
    quality: float


def segment_box(segmenter: Segmenter, patch: Patch, state: TargetState) -> tuple[TargetState, Segment]:
    """`state` fills the user's box, at any distance. Each layer of depth in the box is tried, and the best refined."""
    readings, layers = patch.depth[(BOX > 0) & (patch.depth > 0)], list[TargetState]()
    for z in np.quantile(readings, DEPTH_QUANTILES).tolist() if readings.size else [state.z]:
        if all(abs(z - layer.z) > layer.thickness / 2 for layer in layers):
            layers.append(state.scaled(z / state.z))
    tried = [(layer, _prompted(segmenter, patch, layer, BOX, BY_BOX)) for layer in layers]
    state, segment = max(tried, key=lambda pair: pair[1].quality)
    state = _at_depth_of(segment.mask, patch, state)._replace(lean=fit_lean(patch.depth, segment.mask, 0.0))
    segment = _prompted(segmenter, patch, state, BOX, BY_BOX)
    mask = segment.mask * BOX if weighted_mean(segment.mask, BOX) > EMPTY_BOX else BOX.copy()
    state = _at_depth_of(mask, patch, state)
    return state, segment_of(mask, segment.quality, Hypothesis.of(state, patch, BOX))


def object_at(segmenter: Segmenter, frame: Frame, x: float, y: float) -> Found | None:
    """Windows of many sizes are tried around the point, and each is framed again on what it found."""
    found = []
    for side in np.geomspace(SMALLEST_CLICK, max(0.7 * max(frame.shape), SMALLEST_CLICK), CLICK_SCALES).tolist():
        first = _clicked(segmenter, frame, x, y, Box.around(x, y, side, side))
        if first is not None:
            found += [first, _clicked(segmenter, frame, x, y, _squarer(first.box)) or first]

    def votes(one: Found) -> float:
        return one.quality * sum(other.quality**3 * one.box.overlap(other.box) for other in found) ** 0.5

    return max(found, key=votes, default=None)


def _clicked(segmenter: Segmenter, frame: Frame, x: float, y: float, box: Box) -> Found | None:
    state = TargetState.filling(box, GUESSED_DEPTH, frame.camera)
    window = state.window(frame.camera)
    patch = Patch.of(window, sample_color(frame, window), sample_depth(frame, window), Exposure())
    across, down = (np.exp(-0.5 * ((np.arange(CELLS) - at) / 1.5) ** 2) + 1e-9 for at in window.to_cells(x, y))
    spot = np.outer(down, across).astype(f32)
    state = _at_depth_of(spot, patch, state)
    segment = _prompted(segmenter, patch, state, spot, BY_CLICK)
    mask = segment.mask * (patch.depth < state.z + FAR_BEHIND * state.thickness)
    if np.count_nonzero(mask > 0.5) < 4 or weighted_mean(mask, spot) < 0.2:
        return None
    return Found(box_around(mask, window), Silhouette(mask, window, frame.shape), segment.quality)


def _squarer(box: Box) -> Box:
    """A little larger, and never so thin that the window shows nothing beside it."""
    least = max(0.4 * max(box.w, box.h), SMALLEST_CLICK / 2)
    return Box.around(*box.centre, 1.15 * max(box.w, least), 1.15 * max(box.h, least))


def _prompted(segmenter: Segmenter, patch: Patch, state: TargetState, shape: Grid, kind: float) -> Segment:
    """Nothing has changed yet either, so that plane gives the window's size in metres."""
    size = 0.3 * math.log(state.width * state.height * (CELLS / SPAN) ** 2) if patch.depth.max() > 0 else 2.0
    hints = Hints(shape, _EVEN, _EVEN, f32(kind) * _EVEN, f32(min(max(size, -2), 2)) * _EVEN)
    return segmenter.segment(Hypothesis.of(state, patch, shape), hints)


def _at_depth_of(mask: Grid, patch: Patch, state: TargetState) -> TargetState:
    readings = patch.depth[(mask > 0.5) & (patch.depth > 0)]
    return state.scaled(float(np.median(readings)) / state.z) if readings.size else state
