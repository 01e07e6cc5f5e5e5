"""The target's region in the depth image: sections 3.2 and 3.3."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.vision.kernel import Flags, Grid
from rgbd_tracker_ros.vision.placement import Placement
from rgbd_tracker_ros.vision.regions import bounds, grow_region, nearest_cell
from rgbd_tracker_ros.vision.sampling import FARTHEST, NO_READING, OUTSIDE, sample_depth

GRID = 32  # cells each way across a region's limits
_CORE = 15  # cells each way across the middle of a box; odd, so that one lies at its very centre
_CORE_SIZE = 0.4  # of the box: far enough in from its edges to be all target
_AROUND = np.ones((3, 3), np.uint8)


class Seed(NamedTuple):
    """The pixel that region growing starts from."""

    x: float
    y: float
    depth: float  # metres, NO_READING or OUTSIDE


def central_seed(frame: Frame, box: Box) -> Seed:
    """The box's centre or, if that is a hole, the nearest reading in the middle of the box."""
    x, y = box.centre
    window = Window(x, y, box.w * _CORE_SIZE / _CORE, box.h * _CORE_SIZE / _CORE, _CORE, _CORE)
    depth = sample_depth(frame, window)
    missing = OUTSIDE if depth[_CORE // 2, _CORE // 2] == OUTSIDE else NO_READING
    return _nearest_seed(depth > 0, depth, window, x, y) or Seed(x, y, missing)


class Region(NamedTuple):
    """The target's mask, on a (GRID, GRID) grid."""

    cells: Grid  # ones on the target
    limits: Box  # what the grid covers

    @classmethod
    def filling(cls, box: Box) -> Region:
        return cls(np.ones((GRID, GRID), np.float32), box)

    @classmethod
    def grown(cls, frame: Frame, seed: Seed, limits: Box, tolerance: float) -> Region:
        """Algorithm 1."""
        window = Window.over(limits, GRID, GRID)
        depth = _bridge_holes(sample_depth(frame, window))
        column, row = (min(max(round(index), 0), GRID - 1) for index in _cell_at(window, seed.x, seed.y))
        depth[row, column] = seed.depth  # the cell's own sample may lie just across an edge
        return cls(grow_region(depth, column, row, tolerance), limits)

    @property
    def window(self) -> Window:
        return Window.over(self.limits, GRID, GRID)

    @property
    def box(self) -> Box:
        return bounds(self.cells, self.window)

    def zoomed(self, across: float, down: float) -> Region:
        x, y, w, h = self.limits
        return Region(self.cells, Box(x * across, y * down, w * across, h * down))

    def shifted(self, right: float, down: float) -> Region:
        x, y, w, h = self.limits
        return Region(self.cells, Box(x + right, y + down, w, h))

    def reseed(self, frame: Frame, target: Placement, tolerance: float) -> Seed | None:
        """Algorithm 2, lines 4 to 9: the nearest point of this region that is still at the target's depth."""
        depth = sample_depth(frame, self.window)
        remaining = (self.cells > 0) & (depth > 0) & (np.abs(depth - target.depth) <= tolerance * target.depth)
        return _nearest_seed(remaining, depth, self.window, target.x, target.y)


def _bridge_holes(depth: Grid) -> Grid:
    """A hole takes the nearest depth of the cells around it, so that a crack in the readings does not end a region."""
    nearest = cv2.erode(np.where(depth > 0, depth, np.float32(FARTHEST)), _AROUND)
    return np.where((depth == NO_READING) & (nearest < FARTHEST), nearest, depth)


def _cell_at(window: Window, x: float, y: float) -> tuple[float, float]:
    column = (x - window.x) / window.step_x + (window.columns - 1) / 2
    return column, (y - window.y) / window.step_y + (window.rows - 1) / 2


def _nearest_seed(allowed: Flags, depth: Grid, window: Window, x: float, y: float) -> Seed | None:
    column, row = nearest_cell(allowed, *_cell_at(window, x, y), window.step_y / window.step_x)
    return None if column < 0 else Seed(*window.to_image(column, row), float(depth[row, column]))
