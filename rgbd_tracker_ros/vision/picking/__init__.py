"""Finding a box to start from: the object under a pixel, the nearest one, or a person."""

from rgbd_tracker_ros.vision.picking.clusters import SearchLimits
from rgbd_tracker_ros.vision.picking.nearest import nearest_box
from rgbd_tracker_ros.vision.picking.person import person_box
from rgbd_tracker_ros.vision.picking.picker import box_at

__all__ = ["SearchLimits", "box_at", "nearest_box", "person_box"]
