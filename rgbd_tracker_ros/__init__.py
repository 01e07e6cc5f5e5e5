"""Follow an object or a person in colour and depth video. Nothing exported here needs ROS."""

from rgbd_tracker_ros.core import Box, Estimate, Frame, State, Tracker
from rgbd_tracker_ros.trackers import create_tracker

__all__ = ["Box", "Estimate", "Frame", "State", "Tracker", "create_tracker"]
