"""An example: Nav2 follows the tracker's pose, and the robot stops when the target is lost.

Nav2's GoalUpdater has no timeout, and would drive on to the last pose. So this node cancels navigation when the poses
stop, whether the target is hidden or the tracker has died, and starts it again when they return. With
`search_time`, it first drives to where a hidden target was last seen.
"""

from __future__ import annotations

import math
import signal
import sys
import time
from contextlib import suppress
from typing import Any

import rclpy
from action_msgs.msg import GoalStatus
from ament_index_python import PackageNotFoundError, get_package_share_path
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Pose, PoseStamped, PoseWithCovarianceStamped, Quaternion
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.core import State
from rgbd_tracker_ros.ros.follower.policy import Mode, Policy
from rgbd_tracker_ros.ros.follower.trail import Sighting
from rgbd_tracker_ros.ros.interfaces import pose_of
from rgbd_tracker_ros.ros.process import set_exit_deadline
from rgbd_tracker_ros.targets import PRIMARY

TICK = 0.05  # seconds
RETRY = 1.0  # seconds between attempts to start or to cancel
STOP_TIMEOUT = 3.0  # seconds to wait, on exit, for Nav2 to stop
UNSEEN = State.OCCLUDED, State.OUT_OF_VIEW, State.LOST


class Follower(Node):
    """Keeps one goal of Nav2's `action`, NavigateToPose, running for as long as the Policy wants the robot to drive."""

    def __init__(self, action: Any) -> None:
        super().__init__("follower")
        self._action = action
        self._policy = Policy(
            self._setting("timeout", 1.0, "Seconds without a pose, after which the robot stops or searches"),
            self._setting("search_time", 0.0, "Seconds for which an unseen target is searched for; 0 for no search"),
            self._setting("min_confidence", 0.95, "With search_time, a sighting with less is not driven to"),
        )
        self._tree = self._setting("behavior_tree", "", "One with a GoalUpdater; empty for Nav2's follow_point.xml")
        self._tree = self._tree or str(get_package_share_path("nav2_bt_navigator") / "behavior_trees/follow_point.xml")
        self._nav2 = ActionClient(self, action, "navigate_to_pose")
        self._updates = self.create_publisher(PoseStamped, "goal_update", 1)
        self.create_subscription(PoseStamped, "rgbd_tracker/pose", self._on_pose, 1)
        if self._policy.search_time:
            self.create_subscription(PoseWithCovarianceStamped, "rgbd_tracker/prediction", self._on_prediction, 1)
            self.create_subscription(DiagnosticArray, "rgbd_tracker/state", self._on_state, 1)
        self._busy = False  # from when a goal is sent until it has ended
        self._goal: Any = None  # the handle of the last one accepted, until it has ended
        self._mode = Mode.STOP  # of the last one sent
        self._sent = self._cancelled = -math.inf
        self._pose: Any = None  # the last one that was believed
        self._offered: Any = None  # the last one, until its rating has come too
        self._rating = math.nan, 1.0, 0.0  # the last stamp, confidence and occluded fraction
        self.quitting = False

    def spin(self) -> None:
        while not self.quitting:
            self._tick(self._policy.mode(time.monotonic()))
        deadline = time.monotonic() + STOP_TIMEOUT
        while (self._busy or self._goal) and time.monotonic() < deadline:
            self._tick(Mode.STOP)

    def _tick(self, wanted: Mode) -> None:
        """Nav2 lets no goal replace one with another tree, so a change of mode cancels first."""
        now = time.monotonic()
        if not self._nav2.server_is_ready():
            self._busy = False  # Nav2 may have restarted. It may also be driving still, so the goal is kept to cancel
            if wanted is not Mode.STOP:
                self.get_logger().warning("Waiting for Nav2's navigate_to_pose action", throttle_duration_sec=5.0)
        elif self._goal and wanted is not self._mode and now - self._cancelled > RETRY:
            if wanted is Mode.STOP:
                reason = "following ends" if self.quitting else "the target is not seen"
                self.get_logger().warning(f"Stopping the robot: {reason}", throttle_duration_sec=5.0)
            self._cancelled, self._sent = now, -math.inf
            self._goal.cancel_goal_async()
        elif wanted is not Mode.STOP and not self._busy and (wanted is not self._mode or now - self._sent > RETRY):
            self._busy, self._mode, self._sent = True, wanted, now
            self._nav2.send_goal_async(self._goal_for(wanted)).add_done_callback(self._on_answer)
        rclpy.spin_once(self, timeout_sec=TICK)

    def _goal_for(self, mode: Mode) -> Any:
        if mode is Mode.FOLLOW:
            return self._action.Goal(pose=self._pose, behavior_tree=self._tree)
        place = self._policy.search_goal
        pose = Pose(position=Point(x=place.x, y=place.y), orientation=Quaternion(z=place.qz, w=place.qw))
        return self._action.Goal(pose=PoseStamped(header=self._pose.header, pose=pose))  # with Nav2's default tree

    def _on_pose(self, pose: PoseStamped) -> None:
        if self._pose and pose.header.stamp == self._pose.header.stamp:  # an old sighting, sent again
            return
        self._offered = pose
        if not self._policy.search_time:
            self._rating = _stamp(pose), 1.0, 0.0
        self._consider()

    def _consider(self) -> None:
        """A pose and its rating may come in either order."""
        pose, (stamp, confidence, hidden) = self._offered, self._rating
        if pose and _stamp(pose) == stamp:
            self._offered = None
            if self._policy.seen(time.monotonic(), Sighting(stamp, pose_of(pose), confidence, hidden)):
                self._pose = pose
                self._updates.publish(pose)

    def _on_prediction(self, prediction: PoseWithCovarianceStamped) -> None:
        self._policy.predicted(_stamp(prediction), pose_of(prediction.pose))

    def _on_state(self, report: DiagnosticArray) -> None:
        """A target that is seen and has no pose, or that has been removed, is not searched for."""
        for status in (status for status in report.status if status.name == PRIMARY):
            if status.message not in UNSEEN:
                self._rating, values = (_stamp(report), 1.0, 0.0), {entry.key: entry.value for entry in status.values}
                with suppress(KeyError, ValueError):  # another node's report; the sighting then goes unrated
                    self._rating = _stamp(report), float(values["confidence"]), float(values["occluded_fraction"])
                self._consider()
            elif self._pose and self._pose.header.frame_id == report.header.frame_id:  # it moves with the camera
                self.get_logger().warning("No search without the tracker's fixed_frame, such as odom", once=True)
            else:
                self._policy.missed(time.monotonic(), _stamp(report))

    def _on_answer(self, answer: Any) -> None:
        goal = answer.result()
        self._busy = goal.accepted
        if goal.accepted:
            self.get_logger().info("Following" if self._mode is Mode.FOLLOW else "Searching where it was last seen")
            self._goal, self._cancelled = goal, -math.inf
            goal.get_result_async().add_done_callback(lambda end: self._on_end(goal, end.result().status))
        else:
            self.get_logger().warning("Nav2 refused the goal; its log says why", throttle_duration_sec=5.0)

    def _on_end(self, goal: Any, status: int) -> None:
        if goal is not self._goal:  # a later one has replaced it
            return
        self._busy, self._goal = False, None
        if status == GoalStatus.STATUS_SUCCEEDED and self._mode is self._policy.mode(time.monotonic()) is Mode.SEARCH:
            self._policy.looked()
            self._sent = -math.inf
        if status == GoalStatus.STATUS_CANCELED and self._cancelled == -math.inf:
            self.get_logger().warning("Somebody else cancelled navigation, so following ends")
            self.quitting = True

    def _setting(self, name: str, default: Any, meaning: str) -> Any:
        descriptor = ParameterDescriptor(description=meaning, read_only=True, dynamic_typing=True)
        return self.declare_parameter(name, default, descriptor).value


def _stamp(message: Any) -> float:
    return seconds(nanoseconds(message.header.stamp))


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
