"""The following example as a process, against an action server that behaves as Nav2's does."""

import signal
import sys
import threading
import time

import pytest

pytest.importorskip("nav2_msgs", reason="needs nav2_msgs")

from action_msgs.srv import CancelGoal
from ament_index_python import get_resources
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import MultiThreadedExecutor


class Robot:
    """Drives for as long as it has a goal. It also plays the tracker, whose target is in sight while `seen`."""

    def __init__(self, node):
        self.node, self.goals, self.updates = node, [], []
        self.seen, self.driving, self.failing, self.over = True, False, False, False
        self.frozen = False  # whether the pose's stamp stands still
        self._pose = PoseStamped()
        self.refusals, self.hesitation = 0, 0.0
        self._poses = node.create_publisher(PoseStamped, "rgbd_tracker/pose", 10)
        self._server = ActionServer(
            node,
            NavigateToPose,
            "navigate_to_pose",
            self._drive,
            goal_callback=self._consider,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )
        node.create_subscription(PoseStamped, "goal_update", self.updates.append, 10)
        node.create_timer(0.03, self._look)

    def _look(self):
        if not self.frozen:
            self._pose.header.frame_id, self._pose.header.stamp = "camera", self.node.get_clock().now().to_msg()
        if self.seen:
            self._poses.publish(self._pose)

    def _consider(self, goal):
        self.goals.append(goal)
        time.sleep(self.hesitation)
        return GoalResponse.ACCEPT if len(self.goals) > self.refusals else GoalResponse.REJECT

    def _drive(self, handle):
        self.driving = True
        while not (handle.is_cancel_requested or self.failing or self.over):
            time.sleep(0.01)
        self.driving = self.failing = False
        (handle.canceled if handle.is_cancel_requested else handle.abort)()
        return NavigateToPose.Result()


@pytest.fixture
def robot(ros):
    robot, executor = Robot(ros.create_node("robot")), MultiThreadedExecutor(4)
    executor.add_node(robot.node)

    def spin():
        while not robot.over:
            executor.spin_once(0.05)

    thread = threading.Thread(target=spin)
    thread.start()
    yield robot
    robot.over = True
    thread.join()
    wait_until(lambda: not robot.driving)
    time.sleep(0.1)  # for the callbacks that its threads have yet to run
    executor.shutdown()
    robot.node.destroy_node()


@pytest.fixture
def follow(robot, spawn):
    command = [
        sys.executable,
        "-m",
        "rgbd_tracker_ros.ros.follower",
        "--ros-args",
        "-p",
        "behavior_tree:=tree.xml",
    ]
    return lambda timeout=1: spawn([*command, "-p", f"timeout:={timeout}"])


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_robot_stops_while_the_target_is_lost_and_then_follows_again(robot, follow):
    follow()
    wait_until(lambda: robot.driving and len(robot.updates) > 5)
    assert (robot.goals[0].behavior_tree, robot.goals[0].pose.header.frame_id) == ("tree.xml", "camera")
    robot.seen = False
    wait_until(lambda: not robot.driving)
    goals = len(robot.goals)
    time.sleep(1.2)
    assert len(robot.goals) == goals and not robot.driving
    robot.seen = True
    wait_until(lambda: robot.driving)


def test_the_robot_stops_when_one_pose_is_repeated(robot, follow):
    follow()
    wait_until(lambda: robot.driving)
    robot.frozen = True
    wait_until(lambda: not robot.driving)


@pytest.mark.parametrize("missing", ["nav2_msgs", "nav2_bt_navigator"])
def test_without_nav2_it_says_what_to_install(ros_environment, spawn, capfd, missing):
    if missing in get_resources("packages") and missing != "nav2_msgs":
        pytest.skip("this machine has Nav2")
    program = (
        f"import sys; sys.modules[{missing!r}] = None; import rgbd_tracker_ros.ros.follower.__main__ as m; m.main()"
    )
    assert spawn([sys.executable, "-c", program]).wait(30) == 1
    error = capfd.readouterr().err
    assert "apt install ros-$ROS_DISTRO-navigation2" in error and "Traceback" not in error


def test_a_goal_accepted_after_the_target_was_lost_is_cancelled(robot, follow):
    robot.hesitation = 0.6
    follow(timeout=0.2)
    wait_until(lambda: robot.goals)
    robot.seen = False
    time.sleep(1.0)
    wait_until(lambda: not robot.driving)


def test_a_refused_or_failed_goal_is_sent_again(robot, follow):
    robot.refusals = 1
    follow(timeout=20)
    wait_until(lambda: robot.driving)
    robot.failing = True
    wait_until(lambda: len(robot.goals) >= 3 and robot.driving)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_robot_stops_when_the_example_is_stopped(robot, follow, number):
    process = follow(timeout=20)
    wait_until(lambda: robot.driving)
    process.send_signal(number)
    assert process.wait(30) == 0
    wait_until(lambda: not robot.driving)


def test_an_operator_who_cancels_is_not_overruled(robot, follow):
    process = follow(timeout=20)
    cancel = robot.node.create_client(CancelGoal, "navigate_to_pose/_action/cancel_goal")
    wait_until(lambda: robot.driving and cancel.service_is_ready())
    cancel.call_async(CancelGoal.Request())  # of all goals, as `ros2 service call` would
    assert process.wait(30) == 0
    assert len(robot.goals) == 1 and not robot.driving


def test_a_timeout_that_could_never_stop_the_robot_is_refused(follow, capfd):
    assert follow(timeout=-1).wait(30) == 1
    assert "timeout must be" in capfd.readouterr().err
