"""Following a calm target from one frame of video to the next, for a fraction of the cost of examining it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from rgbd_tracker_ros.core import Box, Estimate, Frame, Silhouette, Window
from rgbd_tracker_ros.trackers.fusion.appearance import Candidate
from rgbd_tracker_ros.trackers.fusion.config import GlanceConfig
from rgbd_tracker_ros.vision.correlation import peak
from rgbd_tracker_ros.vision.grids import blur, halve
from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel
from rgbd_tracker_ros.vision.sampling import sample_color, sample_depth
from rgbd_tracker_ros.vision.segmentation.state import CELLS

SIDE, REACH = CELLS // 2, 3  # cells of the window, and of the widest shift

Report = Callable[[Frame, Box, Silhouette], Estimate]


class Glance:
    """Block matching against the frame in which a candidate was examined. It decides nothing, and learns nothing."""

    def __init__(self, frame: Frame, candidate: Candidate, report: Report, config: GlanceConfig) -> None:
        self._candidate, self._report, self._config, self._image_shape = candidate, report, config, frame.shape
        window = candidate.hypothesis.patch.window
        self._first = self._window = Window(*window[:2], 2 * window.step_x, 2 * window.step_y, SIDE, SIDE, window.angle)
        self._brightness, self._depth = _brightness(sample_color(frame, self._first)), sample_depth(frame, self._first)
        self._weights = blur(halve(candidate.segment.mask))

    def follow(self, frame: Frame) -> Estimate | None:
        """The candidate where it is now, or None if it has done more than move, or anything has come near it."""
        if frame.shape != self._image_shape:
            return None
        (state, box, hypothesis, segment, *_), window = self._candidate, self._window
        right, down, change = _match(self._brightness, _brightness(sample_color(frame, window)), self._weights)
        if change > self._config.most_change:
            return None
        x, y = window.to_image((SIDE - 1) / 2 + right, (SIDE - 1) / 2 + down)
        self._window = window = window._replace(x=x, y=y)
        disturbed = _disturbed(self._depth, sample_depth(frame, window), self._weights, state.z, state.thickness)
        if disturbed > self._config.most_disturbed:
            return None
        moved = Box(box.x + x - self._first.x, box.y + y - self._first.y, box.w, box.h)
        return self._report(
            frame, moved, Silhouette(segment.mask, hypothesis.patch.window._replace(x=x, y=y), frame.shape)
        )


@kernel
def _brightness(color: Stack) -> Grid:
    return blur(color[0] + color[1] + color[2])


@kernel
def _match(old: Grid, new: Grid, weights: Grid) -> tuple[float, float, float]:
    """The best shift right and down, and the cells of shift that would change the picture as much as what is left."""
    size, margin = 2 * REACH + 1, REACH * SIDE + REACH
    was, weight = old.ravel()[margin : SIDE * SIDE - margin], weights.ravel()[margin:]
    scores = np.empty((size, size), f32)  # with no shift first, as `peak` expects
    for y in range(-REACH, REACH + 1):
        for x in range(-REACH, REACH + 1):
            now, cost = new.ravel()[margin + y * SIDE + x :], f32(0)
            for i in range(len(was)):
                cost += weight[i] * (now[i] - was[i]) ** 2
            scores[y, x] = -cost
    right, down, top = peak(scores)
    x, y = round(right), round(down)
    if max(abs(x), abs(y)) >= REACH:
        return right, down, np.inf
    across, along = top - (scores[y, x - 1] + scores[y, x + 1]) / 2, top - (scores[y - 1, x] + scores[y + 1, x]) / 2
    left = -top - across * (right - x) ** 2 - along * (down - y) ** 2
    return right, down, np.sqrt(max(left, 0.0) / np.sqrt(across * along)) if min(across, along) > 0 else np.inf


@kernel
def _disturbed(old: Grid, new: Grid, weights: Grid, z: float, thickness: float) -> float:
    """The cells whose depth has changed, at the target's own or nearer, as a share of the target's."""
    count, area = f32(0), f32(1e-3)
    for row in range(SIDE):
        for column in range(SIDE):
            was, now = old[row, column], new[row, column]
            is_near = (min(was, now) > 0) & (min(was, now) < f32(z + thickness))
            count += f32(is_near & (abs(now - was) > f32(0.7 * thickness)))
            area += weights[row, column]
    return float(count / area)
