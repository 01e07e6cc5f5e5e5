"""The tracker, on a camera that is already running, or on the recording named in bag:=."""

from launch import LaunchDescription

from rgbd_tracker_ros.ros.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe()
