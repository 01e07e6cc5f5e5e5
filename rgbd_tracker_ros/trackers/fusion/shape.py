"""The target's outline and size, learned from those edges of its masks that are really its own."""

from __future__ import annotations

import math

import cv2
import numpy as np

from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.trackers.fusion.body import CELLS, FIRST, LAST, SPAN, Body
from rgbd_tracker_ros.trackers.fusion.evidence import Evidence
from rgbd_tracker_ros.trackers.fusion.grids import blur
from rgbd_tracker_ros.trackers.fusion.layers import COVERED, View, fit_lean
from rgbd_tracker_ros.trackers.fusion.segmentation import Edges, Segment
from rgbd_tracker_ros.vision.kernel import Grid, Row, f32, kernel

BOX = np.zeros((CELLS, CELLS), f32)
BOX[FIRST:LAST, FIRST:LAST] = 1
SOFT_BOX = np.asarray(cv2.GaussianBlur(BOX, (0, 0), 2.5), f32)

DOUBT = 0.3  # the share of the expected shape that is just its box
SMALLEST, LARGEST = 0.75, 1.12  # of its first size
ROOM = 1.15
PACE, SIZE_PACE, SPRING = 1.1, 1.5, 0.45
CUT, OPEN = 0.4, 0.6
RELAX = 1.0
INVIEW = 0.0
SHRINK, LOOM, BACK = 1.0, 0.5, 1.0


class Shape:
    def __init__(self, view: View, mask: Grid, edges: Edges) -> None:
        self._size = [view.body.width, view.body.height]
        # A side that was first seen cut off may turn out to reach much farther.
        self._open = [bool(share > OPEN) for share in _cut_sides(mask, view.layers[COVERED], *edges)]
        self._remember(blur(mask))

    def room(self, body: Body, right: float, down: float) -> Edges:
        """How far the target could reach, when it is this many cells from the window's middle."""
        w = ROOM * SPAN / 2 * max(1, self._size[0] / body.width)
        h = ROOM * SPAN / 2 * max(1, self._size[1] / body.height)
        x, y, (left, top, far, bottom) = CELLS / 2 + right, CELLS / 2 + down, self._open
        return 0 if left else x - w, 0 if top else y - h, CELLS if far else x + w, CELLS if bottom else y + h

    def learn(self, mask: Grid, covered: Grid, rate: float) -> None:
        self._remember(self._outline + min(PACE * rate, 1) * (1 - covered) * (mask - self._outline))

    def relaxed(self, body: Body, period: float) -> Body:
        """Out of sight, the target may turn round or change its pose, so its last outline and size count for less."""
        self._remember(self._outline + min(RELAX * period, 0.5) * (self._outline[:, ::-1] - self._outline))
        rate, (width, height) = min(BACK * period, 0.5), self._size
        return body._replace(
            width=body.width + rate * (width - body.width), height=body.height + rate * (height - body.height)
        )

    def rescale(self, factor: float) -> None:
        self._size = [factor * side for side in self._size]

    def fitted(
        self, body: Body, view: View, found: Segment, evidence: Evidence, camera: Intrinsics, rate: float, whole: bool
    ) -> Body:
        """The body, drawn towards the mask. `whole` says that the mask is sure to be all one object."""
        window, account, box = view.patch.window, evidence.account, body.box(camera)
        cut = (_cut_sides(found.mask, view.layers[COVERED], *found.edges) > CUT).tolist()
        centre, half = window.to_cells(body.x, body.y), (box.w / window.step_x / 2, box.h / window.step_y / 2)
        edges = []
        for side, outward in enumerate((-1, -1, 1, 1)):
            edge = centre[side % 2] + 0.5 + outward * half[side % 2]
            growth = outward * (found.edges[side] - edge)
            if growth < 0:
                growth *= 0 if cut[side] or account.seen < 0.5 or account.in_view < INVIEW else SHRINK
            edges.append(
                edge + outward * growth * (1 if self._open[side] and whole and growth > 0 else min(SIZE_PACE * rate, 1))
            )
            self._open[side] &= cut[side] or abs(growth) >= 2 or account.in_view < 0.9
        left, top, right, bottom = edges
        x, y = window.to_image((left + right - 1) / 2, (top + bottom - 1) / 2)
        growths = max((right - left) / (2 * half[0]), 0.5), max((bottom - top) / (2 * half[1]), 0.5)
        # Without depth, a target that looks larger has come nearer.
        nearer = (growths[0] * growths[1]) ** (LOOM / 2) if account.holes > 0.7 * account.in_view else 1.0
        width = self._limited(0, body.width * growths[0] / nearer, rate, whole)
        height = self._limited(1, body.height * growths[1] / nearer, rate, whole)
        lean = body.lean + rate * (fit_lean(view.patch.depth, found.mask, body.lean) - body.lean)
        return Body(x, y, body.z / nearer, width, height, lean, body.roll)

    def _limited(self, axis: int, size: float, rate: float, whole: bool) -> float:
        if whole and (self._open[axis] or self._open[axis + 2]):
            self._size[axis] = max(self._size[axis], size)
        usual = self._size[axis]
        size += SPRING * rate * (usual - size)
        return min(max(size, SMALLEST * usual), LARGEST * max(usual, math.sqrt(self._size[0] * self._size[1])))

    def _remember(self, outline: Grid) -> None:
        self._outline = outline
        self.expected: Grid = (1 - DOUBT) * blur(blur(outline)) + DOUBT * SOFT_BOX


@kernel
def _cut_sides(mask: Grid, covered: Grid, left: float, top: float, right: float, bottom: float) -> Row:
    """For each side of the mask, the share of its outermost cells that run into something nearer or the image's edge."""
    cut, rim = np.zeros(4, f32), np.full(4, 1e-3, f32)
    for row in range(int(top), int(bottom)):
        for column in range(int(left), int(right)):
            insets = column - int(left), row - int(top), int(right) - 1 - column, int(bottom) - 1 - row
            for side, (x, y) in enumerate(((-1, 0), (0, -1), (1, 0), (0, 1))):
                if insets[side] < 3 and mask[row, column] > 0.5:
                    most = f32(0)
                    for reach in range(insets[side] + 1, insets[side] + 4):
                        most = max(
                            most,
                            covered[
                                min(max(row + y * reach, 0), CELLS - 1), min(max(column + x * reach, 0), CELLS - 1)
                            ],
                        )
                    cut[side] += most
                    rim[side] += 1
    return cut / rim
