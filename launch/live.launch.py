"""The tracker, and the camera's driver with depth registration on."""

from launch import LaunchDescription

from rgbd_tracker_ros.ros.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(with_driver=True)
