"""The vocabulary that every other folder speaks."""

from rgbd_tracker_ros.core.box import Box
from rgbd_tracker_ros.core.estimate import Estimate, Motion, Silhouette, State, Vector
from rgbd_tracker_ros.core.frame import MAX_SIDE, Frame, Intrinsics
from rgbd_tracker_ros.core.parameters import Parameters, parameter
from rgbd_tracker_ros.core.tracker import Tracker
from rgbd_tracker_ros.core.window import Window

__all__ = [
    "MAX_SIDE",
    "Box",
    "Estimate",
    "Frame",
    "Intrinsics",
    "Motion",
    "Parameters",
    "Silhouette",
    "State",
    "Tracker",
    "Vector",
    "Window",
    "parameter",
]
