"""Choosing, of the regions around a point, the one that is most like a whole object."""

from __future__ import annotations

import cv2
import numpy as np

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.vision.picking.grid import DepthGrid
from rgbd_tracker_ros.vision.picking.planes import backdrop_of, find_planes
from rgbd_tracker_ros.vision.picking.regions import Hierarchy, Region

WIDEST, TALLEST = 0.9, 2.1  # metres; a larger region is more likely several things
FILLED = 0.55  # the share of its box that a standing person fills
UNKNOWN = 0.4  # the contrast granted to an outline that cannot be seen
SMALL = 12  # cells across, under which an object gets a closer look
FINEST = 6  # pixels across, under which a region is a speck of the sensor's noise


def box_at(frame: Frame, x: float, y: float) -> Box:
    """The box of the object under a pixel, or a ValueError that says why there is none."""
    rows, columns = frame.shape
    if not (0 <= x < columns and 0 <= y < rows):
        raise ValueError(f"the point ({x:g}, {y:g}) lies outside the {columns}x{rows} image")
    grid = DepthGrid.whole(frame)
    planes = find_planes(grid)
    backdrop = backdrop_of(grid, planes)
    region = _object_at(grid, Hierarchy(grid, backdrop), grid.cell_at(x, y))

    step = grid.window.step_x
    if step > 1 and max(grid.box_around(region.cells)[2:]) < SMALL * step:
        closer = Box.around(x, y, 3 * SMALL * step, 3 * SMALL * step)
        grid = DepthGrid.of(frame, Box.checked(closer, frame.shape))
        backdrop = backdrop_of(grid, planes)
        region = _object_at(grid, Hierarchy(grid, backdrop), grid.cell_at(x, y))

    box, cell = grid.box_around(region.cells), grid.cell_at(x, y)
    if backdrop[cell]:
        reason = "it is on a floor, a table or a wall"
    elif np.isnan(grid.depth[cell]) and (region.cells[[0, -1]].any() or region.cells[:, [0, -1]].any()):
        reason = "there is no depth there"
    elif np.count_nonzero(region.cells) < 16 or min(box[2:]) < FINEST:
        reason = "nothing there stands out from its surroundings"
    else:
        return Box.checked(box, frame.shape)
    raise ValueError(f"no object found at ({x:g}, {y:g}): {reason}. Choose another point, or give a box")


def _object_at(grid: DepthGrid, hierarchy: Hierarchy, cell: tuple[int, int]) -> Region:
    def merit(region: Region) -> float:
        """An object has a clear outline, fills much of its box, and is no larger than a person."""
        _, _, columns, rows = cv2.boundingRect(region.cells.view(np.uint8))
        filled = np.count_nonzero(region.cells) / (columns * rows)
        width, height = grid.extent(region.cells)
        outline = region.known * region.contrast + (1 - region.known) * UNKNOWN
        return float(outline + min(filled, FILLED) - (max(width / WIDEST, 1) + max(height / TALLEST, 1)) / 2)

    return max(hierarchy.around(cell), key=merit)
