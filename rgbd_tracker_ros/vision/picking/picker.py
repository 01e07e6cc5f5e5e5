"""The object under a click."""

from __future__ import annotations

import numpy as np

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.vision.picking.grid import DepthGrid
from rgbd_tracker_ros.vision.picking.planes import backdrop_of, find_planes
from rgbd_tracker_ros.vision.segmentation.prompts import object_at
from rgbd_tracker_ros.vision.segmentation.segmenter import Segmenter

CLEAR = 0.7  # the quality from which something that lies flat on a table, or gives no depth, counts as an object
VAGUE = 0.1  # the quality under which nothing does


def box_at(frame: Frame, x: float, y: float, segmenter: Segmenter | None = None) -> Box:
    """The box of the object under a pixel, or a ValueError that says why there is none."""
    rows, columns = frame.shape
    if not (0 <= x < columns and 0 <= y < rows):
        raise ValueError(f"the point ({x:g}, {y:g}) lies outside the {columns}x{rows} image")
    grid = DepthGrid.whole(frame)
    found = object_at(segmenter or Segmenter(), frame, x, y)
    box = found and found.box.clipped(frame.shape)
    quality, cell = found.quality if found and box else 0.0, grid.cell_at(x, y)
    is_at_edge = box is None or min(box.x, box.y, columns - box.x - box.w, rows - box.y - box.h) < 2
    if quality < CLEAR and backdrop_of(grid, find_planes(grid))[cell]:
        reason = "it is on a floor, a table or a wall"
    elif np.isnan(grid.depth[cell]) and is_at_edge:
        reason = "there is no depth there"
    elif box is None or quality < VAGUE:
        reason = "nothing there stands out from its surroundings"
    else:
        return Box.checked(box, frame.shape)
    raise ValueError(f"no object found at ({x:g}, {y:g}): {reason}. Choose another point, or give a box")
