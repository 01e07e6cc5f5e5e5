"""The target's outline and size, learned from those edges of its masks that are really its own."""

from __future__ import annotations

import math

import cv2
import numpy as np

from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.trackers.fusion.body import CELLS, FIRST, LAST, SPAN, Body
from rgbd_tracker_ros.trackers.fusion.evidence import Account
from rgbd_tracker_ros.trackers.fusion.grids import blur
from rgbd_tracker_ros.trackers.fusion.layers import COVERED, View, fit_lean
from rgbd_tracker_ros.trackers.fusion.segmentation import Edges, Segment
from rgbd_tracker_ros.vision.kernel import Grid, Row, f32, kernel

BOX = np.zeros((CELLS, CELLS), f32)
BOX[FIRST:LAST, FIRST:LAST] = 1
SOFT_BOX = np.asarray(cv2.GaussianBlur(BOX, (0, 0), 2.5), f32)

DOUBT = 0.42  # the share of the expected shape that is just its box
SMALLEST, LARGEST = 0.75, 1.1  # of its first size in metres; the mask may go beyond, but the model may not
ROOM = 1.15  # of that size: how far a surface may reach and still be the target alone
SPRING = 0.45  # the pull back to that size, against that of the masks
OUTWARD = (-1, -1, 1, 1)  # for the left, top, right and bottom


class Shape:
    def __init__(self, view: View, mask: Grid, edges: Edges) -> None:
        self._size = [view.body.width, view.body.height]
        # A side that was first seen cut off may turn out to reach much farther.
        self._open = (_cut_sides(mask, view.layers[COVERED], *edges) > 0.6).tolist()
        self._remember(blur(mask))

    def room(self, body: Body, right: float, down: float) -> Edges:
        """How far the target could reach, when it is this many cells from the window's middle."""
        w = ROOM * SPAN / 2 * max(1, self._size[0] / body.width)
        h = ROOM * SPAN / 2 * max(1, self._size[1] / body.height)
        x, y = CELLS / 2 + right, CELLS / 2 + down
        beyond = [CELLS * is_open for is_open in self._open]
        return x - w - beyond[0], y - h - beyond[1], x + w + beyond[2], y + h + beyond[3]

    def learn(self, mask: Grid, covered: Grid, rate: float) -> None:
        self._remember(self._outline + rate * (1 - covered) * (mask - self._outline))

    def relaxed(self, body: Body, period: float) -> Body:
        """Out of sight, the target may turn or change its pose, so its last size counts for less and less."""
        rate, (width, height) = min(period, 0.5), self._size
        width, height = body.width + rate * (width - body.width), body.height + rate * (height - body.height)
        return body._replace(width=width, height=height)

    def rescale(self, factor: float) -> None:
        self._size = [factor * side for side in self._size]

    def fitted(
        self, body: Body, view: View, found: Segment, account: Account, camera: Intrinsics, rate: float, is_whole: bool
    ) -> Body:
        """The body, drawn towards the mask. `is_whole` says that the mask is sure to be all one object."""
        window, box = view.patch.window, body.box(camera)
        (column, row), w, h = window.to_cells(body.x, body.y), box.w / window.step_x, box.h / window.step_y
        edges = column + (1 - w) / 2, row + (1 - h) / 2, column + (1 + w) / 2, row + (1 + h) / 2
        left, top, right, bottom = self._drawn(edges, view, found, account, min(1.5 * rate, 1), is_whole)
        wider, taller = max((right - left) / w, 0.5), max((bottom - top) / h, 0.5)
        # Without depth, a target that looks larger has probably come nearer.
        nearer = 1.0 if account.has_depth else (wider * taller) ** 0.25
        return Body(
            *window.to_image((left + right - 1) / 2, (top + bottom - 1) / 2),
            z=body.z / nearer,
            width=self._limited(0, body.width * wider / nearer, rate, is_whole),
            height=self._limited(1, body.height * taller / nearer, rate, is_whole),
            lean=body.lean + rate * (fit_lean(view.patch.depth, found.mask, body.lean) - body.lean),
            roll=body.roll,
        )

    def _drawn(
        self, edges: Edges, view: View, found: Segment, account: Account, rate: float, is_whole: bool
    ) -> list[float]:
        """Each edge moved towards the mask's, but never inwards where the target may go on unseen."""
        drawn = []
        for side, is_cut in enumerate((_cut_sides(found.mask, view.layers[COVERED], *found.edges) > 0.4).tolist()):
            growth = OUTWARD[side] * (found.edges[side] - edges[side])
            if is_cut or account.seen < 0.5:
                growth = max(growth, 0)
            is_revealed = self._open[side] and is_whole and growth > 0
            drawn.append(edges[side] + OUTWARD[side] * growth * (1 if is_revealed else rate))
            self._open[side] &= is_cut or abs(growth) >= 2 or account.in_view < 0.9
        return drawn

    def _limited(self, axis: int, size: float, rate: float, is_whole: bool) -> float:
        """A long thing may turn, so its short side may grow more than its long one."""
        if is_whole and (self._open[axis] or self._open[axis + 2]):
            self._size[axis] = max(self._size[axis], size)
        usual = self._size[axis]
        size += SPRING * rate * (usual - size)
        return min(max(size, SMALLEST * usual), LARGEST * max(usual, math.sqrt(self._size[0] * self._size[1])))

    def _remember(self, outline: Grid) -> None:
        self._outline = outline
        self.expected: Grid = (1 - DOUBT) * blur(blur(outline)) + DOUBT * SOFT_BOX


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
