"""The demo of following: the tracker and the follower as separate processes, and a simulated robot in this one."""

from __future__ import annotations

import argparse
import subprocess
from contextlib import ExitStack
from typing import Any

import cv2
import numpy as np
from cv_bridge import CvBridge
from numpy.typing import NDArray
from sensor_msgs.msg import Image

from rgbd_tracker_ros.drawing.overlay import WHITE, draw_caption, target_color
from rgbd_tracker_ros.drawing.video import VideoWriter
from rgbd_tracker_ros.ros.demo_recorder import NAMESPACE, running
from rgbd_tracker_ros.simulation.robot import Robot

SIZE = 640, 480
SEARCH_TIME = 15.0  # seconds
MAP_SPAN = 12.0  # metres
_WALL, _FLOOR, _STRANGER, _ROBOT = (90, 80, 75), (235, 235, 235), (150, 150, 150), (200, 90, 20)


def run_follow_demo(args: argparse.Namespace) -> None:
    try:
        from rgbd_tracker_ros.ros.simulator import FOLLOW_TREE, ODOM, SimulatorNode
    except ImportError as error:
        raise ValueError(f"this demo needs {error.name}: sudo apt install ros-$ROS_DISTRO-nav2-msgs") from None
    robot, bridge = Robot(args.seed, SIZE), CvBridge()
    print(f"Following a person with {args.tracker}, from a camera {robot.height} m high", flush=True)
    with ExitStack() as stack:
        video = stack.enter_context(VideoWriter(args.video, robot.rate))
        tracker = running("tracker", tracker=args.tracker, target=args.target or "person", fixed_frame=ODOM)
        follower = running("follower", search_time=SEARCH_TIME, behavior_tree=FOLLOW_TREE)
        processes = {"tracker": stack.enter_context(tracker), "follower": stack.enter_context(follower)}
        simulator = SimulatorNode(robot, NAMESPACE, lambda: _check(processes))

        def film(overlay: Image) -> None:
            video.write(np.hstack([bridge.imgmsg_to_cv2(overlay), _draw_map(robot, overlay.height)]))

        simulator.create_subscription(Image, "rgbd_tracker/overlay", film, 30)
        simulator.connect()
        last = ""
        while not robot.finished:
            simulator.step()
            if (activity := _activity(robot)) != last:
                print(f"{robot.time:6.2f} s  {(last := activity)}", flush=True)
        outcome, leaving = "caught up with" if robot.caught_up else "lost", processes.pop("follower")
        leaving.terminate()
        processes.pop("tracker").terminate()  # before it reports that the camera has stopped
        simulator.wait(lambda: leaving.poll() is not None)  # it cancels its goal first
    print(f"The robot {outcome} the person, and drove {robot.after_stranger:.1f} m after strangers")
    print(f"The overlay and a map are in {args.video}")


def _check(processes: dict[str, subprocess.Popen[bytes]]) -> None:
    for name, process in processes.items():
        if process.poll() is not None:
            raise ValueError(f"the {name} stopped; its reason is above")


def _activity(robot: Robot) -> str:
    return "stopped" if robot.goal is None else "following" if robot.goal.follow else "searching"


def _draw_map(robot: Robot, side: int) -> NDArray[Any]:
    """From above, with the robot in the middle and x up."""
    image, pose, scale = np.full((side, side, 3), _FLOOR, np.uint8), robot.base.pose, side / MAP_SPAN

    def pixel(point: Any) -> tuple[int, int]:
        return round(side / 2 - (point[1] - pose.y) * scale), round(side / 2 - (point[0] - pose.x) * scale)

    for low, high in robot.corridors.blocks:
        cv2.rectangle(image, pixel(low), pixel(high), _WALL, cv2.FILLED)
    target, *strangers = robot.corridors.places(robot.time)
    for place, color in [(target, target_color(1)), *((one, _STRANGER) for one in strangers), (pose, _ROBOT)]:
        cv2.circle(image, pixel(place), round(0.22 * scale), color, cv2.FILLED, cv2.LINE_AA)
    cv2.line(image, pixel(pose), pixel(pose.apply((0.6, 0, 0))), _ROBOT, 3, cv2.LINE_AA)
    draw_caption(image, _activity(robot), 0, side, WHITE)
    return image
