"""The nearest object in front of the camera."""

from __future__ import annotations

import math

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.vision.picking.clusters import Cluster, SearchLimits, find_clusters, is_flat, occluding_share
from rgbd_tracker_ros.vision.picking.grid import DepthGrid
from rgbd_tracker_ros.vision.picking.planes import extents, find_planes

GAP = 0.02  # metres of depth between two objects
LONGEST, WIDEST = 2.4, 1.3  # metres; anything larger is part of the building
MIN_OCCLUDING = 0.4  # of its outline; a patch of floor or wall hides next to nothing
MAX_ELONGATION = 10  # beyond which it is a table's edge, a skirting board or a door's frame


def nearest_box(frame: Frame, limits: SearchLimits | None = None) -> Box:
    """The box of the nearest sizeable object, favouring those in front. A ValueError says why there is none."""
    grid, limits = DepthGrid.whole(frame), limits or SearchLimits()
    costs = [(limits.cost(one.points, one.edges), one) for one in find_clusters(grid, find_planes(grid), GAP)]
    for cost, cluster in sorted(costs, key=lambda entry: entry[0]):
        if cost < math.inf and _is_object(grid, cluster):
            return Box.checked(grid.box_around(cluster.cells), frame.shape)
    raise ValueError(f"no sizeable object stands out {limits}")


def _is_object(grid: DepthGrid, cluster: Cluster) -> bool:
    length, width, _ = extents(cluster.points)
    is_wall = cluster.edges.any(1).sum() >= 2 and is_flat(cluster.points)
    fits = length <= min(LONGEST, MAX_ELONGATION * width) and width <= WIDEST
    return fits and not is_wall and occluding_share(grid, cluster.cells) >= MIN_OCCLUDING
