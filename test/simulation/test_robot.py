"""The simulated robot, driven by the truth, so that a failure to follow is never its own."""

import math

import numpy as np
import pytest

from rgbd_tracker_ros.core import Pose
from rgbd_tracker_ros.simulation.base import Base
from rgbd_tracker_ros.simulation.robot import Goal, Robot


def aim(robot, actor):
    """A goal on this person, as a perfect tracker would give it."""
    in_base = robot.base.pose.inverse() @ Pose(*robot.corridors.places(robot.time)[actor])
    return Goal(robot.base.odometry @ in_base, robot.time, follow=True)


def test_the_base_keeps_to_its_limits_and_its_odometry_drifts():
    base = Base(np.random.default_rng(0))
    for _ in range(200):
        base.drive((5.0, -5.0), 0.1)
    assert base.velocity == pytest.approx((1.0, -math.pi / 2))
    assert 0.02 < abs((base.pose.inverse() @ base.odometry).yaw) < 1.2


@pytest.mark.parametrize("seed", range(4))
def test_it_catches_up_round_two_corners_clear_of_the_walls(seed):
    robot, headings = Robot(seed, (32, 24)), set()
    low, high = robot.corridors.blocks.transpose(1, 0, 2)
    while not robot.finished:
        robot.goal = aim(robot, 0)
        robot.step()
        headings.add(round(robot.base.pose.yaw / (math.pi / 2)))
        assert np.linalg.norm(np.clip(robot.base.pose[:2], low, high) - robot.base.pose[:2], axis=1).min() > 0.25
    assert robot.caught_up and robot.after_stranger == 0
    assert headings & {-1, 1} and round(robot.base.pose.yaw / (math.pi / 2)) in (-2, 0, 2)


def test_driving_after_a_stranger_is_counted_and_is_no_success():
    robot = Robot(0, (32, 24))
    while not robot.finished:
        robot.goal = aim(robot, 3)
        robot.step()
    assert robot.after_stranger > 5 and not robot.caught_up


def test_a_goal_that_is_not_followed_is_taken_with_its_heading():
    robot = Robot(0, (32, 24))
    robot.start(Goal(Pose.planar(2, 0.3, 2), 0.0, follow=False))
    while not robot.at_goal:
        robot.step()
    assert math.dist(robot.base.pose[:2], (2, 0.3)) < 0.3 and robot.base.pose.yaw == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_frames_pose_puts_the_floor_and_the_ceiling_in_their_places(seed):
    robot = Robot(seed, (160, 120))
    robot.start(Goal(Pose.planar(1, 0.3, 0.2), 0.0, follow=False))
    for _ in range(30):
        robot.step()
    frame = robot.look()
    rows, columns = np.nonzero((frame.depth > 0) & (frame.depth < 6000))
    fx, fy, cx, cy = frame.intrinsics
    points = np.column_stack([(columns - cx) / fx, (rows - cy) / fy, np.ones(len(rows))])
    points = points * frame.depth[rows, columns, None] / 1000 @ frame.pose.rotation.T + frame.pose[:3]
    assert np.percentile(points[:, 2], [1, 99.9]) == pytest.approx((0, 3), abs=0.1)
    target = robot.corridors.places(robot.time)[0]
    assert np.sum((np.linalg.norm(points[:, :2] - target, axis=1) < 0.35) & (points[:, 2] > 0.5)) > 200
