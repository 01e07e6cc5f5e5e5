"""A simulated robot as a node: a camera's driver, odometry on TF, and a stand-in for Nav2."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.core import Frame
from rgbd_tracker_ros.ros.interfaces import LATCHED, advertise, pose_of, ros_messages, transform_message
from rgbd_tracker_ros.simulation.robot import Goal, Robot

ODOM, BASE, CAMERA = "odom", "base_link", "camera_optical_frame"
FOLLOW_TREE = "follow_point.xml"  # stands for Nav2's, which need not be installed
EPOCH = 10**9  # nanoseconds at the first frame, since a stamp of 0 means none
SETTLING = 0.5  # seconds for the other end of each topic to discover this one
ANSWER_TIMEOUT = 10.0  # seconds
REACTION, HANDOVER = 0.01, 0.5  # seconds that the world waits for the follower: after a frame, and after a goal's end


class SimulatorNode(Node):
    """The world moves on only when `step` is called, so a slow machine gives the same run as a fast one.

    TF is in the namespace, apart from any real robot's. `check` is called while waiting, and raises to give up.
    """

    def __init__(self, robot: Robot, namespace: str, check: Callable[[], None]) -> None:
        super().__init__("simulator", namespace=namespace)
        self.robot, self._check, self._messages = robot, check, ros_messages()
        self._info = advertise(self, CameraInfo, "rgb/camera_info")
        self._color, self._depth = advertise(self, Image, "rgb/image"), advertise(self, Image, "depth/image")
        self._tf, self._tf_static = advertise(self, TFMessage, "tf"), advertise(self, TFMessage, "tf_static", LATCHED)
        self._tf_static.publish(transform_message(self._messages.header(EPOCH, BASE), CAMERA, robot.mount))
        self._answers = self.create_subscription(DiagnosticArray, "rgbd_tracker/state", self._on_answer, 10)
        self._updates = self.create_subscription(PoseStamped, "goal_update", self._on_update, 10)
        self._answered = 0  # the stamp of the last frame that the tracker has reported on
        self._handle: Any = None  # of the running goal
        self._server = ActionServer(
            self,
            NavigateToPose,
            "navigate_to_pose",
            self._end,
            goal_callback=lambda _: GoalResponse.REJECT if self._handle else GoalResponse.ACCEPT,
            handle_accepted_callback=self._begin,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        self.spinner = SingleThreadedExecutor()
        self.spinner.add_node(self)

    def connect(self) -> None:
        """Wait for the tracker and the follower."""
        topics = self._answers.topic_name, self._updates.topic_name
        self.wait(lambda: all(map(self.count_publishers, topics)))
        self.wait(lambda: all(one.get_subscription_count() for one in (self._info, self._color, self._depth, self._tf)))
        self.wait(duration=SETTLING)

    def step(self, answered: bool = True) -> Frame:
        """Publish a frame, wait until it is `answered`, and drive until the next."""
        frame, had_goal = self.robot.look(), self._handle is not None
        stamp = EPOCH + round(self.robot.time * 1e9)
        header = self._messages.header(stamp, CAMERA)
        self._tf.publish(transform_message(self._messages.header(stamp, ODOM), BASE, self.robot.base.odometry))
        self._info.publish(self._messages.camera_info(header, frame))
        self._color.publish(self._messages.image(header, frame.color))
        self._depth.publish(self._messages.image(header, frame.depth))
        self.wait(lambda: self._answered == stamp or not answered, ANSWER_TIMEOUT)
        self.wait(duration=REACTION)
        if had_goal or stamp == EPOCH:
            self.wait(lambda: self._handle is not None, HANDOVER)
        self.robot.step()
        return frame

    def wait(self, done: Callable[[], bool] = lambda: False, duration: float = float("inf")) -> None:
        deadline = time.monotonic() + duration
        while not done() and (left := deadline - time.monotonic()) > 0:
            self._check()
            self.spinner.spin_once(min(left, 0.05))
            goal = self.robot.goal
            if goal and (self._handle.is_cancel_requested or (self.robot.at_goal and not goal.follow)):
                self._handle.execute()
                self._handle = None
                self.robot.start(None)

    def _begin(self, handle: Any) -> None:
        self._handle = handle
        self.robot.start(_goal(handle.request.pose, follow=handle.request.behavior_tree == FOLLOW_TREE))

    def _end(self, handle: Any) -> Any:
        """rclpy takes a goal's result from its execute callback, so that is put off until the goal has ended."""
        (handle.canceled if handle.is_cancel_requested else handle.succeed)()
        return NavigateToPose.Result()

    def _on_update(self, pose: PoseStamped) -> None:
        if self.robot.goal and self.robot.goal.follow:
            self.robot.goal = _goal(pose, follow=True)

    def _on_answer(self, report: DiagnosticArray) -> None:
        self._answered = nanoseconds(report.header.stamp)


def _goal(message: PoseStamped, follow: bool) -> Goal:
    if message.header.frame_id != ODOM:
        raise ValueError(f"the simulated robot takes goals in {ODOM}; got one in {message.header.frame_id!r}")
    return Goal(pose_of(message), seconds(nanoseconds(message.header.stamp) - EPOCH), follow)
