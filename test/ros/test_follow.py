"""The following example as a process, against an action server that behaves as Nav2's does."""

import math
import signal
import sys
import threading
import time

import pytest

pytest.importorskip("nav2_msgs", reason="needs nav2_msgs")

from action_msgs.srv import CancelGoal
from ament_index_python import get_resources
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import MultiThreadedExecutor


class Robot:
    """Drives for as long as it has a goal. It also plays the tracker, whose target is in sight while `seen`.

    The target is seen at x = 2, and predicted 1 m to the left of that. `state` is what is said of it meanwhile.
    """

    def __init__(self, node):
        self.node, self.goals, self.updates = node, [], []
        self.seen, self.driving, self.failing, self.over = True, False, False, False
        self.frozen = False  # whether the pose's stamp stands still
        self.frame_id, self.state, self.arrived = "camera", "occluded", False
        self._pose, self._prediction = PoseStamped(), PoseWithCovarianceStamped()
        self._pose.pose.position.x = self._prediction.pose.pose.position.x = 2.0
        self._prediction.pose.pose.position.y = 1.0
        self._predictions = node.create_publisher(PoseWithCovarianceStamped, "rgbd_tracker/prediction", 10)
        self._states = node.create_publisher(DiagnosticArray, "rgbd_tracker/state", 10)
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
            self._pose.header.frame_id, self._pose.header.stamp = self.frame_id, self.node.get_clock().now().to_msg()
        if self.seen:
            self._poses.publish(self._pose)
        else:
            self._prediction.header = self._pose.header
            self._predictions.publish(self._prediction)
        report = DiagnosticArray(status=[DiagnosticStatus(name="other", message="lost")])
        report.header.frame_id, report.header.stamp = "camera", self._pose.header.stamp
        if self.state:
            report.status.append(DiagnosticStatus(name="primary", message="visible" if self.seen else self.state))
        self._states.publish(report)

    def _consider(self, goal):
        self.goals.append(goal)
        time.sleep(self.hesitation)
        return GoalResponse.ACCEPT if len(self.goals) > self.refusals else GoalResponse.REJECT

    def _drive(self, handle):
        self.driving = True
        while not (handle.is_cancel_requested or self.failing or self.arrived or self.over):
            time.sleep(0.01)
        end = handle.canceled if handle.is_cancel_requested else handle.succeed if self.arrived else handle.abort
        self.driving = self.failing = self.arrived = False
        end()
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
    return lambda *more, timeout=1: spawn([*command, "-p", f"timeout:={timeout}", *more])


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_robot_stops_while_the_target_is_lost_and_then_follows_again(robot, follow):
    robot.frame_id = "odom"
    follow()
    wait_until(lambda: robot.driving and len(robot.updates) > 5)
    assert (robot.goals[0].behavior_tree, robot.goals[0].pose.header.frame_id) == ("tree.xml", "odom")
    robot.seen = False
    wait_until(lambda: not robot.driving)
    goals = len(robot.goals)
    time.sleep(1.2)
    assert len(robot.goals) == goals and not robot.driving
    robot.seen = True
    wait_until(lambda: robot.driving)


def is_searching(robot):
    return robot.driving and robot.goals[-1].behavior_tree == ""


def test_a_search_goes_to_the_last_sighting_faces_the_prediction_and_looks_about(robot, follow):
    robot.frame_id = "odom"
    follow("-p", "search_time:=100", timeout=0.3)
    wait_until(lambda: robot.driving)
    robot.seen = False
    wait_until(lambda: is_searching(robot))
    goal = robot.goals[-1].pose
    assert (goal.header.frame_id, goal.pose.position.x, goal.pose.position.y) == ("odom", 2, 0)
    assert goal.pose.orientation.z == pytest.approx(math.sin(math.radians(105) / 2))
    for state in ("visible", ""):  # seen without a position, as when TF fails; and removed
        robot.state = state
        wait_until(lambda: not robot.driving)
        robot.state = "lost"
        wait_until(lambda: is_searching(robot))
    for degrees in (105, 150):
        wait_until(lambda: is_searching(robot))
        assert robot.goals[-1].pose.pose.orientation.w == pytest.approx(math.cos(math.radians(degrees) / 2))
        robot.arrived = True
        wait_until(lambda: not robot.arrived)
    robot.seen = True
    wait_until(lambda: robot.driving and robot.goals[-1].behavior_tree == "tree.xml")


def test_there_is_no_search_in_a_frame_that_moves_with_the_camera(robot, follow, capfd):
    follow("-p", "search_time:=100", timeout=0.3)
    wait_until(lambda: robot.driving)
    robot.seen = False
    wait_until(lambda: "fixed_frame" in capfd.readouterr().err)
    wait_until(lambda: not robot.driving)
    time.sleep(0.5)
    assert not robot.driving and all(goal.behavior_tree for goal in robot.goals)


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
