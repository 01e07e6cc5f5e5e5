"""What the files in launch/ are made of: the tracker, and a camera's driver or a recording to feed it."""

from __future__ import annotations

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction

from rgbd_tracker_ros.ros.launching.arguments import ARGUMENTS, Arguments
from rgbd_tracker_ros.ros.launching.driver import driver
from rgbd_tracker_ros.ros.launching.playback import playback
from rgbd_tracker_ros.ros.launching.tracker import tracker
from rgbd_tracker_ros.ros.launching.viewer import viewer


def describe(*, with_driver: bool = False, needs_bag: bool = False) -> LaunchDescription:
    def actions(context: LaunchContext) -> list[Action]:
        arguments = Arguments(context.launch_configurations)
        if arguments["bag"] and with_driver:
            raise ValueError("live.launch.py starts a camera; play a recording with playback.launch.py")
        if arguments["bag"] or needs_bag:
            return playback(arguments)
        return [
            *viewer(arguments, arguments.topics, arguments.camera["frame"], arguments.camera.get("optical", False)),
            *([driver(arguments, context.launch_configurations)] if with_driver else []),
            tracker(arguments, arguments.topics, arguments.camera.get("parameters", {})),
        ]

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in ARGUMENTS.items()
    ]
    # In a group, or whatever a parent includes next would inherit these defaults for its own `name` or `params_file`.
    return LaunchDescription([GroupAction([*declarations, OpaqueFunction(function=actions)])])
