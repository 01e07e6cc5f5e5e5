"""Finding a box to start from: the object under a pixel, or the nearest one."""

from rgbd_tracker_ros.vision.picking.picker import box_at, nearest_box

__all__ = ["box_at", "nearest_box"]
