"""The target's outline and size, learned from those edges of its masks that are really its own."""

from __future__ import annotations

import math

import cv2
import numpy as np

from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.trackers.fusion.visibility import Visibility
from rgbd_tracker_ros.vision.grids import blur
from rgbd_tracker_ros.vision.kernel import Grid, Row, f32, kernel
from rgbd_tracker_ros.vision.segmentation.layers import COVERED, Hypothesis, fit_lean
from rgbd_tracker_ros.vision.segmentation.segmenter import Segment
from rgbd_tracker_ros.vision.segmentation.state import BOX, CELLS, SPAN, TargetState

SOFT_BOX = np.asarray(cv2.GaussianBlur(BOX, (0, 0), 2.5), f32)
ANCHOR = 0.35  # the share of the outline that stays as it was first seen
BOX_PRIOR = 0.42  # the share of the expected shape that is just its box
OPEN_PRIOR = 0.15  # what is expected beyond a side that has never been seen
SMALLEST, LARGEST = 0.88, 1.22  # of its usual size in metres; the mask may go beyond, but the window may not
SPRING = 0.4  # the pull back to that size, against that of the masks
OUTWARD = (-1, -1, 1, 1)  # for the left, top, right and bottom
_BEYOND = np.stack([np.roll(BOX, side * SPAN // 2, axis) > BOX for side in (-1, 1) for axis in (1, 0)]).astype(f32)


class ShapeModel:
    """`expected` is (CELLS, CELLS), from 0 to 1, and `size` is the usual width and height in metres.

    A side that was first seen cut off is open: the target may turn out to reach much farther there, over the
    cells that are `unexplored`. Learning replaces
    the fields, so a shallow copy is a checkpoint.
    """

    def __init__(self, hypothesis: Hypothesis, segment: Segment) -> None:
        self.size = hypothesis.state.width, hypothesis.state.height
        state, depth = hypothesis.state, hypothesis.patch.depth
        blocked = ((depth != 0) & (depth < state.z - 2 * state.thickness)).astype(f32)
        self._open = (_cut_sides(segment.mask, blocked, *segment.edges) > 0.5).tolist()
        self._first = blur(segment.mask)
        self._remember(self._first)

    def learn(self, mask: Grid, covered: Grid, rate: float) -> None:
        self._remember(self._outline + rate * (1 - covered) * (mask - self._outline))

    def relaxed(self, state: TargetState, period: float) -> TargetState:
        """Out of sight, the target may turn or change its pose, so its last size counts for less and less."""
        rate, (width, height) = min(period, 0.5), self.size
        width, height = state.width + rate * (width - state.width), state.height + rate * (height - state.height)
        return state._replace(width=width, height=height)

    def rescale(self, factor: float) -> None:
        self.size = factor * self.size[0], factor * self.size[1]

    def fitted(
        self,
        state: TargetState,
        seen: Hypothesis,
        segment: Segment,
        visible: Visibility,
        camera: Intrinsics,
        rate: float,
    ) -> TargetState:
        """The state with each edge drawn towards the mask's, but never inwards where the target may go on unseen."""
        window, box = seen.patch.window, state.box(camera)
        (column, row), w, h = window.to_cells(state.x, state.y), box.w / window.step_x, box.h / window.step_y
        edges = [column + (1 - w) / 2, row + (1 - h) / 2, column + (1 + w) / 2, row + (1 + h) / 2]
        was_open, self._open = self._open, list(self._open)
        for side, is_cut in enumerate((_cut_sides(segment.mask, seen.layers[COVERED], *segment.edges) > 0.4).tolist()):
            growth = OUTWARD[side] * (segment.edges[side] - edges[side])
            if is_cut or visible.seen < 0.5:
                growth = max(growth, 0)
            edges[side] += OUTWARD[side] * growth * min((5 if was_open[side] and growth > 0 else 2) * rate, 1)
            self._open[side] &= is_cut or abs(growth) >= 2 or visible.in_view < 0.9
        left, top, right, bottom = edges
        wider, taller = max((right - left) / w, 0.5), max((bottom - top) / h, 0.5)
        # Without depth, a target that looks larger has probably come nearer.
        nearer = 1.0 if visible.has_depth else (wider * taller) ** 0.25
        width, height = state.width * wider / nearer, state.height * taller / nearer
        self.size = (
            max(self.size[0], width * (was_open[0] or was_open[2])),
            max(self.size[1], height * (was_open[1] or was_open[3])),
        )
        return TargetState(
            *window.to_image((left + right - 1) / 2, (top + bottom - 1) / 2),
            z=state.z / nearer,
            width=self._limited(width, self.size[0], rate),
            height=self._limited(height, self.size[1], rate),
            lean=state.lean + rate * (fit_lean(seen.patch.depth, segment.mask, state.lean) - state.lean),
            roll=state.roll,
        )

    def _limited(self, size: float, usual: float, rate: float) -> float:
        """A long thing may turn, so its short side may grow more than its long one."""
        size += SPRING * rate * (usual - size)
        return min(max(size, SMALLEST * usual), LARGEST * max(usual, math.sqrt(self.size[0] * self.size[1])))

    def _remember(self, outline: Grid) -> None:
        self._outline = outline
        self.expected: Grid = (1 - BOX_PRIOR) * blur(outline + ANCHOR * (self._first - outline)) + BOX_PRIOR * SOFT_BOX
        self.unexplored: Grid | None = np.tensordot(self._open, _BEYOND, 1).astype(f32) if any(self._open) else None
        if self.unexplored is not None:
            self.expected = np.maximum(self.expected, OPEN_PRIOR * self.unexplored)


@kernel
def _cut_sides(mask: Grid, covered: Grid, left: float, top: float, right: float, bottom: float) -> Row:
    """For each side of the mask, the share of its outermost cells that meet something nearer, or the image's edge."""
    cut, rim = np.zeros(4, f32), np.full(4, 1e-3, f32)
    for row in range(int(top), int(bottom)):
        for column in range(int(left), int(right)):
            insets = column - int(left), row - int(top), int(right) - 1 - column, int(bottom) - 1 - row
            if min(insets) >= 3 or mask[row, column] <= 0.5:
                continue
            for side, (x, y) in enumerate(((-1, 0), (0, -1), (1, 0), (0, 1))):
                if insets[side] < 3:
                    most = f32(0)
                    for reach in range(insets[side] + 1, insets[side] + 4):
                        i, j = min(max(row + y * reach, 0), CELLS - 1), min(max(column + x * reach, 0), CELLS - 1)
                        most = max(most, covered[i, j])
                    cut[side] += most
                    rim[side] += 1
    cut /= rim
    return cut
