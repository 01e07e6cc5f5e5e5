"""The tracker, and the recording named in bag:=. The launch ends with the recording."""

from launch import LaunchDescription

from rgbd_tracker_ros.ros.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(needs_bag=True)
