"""Several targets at once: choosing them, naming them and keeping them apart. The node and the commands share it."""

from rgbd_tracker_ros.targets.selection import NEAREST, Point, Selection, parse_selection
from rgbd_tracker_ros.targets.target import Sighting
from rgbd_tracker_ros.targets.targets import MAX_TARGETS, PRIMARY, Report, Targets

__all__ = [
    "MAX_TARGETS",
    "NEAREST",
    "PRIMARY",
    "Point",
    "Report",
    "Selection",
    "Sighting",
    "Targets",
    "parse_selection",
]
