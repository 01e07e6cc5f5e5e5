"""What the files in launch/ are made of: the tracker, and a camera's driver or a recording to feed it."""

from __future__ import annotations

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from rgbd_tracker_ros.ros.launching.driver import driver
from rgbd_tracker_ros.ros.launching.playback import playback
from rgbd_tracker_ros.ros.launching.request import ARGUMENTS, Request
from rgbd_tracker_ros.ros.launching.tracker import tracker, viewer


def describe(*, with_driver: bool = False, needs_bag: bool = False) -> LaunchDescription:
    def actions(context: LaunchContext) -> list[Action]:
        request = Request(context.launch_configurations)
        if request["bag"] and with_driver:
            raise ValueError("live.launch.py starts a camera; play a recording with playback.launch.py")
        if request["bag"] or needs_bag:
            return [*viewer(request), *playback(request)]
        return [*viewer(request), *([driver(request)] if with_driver else []), tracker(request, request.topics)]

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=actions)])
