"""Choosing, of the regions around a point, the one that is most like a whole object."""

from __future__ import annotations

import cv2
import numpy as np

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.vision.picking.planes import backdrop_of, find_planes
from rgbd_tracker_ros.vision.picking.regions import Hierarchy, Region
from rgbd_tracker_ros.vision.picking.relief import Relief

WIDEST, TALLEST = 0.9, 2.1  # metres; a larger region is more likely several things
FILLED = 0.55  # the share of its box that a standing person fills
UNKNOWN = 0.4  # the contrast granted to an outline that cannot be seen
SMALL = 12  # cells across, under which an object gets a closer look
FINEST = 6  # pixels across, under which a region is a speck of the sensor's noise
CENTRAL = 0.6  # the share of the image's width and height in which the nearest object is sought
SIZEABLE = 0.003  # of the image's area
DISTINCT = 0.72  # the contrast that it must have: more than a stray patch of floor has
_MOST_TRIES = 8


def box_at(frame: Frame, x: float, y: float) -> Box:
    """The box of the object under a pixel, or a ValueError that says why there is none."""
    rows, columns = frame.shape
    if not (0 <= x < columns and 0 <= y < rows):
        raise ValueError(f"the point ({x:g}, {y:g}) lies outside the {columns}x{rows} image")
    relief = _whole(frame)
    planes = find_planes(relief)
    backdrop = backdrop_of(relief, planes)
    region = _object_at(relief, Hierarchy(relief, backdrop), relief.cell_at(x, y))

    step = relief.window.step_x
    if step > 1 and max(relief.box_around(region.cells)[2:]) < SMALL * step:
        closer = Box.around(x, y, 3 * SMALL * step, 3 * SMALL * step)
        relief = Relief.of(frame, Box.checked(closer, frame.shape))
        backdrop = backdrop_of(relief, planes)
        region = _object_at(relief, Hierarchy(relief, backdrop), relief.cell_at(x, y))

    box, cell = relief.box_around(region.cells), relief.cell_at(x, y)
    if backdrop[cell]:
        reason = "it is on a floor, a table or a wall"
    elif np.isnan(relief.depth[cell]) and (region.cells[[0, -1]].any() or region.cells[:, [0, -1]].any()):
        reason = "there is no depth there"
    elif np.count_nonzero(region.cells) < 16 or min(box[2:]) < FINEST:
        reason = "nothing there stands out from its surroundings"
    else:
        return Box.checked(box, frame.shape)
    raise ValueError(f"no object found at ({x:g}, {y:g}): {reason}. Choose another point, or give a box")


def nearest_box(frame: Frame) -> Box:
    """The box of the nearest sizeable object near the image's centre, or a ValueError that says why there is none."""
    relief = _whole(frame)
    backdrop = backdrop_of(relief, find_planes(relief))
    rows, columns = backdrop.shape
    central = Box.around(columns / 2, rows / 2, CENTRAL * columns, CENTRAL * rows).slices()
    # The farthest depth around each cell: only the inside of something broad stays near.
    depth = cv2.dilate(np.where(backdrop | np.isnan(relief.depth), np.inf, relief.depth), np.ones((5, 5), np.uint8))
    seeds = np.full_like(depth, np.inf)
    seeds[central] = depth[central]
    hierarchy = Hierarchy(relief, backdrop)
    for _ in range(_MOST_TRIES):
        cell = divmod(int(seeds.argmin()), columns)
        if seeds[cell] > 1e3:
            break
        region = _object_at(relief, hierarchy, cell)
        box = Box.checked(relief.box_around(region.cells), frame.shape)
        is_ledge = box.w > 8 * box.h  # such as a table's edge
        if region.cells.mean() >= SIZEABLE and region.contrast >= DISTINCT and not is_ledge:
            return box
        seeds[region.cells] = np.inf
    raise ValueError("no sizeable object stands out near the centre of the image")


def _whole(frame: Frame) -> Relief:
    relief = Relief.of(frame, Box(0, 0, *frame.shape[::-1]))
    if np.isnan(relief.depth).all():
        raise ValueError("no object found: the frame has no depth")
    return relief


def _object_at(relief: Relief, hierarchy: Hierarchy, cell: tuple[int, int]) -> Region:
    def merit(region: Region) -> float:
        """An object has a clear outline, fills much of its box, and is no larger than a person."""
        _, _, columns, rows = cv2.boundingRect(region.cells.view(np.uint8))
        filled = np.count_nonzero(region.cells) / (columns * rows)
        width, height = relief.extent(region.cells)
        outline = region.known * region.contrast + (1 - region.known) * UNKNOWN
        return float(outline + min(filled, FILLED) - (max(width / WIDEST, 1) + max(height / TALLEST, 1)) / 2)

    return max(hierarchy.around(cell), key=merit)
