"""The closed loop over DDS: a simulated robot, the tracker and the follower, each a real node."""

import signal

import pytest

pytest.importorskip("nav2_msgs", reason="needs nav2_msgs")

from node_rig import TIMEOUT, open_rig

from rgbd_tracker_ros.ros.simulator import FOLLOW_TREE, SimulatorNode
from rgbd_tracker_ros.simulation.robot import Robot

rig = pytest.fixture(open_rig)


@pytest.fixture
def simulator(rig, seed):
    rig.process = rig.launch(
        "tracker", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static", target="person", fixed_frame="odom"
    )
    follower = rig.launch("follower", behavior_tree=FOLLOW_TREE, search_time=15)

    def check():
        assert follower.poll() in (None, 0), rig.log("follower")
        assert rig.process.poll() in (None, -signal.SIGKILL), rig.log()

    simulator = SimulatorNode(Robot(seed), rig.get_namespace(), check)
    simulator.connect()
    yield simulator
    follower.terminate()
    simulator.wait(lambda: follower.poll() is not None, TIMEOUT)
    simulator.destroy_node()


def is_searching(robot):
    return robot.goal is not None and not robot.goal.follow


@pytest.mark.parametrize("seed", [4, 5])
def test_it_follows_round_two_corners_and_past_three_strangers(simulator):
    robot, searched = simulator.robot, False
    while not robot.finished:
        simulator.step()
        searched |= is_searching(robot)
    assert searched and robot.caught_up and robot.after_stranger == 0


@pytest.mark.parametrize("seed", [5])
def test_a_search_stops_when_the_camera_or_the_tracker_dies(rig, simulator):
    robot = simulator.robot

    def step_until_searching():
        while not is_searching(robot):
            assert not robot.finished
            simulator.step()

    step_until_searching()
    simulator.wait(lambda: robot.goal is None, TIMEOUT)  # with no frames
    assert robot.goal is None

    step_until_searching()
    rig.process.kill()
    simulator.step(answered=False)
    assert not robot.at_goal
    simulator.wait(lambda: robot.goal is None, TIMEOUT)
    assert robot.goal is None
