"""Generated recordings that look like a structured-light sensor's, with exact truth."""

from rgbd_tracker_ros.recordings.scene.scene import Scene
from rgbd_tracker_ros.recordings.scene.situations import SITUATIONS
from rgbd_tracker_ros.recordings.scene.truth import Shot, Truth

__all__ = ["SITUATIONS", "Scene", "Shot", "Truth"]
