"""Clips from a robot that trails a person through corridors: close up, cut off, and round corners."""

from __future__ import annotations

import numpy as np

from rgbd_tracker_ros.core import Pose
from rgbd_tracker_ros.simulation.raycast import FIRST_ACTOR
from rgbd_tracker_ros.simulation.robot import Goal, Robot
from tools.training.footage import Clip, Random, Shot, log_uniform

FIRST_SEED = 10_000  # the benchmark's and the tests' floors are never trained on


def followed_clip(random: Random) -> Clip:
    """The robot is told where the person was a moment ago. It stalls now and then, so that the person gets away."""
    robot = Robot(int(random.integers(FIRST_SEED, 2**30)), rate=log_uniform(random, 4, 10))
    lag, stalls = random.uniform(0, 0.8), random.uniform(3, robot.corridors.arrival, 2)
    shots, poses, ends = [], [], stalls + random.uniform(0, 2.5, 2)
    while robot.time < robot.corridors.arrival + 2:
        shot, base = robot.shot(), robot.base
        shots.append(Shot(shot.frame.color, shot.frame.depth, shot.labels * (shot.labels >= FIRST_ACTOR), robot.time))
        poses.append(base.odometry @ robot.mount)
        place = base.odometry @ base.pose.inverse() @ Pose(*robot.corridors.places(robot.time - lag)[0])
        robot.goal = None if np.any((stalls < robot.time) & (robot.time < ends)) else Goal(place, robot.time, True)
        robot.step()
    return Clip(shots, shot.frame.camera, [FIRST_ACTOR] * 2, poses=poses if random.random() < 0.7 else ())
