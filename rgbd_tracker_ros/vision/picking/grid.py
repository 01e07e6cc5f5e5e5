"""A frame, reduced to a grid of fixed size."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.vision.kernel import Grid
from rgbd_tracker_ros.vision.sampling import sample_depth

CELLS = 160 * 120


class DepthGrid(NamedTuple):
    """Part of a frame on about CELLS cells. Each array is (rows, columns), or (rows, columns, 3)."""

    window: Window
    depth: Grid  # metres, or NaN
    rays: NDArray[Any]  # each cell's point at a depth of 1
    pitch: float  # radians between cells

    @classmethod
    def of(cls, frame: Frame, area: Box) -> DepthGrid:
        step = max(math.sqrt(area.area / CELLS), 1)
        window = Window.over(area, max(round(area.w / step), 1), max(round(area.h / step), 1))
        depth = _without_narrow_holes(sample_depth(frame, window))
        fx, fy, cx, cy = frame.camera
        left, top = window.to_image(0, 0)
        rows, columns = np.indices(depth.shape, np.float32)
        across, down = (left - 0.5 - cx + columns * window.step_x) / fx, (top - 0.5 - cy + rows * window.step_y) / fy
        return cls(window, depth, np.dstack([across, down, np.ones_like(down)]), step / fx)

    @classmethod
    def whole(cls, frame: Frame) -> DepthGrid:
        grid = cls.of(frame, Box(0, 0, *frame.shape[::-1]))
        if np.isnan(grid.depth).all():
            raise ValueError("no object found: the frame has no depth")
        return grid

    def points(self, cells: NDArray[np.bool_]) -> NDArray[Any]:
        """(n, 3) metres in the optical frame."""
        return self.rays.reshape(-1, 3).compress(cells.ravel(), 0) * self.depth[cells][:, None]

    def cell_at(self, x: float, y: float) -> tuple[int, int]:
        """Row and column."""
        left, top = self.window.to_image(-0.5, -0.5)
        row, column = int((y - top) / self.window.step_y), int((x - left) / self.window.step_x)
        return min(row, self.window.rows - 1), min(column, self.window.columns - 1)

    def box_around(self, cells: NDArray[np.bool_]) -> Box:
        left, top, columns, rows = cv2.boundingRect(cells.view(np.uint8))
        return Box(
            *self.window.to_image(left - 0.5, top - 0.5), columns * self.window.step_x, rows * self.window.step_y
        )


def _without_narrow_holes(depth: Grid) -> Grid:
    """A narrow hole is a speck, or the projector's shadow, which falls on the farther surface."""
    wide = cv2.morphologyEx((depth <= 0).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    for _ in range(2):
        depth = np.where(depth > 0, depth, cv2.dilate(depth, np.ones((3, 3), np.uint8)))
    depth[(depth <= 0) | (wide > 0)] = np.nan
    return depth
