"""An example: Nav2 follows the tracker's pose, and the robot stops when the target is lost.

Nav2's GoalUpdater has no timeout, and would drive on to the last pose. So this node cancels navigation when the poses
stop, whether the target is hidden or the tracker has died, and starts it again when they return.
"""

from __future__ import annotations

import math
import signal
import sys
import time
from typing import Any

import rclpy
from action_msgs.msg import GoalStatus
from ament_index_python import PackageNotFoundError, get_package_share_path
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from rgbd_tracker_ros.ros.process import set_exit_deadline

TICK = 0.05  # seconds
RETRY = 1.0  # seconds between attempts to start or to cancel
STOP_TIMEOUT = 3.0  # seconds to wait, on exit, for Nav2 to stop


class Follower(Node):
    """Keeps one goal of Nav2's `action`, NavigateToPose, running for as long as new poses arrive."""

    def __init__(self, action: Any) -> None:
        super().__init__("follower")
        self._action = action
        self._timeout = float(self._setting("timeout", 1.0, "Seconds without a pose, after which the robot stops"))
        if not 0 < self._timeout < math.inf:
            raise ValueError(f"timeout must be a number of seconds above 0; got {self._timeout}")
        self._tree = self._setting("behavior_tree", "", "One with a GoalUpdater; empty for Nav2's follow_point.xml")
        self._tree = self._tree or str(get_package_share_path("nav2_bt_navigator") / "behavior_trees/follow_point.xml")
        self._nav2 = ActionClient(self, action, "navigate_to_pose")
        self._updates = self.create_publisher(PoseStamped, "goal_update", 1)
        self.create_subscription(PoseStamped, "rgbd_tracker/pose", self._on_pose, 1)
        self._busy = False  # from when a goal is sent until it has ended
        self._goal: Any = None  # the handle of the last one accepted, until it has ended
        self._seen = self._sent = self._cancelled = -math.inf
        self._stamp: Any = None  # of the last pose
        self.quitting = False

    def spin(self) -> None:
        while not self.quitting:
            self._tick(time.monotonic() - self._seen < self._timeout)
        deadline = time.monotonic() + STOP_TIMEOUT
        while (self._busy or self._goal) and time.monotonic() < deadline:
            self._tick(keep_going=False)

    def _tick(self, keep_going: bool) -> None:
        if not self._nav2.server_is_ready():
            self._busy = False  # Nav2 may have restarted. It may also be driving still, so the goal is kept to cancel
        elif self._goal and not keep_going and time.monotonic() - self._cancelled > RETRY:
            reason = "following ends" if self.quitting else "the target is not seen"
            self.get_logger().warning(f"Stopping the robot: {reason}", throttle_duration_sec=5.0)
            self._cancelled = time.monotonic()
            self._goal.cancel_goal_async()
        rclpy.spin_once(self, timeout_sec=TICK)

    def _on_pose(self, pose: PoseStamped) -> None:
        if pose.header.stamp == self._stamp:  # an old sighting, sent again
            return
        self._seen, self._stamp = time.monotonic(), pose.header.stamp
        self._updates.publish(pose)
        if self._busy or self.quitting or self._seen - self._sent < RETRY:
            return
        if not self._nav2.server_is_ready():
            self.get_logger().warning("Waiting for Nav2's navigate_to_pose action", throttle_duration_sec=5.0)
            return
        self._busy, self._sent = True, self._seen
        goal = self._action.Goal(pose=pose, behavior_tree=self._tree)
        self._nav2.send_goal_async(goal).add_done_callback(self._on_answer)

    def _on_answer(self, answer: Any) -> None:
        goal = answer.result()
        self._busy = goal.accepted
        if goal.accepted:
            self.get_logger().info("Following")
            self._goal, self._cancelled = goal, -math.inf
            goal.get_result_async().add_done_callback(lambda end: self._on_end(goal, end.result().status))
        else:
            self.get_logger().warning("Nav2 refused the goal; its log says why", throttle_duration_sec=5.0)

    def _on_end(self, goal: Any, status: int) -> None:
        if goal is not self._goal:  # a later one has replaced it
            return
        self._busy, self._goal = False, None
        if status == GoalStatus.STATUS_CANCELED and self._cancelled == -math.inf:
            self.get_logger().warning("Somebody else cancelled navigation, so following ends")
            self.quitting = True

    def _setting(self, name: str, default: Any, meaning: str) -> Any:
        descriptor = ParameterDescriptor(description=meaning, read_only=True, dynamic_typing=True)
        return self.declare_parameter(name, default, descriptor).value


def follow() -> int:
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # rclpy's own would leave no way to stop the robot
    try:
        from nav2_msgs.action import NavigateToPose

        follower = Follower(NavigateToPose)
    except (ImportError, PackageNotFoundError):
        sys.exit("Nav2 is not installed: sudo apt install ros-$ROS_DISTRO-navigation2")
    except ValueError as error:
        sys.exit(str(error))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: setattr(follower, "quitting", True))
    follower.spin()
    set_exit_deadline()
    follower.destroy_node()
    rclpy.shutdown()
    return 0
