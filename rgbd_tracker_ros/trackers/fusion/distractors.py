"""What cannot be the target, because it was in sight while the target was seen elsewhere."""

import math

import numpy as np

from rgbd_tracker_ros.core import Box, Silhouette, Window
from rgbd_tracker_ros.trackers.fusion.config import ContextConfig
from rgbd_tracker_ros.trackers.fusion.ego_motion import EgoMotion
from rgbd_tracker_ros.trackers.fusion.motion import MotionModel
from rgbd_tracker_ros.vision.grids import cells_under, regridded, shifted
from rgbd_tracker_ros.vision.kernel import Affine, Grid, Stack, f32, kernel
from rgbd_tracker_ros.vision.segmentation.patch import Patch
from rgbd_tracker_ros.vision.segmentation.state import TargetState

TONE_TOLERANCE = 0.12  # by which a thing may change from one picture to the next
STILL_DEPTH = 0.025  # of its depth, by which a thing that has not moved may seem to
DEPTH, LABEL = 3, 4  # the background's planes, after its three tones


class DistractorMap:
    """`labels` has a value from 0 to 1 for each cell of the coarse picture, propagated by block matching."""

    def __init__(self, picture: Patch, config: ContextConfig) -> None:
        self._picture, self._config = picture, config
        self.labels, self._background = np.zeros_like(picture.depth), Background(picture.depth.shape)

    def advance(self, picture: Patch, ego_motion: EgoMotion, period: float, is_calm: bool) -> None:
        """While the tracking `is_calm`, marking soon labels whatever comes into view."""
        old, config, reach = self._picture, self._config, 2 if period < 0.15 else 3  # cells
        tolerance = 0.03 + 0.1 * min(period, 0.5)  # of the depth
        labels = _inherit(*old[1:], self.labels, *picture[1:], *ego_motion.cells(picture.window), reach, tolerance)
        labels *= math.exp(-period / config.distractor_memory)
        self._background.advance(ego_motion, picture.window, math.exp(-period / config.background_memory))
        if config.background and not is_calm:
            np.maximum(labels, self._background.recall(picture), out=labels)
        self._picture, self.labels = picture, np.maximum(labels * config.distractor_map, 1e-6)

    def clear(self) -> None:
        self.labels, self._background = np.zeros_like(self.labels), Background(self.labels.shape)

    def within(self, patch: Patch) -> Grid:
        window = self._picture.window
        return _transfer(
            self.labels, self._picture.depth, patch.depth, patch.window.affine, window.step_x, window.step_y
        )

    def mark_passer(self, passer: MotionModel, behind: float) -> None:
        """Block matching loses what moves fast, and its own track does not. The target is `behind` metres away."""
        state, margin = passer.state, 2 * passer.spread
        box = state._replace(width=state.width + margin, height=state.height + margin).box(passer.camera)
        cells = cells_under(box, self._picture.window)
        depth = self._picture.depth[cells]
        self.labels[cells][(depth > 0) & (depth < (state.z + behind) / 2)] = 1

    def mark(self, silhouette: Silhouette, box: Box, state: TargetState, holes: bool, rate: float) -> None:
        """All but the mask is a distractor, save what is in the target's box and at its depth: that may be either."""
        window = self._picture.window
        left, top = box.x / window.step_x - 1, box.y / window.step_y - 1
        right, bottom = (box.x + box.w) / window.step_x, (box.y + box.h) / window.step_y
        mask, reach = (
            regridded(silhouette.cells, silhouette.window, window),
            1.3 * state.thickness + abs(state.lean) / 2,
        )
        _mark(self.labels, self._picture.depth, mask, left, top, right, bottom, state.z, reach, holes, rate)
        self._background.record(self._picture, self.labels)


class Background:
    """The farthest thing that each cell has shown while the target was in sight, with its label.

    Block matching loses a label when something passes in front. This gives it back to whatever has stayed put.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._planes = np.zeros((LABEL + 1, *shape), f32)
        self._right = self._down = 0.0  # cells by which the picture has moved since
        self._kept = 1.0

    def advance(self, ego_motion: EgoMotion, window: Window, kept: float) -> None:
        """After a motion that could not be measured, the best guess is that the camera is back where it was."""
        self._right = (self._right + ego_motion.x / window.step_x) * ego_motion.is_known
        self._down = (self._down + ego_motion.y / window.step_y) * ego_motion.is_known
        self._kept *= kept

    def recall(self, picture: Patch) -> Grid:
        tones, depth, labels = self._planes[:DEPTH], self._planes[DEPTH], self._planes[LABEL]
        return f32(self._kept) * _inherit(tones, depth, labels, *picture[1:], *self._shift(), 1, STILL_DEPTH)

    def record(self, picture: Patch, labels: Grid) -> None:
        if any(shift := self._shift()):
            self._planes = np.stack([shifted(plane, *shift) for plane in self._planes])
            self._right, self._down = self._right - shift[0], self._down - shift[1]
        _record(self._planes, self._kept, picture.tones, picture.depth, labels)
        self._kept = 1.0

    def _shift(self) -> tuple[int, int]:
        _, rows, columns = self._planes.shape
        return round(min(max(self._right, -columns), columns)), round(min(max(self._down, 3 - rows), rows - 3))


@kernel
def _record(planes: Stack, kept: float, tones: Stack, depth: Grid, labels: Grid) -> None:
    """What is hidden fades at each look, so that a part of the room that has changed is learned again."""
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            label = planes[LABEL, row, column] * f32(0.998 * kept)
            is_hidden = (depth[row, column] < f32(1 - 2 * STILL_DEPTH) * planes[DEPTH, row, column]) & (label > 0.4)
            for tone in range(DEPTH):
                planes[tone, row, column] = planes[tone, row, column] if is_hidden else tones[tone, row, column]
            planes[DEPTH, row, column] = planes[DEPTH, row, column] if is_hidden else depth[row, column]
            planes[LABEL, row, column] = label if is_hidden else labels[row, column]


@kernel
def _inherit(
    old_tones: Stack,
    old_depth: Grid,
    old: Grid,
    tones: Stack,
    depth: Grid,
    right: int,
    down: int,
    reach: int,
    tolerance: float,
) -> Grid:
    """Each cell takes the label of the most similar one near it in the last picture. If none is like it, it gets 0."""
    size, columns = depth.size, depth.shape[1]
    least, labels = np.ones(size, f32), np.zeros(size, f32)
    strictness = f32(1) / (f32(tolerance) * depth.ravel() + f32(1e-3))
    for y in range(-reach, reach + 1):
        for x in range(-reach, reach + 1):
            shift, remoteness = (down + y) * columns + right + x, f32(0.3 * (x * x + y * y) / reach**2)
            new, was = max(shift, 0), max(-shift, 0)
            l0, a0, b0 = old_tones[0].ravel()[was:], old_tones[1].ravel()[was:], old_tones[2].ravel()[was:]
            l1, a1, b1 = tones[0].ravel()[new:], tones[1].ravel()[new:], tones[2].ravel()[new:]
            z0, z1, strict = old_depth.ravel()[was:], depth.ravel()[new:], strictness[new:]
            source, best, target = old.ravel()[was:], least[new:], labels[new:]
            for i in range(size - abs(shift)):
                tone = (l1[i] - l0[i]) ** 2 + f32(0.15) * ((a1[i] - a0[i]) ** 2 + (b1[i] - b0[i]) ** 2)
                cost = remoteness + ((z1[i] - z0[i]) * strict[i]) ** 2 + tone * f32(1 / TONE_TOLERANCE**2)
                offered, kept = source[i], target[i]
                target[i] = offered if cost < best[i] else kept
                best[i] = min(cost, best[i])
    return labels.reshape(depth.shape)


@kernel
def _transfer(labels: Grid, coarse: Grid, depth: Grid, affine: Affine, step_x: float, step_y: float) -> Grid:
    """The labels on a finer grid. A coarse cell speaks only for what is at its own depth."""
    a, b, c = f32(affine[0] / step_x), f32(affine[1] / step_x), f32(affine[2] / step_x)
    d, e, f = f32(affine[3] / step_y), f32(affine[4] / step_y), f32(affine[5] / step_y)
    cells, last_row, last_column = np.empty_like(depth), f32(labels.shape[0] - 1), f32(labels.shape[1] - 1)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            x = np.uint32(min(max(a * f32(column) + b * f32(row) + c, f32(0)), last_column))
            y = np.uint32(min(max(d * f32(column) + e * f32(row) + f, f32(0)), last_row))
            cells[row, column] = labels[y, x] * f32(
                abs(coarse[y, x] - depth[row, column]) <= f32(0.05) * depth[row, column]
            )
    return cells


@kernel
def _mark(
    labels: Grid,
    depth: Grid,
    mask: Grid,
    left: float,
    top: float,
    right: float,
    bottom: float,
    z: float,
    reach: float,
    holes: bool,
    rate: float,
) -> None:
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            level = abs(depth[row, column] - z) < reach if depth[row, column] > 0 else holes
            if mask[row, column] > 0.3:
                labels[row, column] -= rate * labels[row, column]
            elif not (level and top <= row <= bottom and left <= column <= right):
                labels[row, column] += rate * (1 - labels[row, column])
