"""Generated recordings that look like a structured-light sensor's, with exact truth."""

from rgbd_tracker_ros.simulation.scene import Scene
from rgbd_tracker_ros.simulation.situations import SITUATIONS
from rgbd_tracker_ros.simulation.truth import Shot, Truth

__all__ = ["SITUATIONS", "Scene", "Shot", "Truth"]
