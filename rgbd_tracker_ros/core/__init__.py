"""The types that every other folder shares."""

from rgbd_tracker_ros.core.box import Box
from rgbd_tracker_ros.core.estimate import Estimate, Motion, OrientedBox, PointCloud, Prediction, Silhouette, State
from rgbd_tracker_ros.core.frame import MAX_SIDE, Frame
from rgbd_tracker_ros.core.lens import Distortion, Intrinsics
from rgbd_tracker_ros.core.parameters import Parameters, parameter
from rgbd_tracker_ros.core.pose import IDENTITY, OPTICAL_IN_BODY, Pose, Vector
from rgbd_tracker_ros.core.tracker import Guidable, Tracker
from rgbd_tracker_ros.core.window import Window

__all__ = [
    "IDENTITY",
    "MAX_SIDE",
    "OPTICAL_IN_BODY",
    "Box",
    "Distortion",
    "Estimate",
    "Frame",
    "Guidable",
    "Intrinsics",
    "Motion",
    "OrientedBox",
    "Parameters",
    "PointCloud",
    "Pose",
    "Prediction",
    "Silhouette",
    "State",
    "Tracker",
    "Vector",
    "Window",
    "parameter",
]
