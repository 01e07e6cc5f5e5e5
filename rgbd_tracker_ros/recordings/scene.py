"""The built-in scenes, under the name by which users import them."""

from rgbd_tracker_ros.simulation import SITUATIONS, Scene

__all__ = ["SITUATIONS", "Scene"]
