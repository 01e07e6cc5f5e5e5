"""Several targets at once: choosing them, naming them and keeping them apart. The node and the commands share it."""

from rgbd_tracker_ros.targets.candidates import Candidate
from rgbd_tracker_ros.targets.selection import NEAREST, PERSON, ByClass, Point, Selection, parse_selection
from rgbd_tracker_ros.targets.target import Sighting
from rgbd_tracker_ros.targets.targets import MAX_TARGETS, PRIMARY, Report, Targets
from rgbd_tracker_ros.vision.picking import SearchLimits

__all__ = [
    "MAX_TARGETS",
    "NEAREST",
    "PERSON",
    "PRIMARY",
    "ByClass",
    "Candidate",
    "Point",
    "Report",
    "SearchLimits",
    "Selection",
    "Sighting",
    "Targets",
    "parse_selection",
]
