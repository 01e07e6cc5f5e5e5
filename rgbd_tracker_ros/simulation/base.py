"""A differential-drive base, with odometry that drifts."""

from __future__ import annotations

import math

import numpy as np

from rgbd_tracker_ros.core import Pose

MAX_VELOCITY = np.array([1.0, math.radians(90)])  # m/s and rad/s
MAX_ACCELERATION = np.array([2.5, 3.2])  # the same, a second
SCALE_ERROR, NOISE = 0.03, 0.02  # shares of each velocity: the most for a whole run, and the deviation of a step
GYRO_BIAS = math.radians(0.5)  # rad/s, at most


class Base:
    """`pose` is where it is, and `odometry` where it believes that it is. Both start at the origin, with z up."""

    def __init__(self, random: np.random.Generator) -> None:
        self.pose = self.odometry = Pose()
        self.velocity = np.zeros(2)  # forward and turning left
        self._random = random
        self._scale = 1 + random.uniform(-SCALE_ERROR, SCALE_ERROR, 2)
        self._bias = np.array([0, random.uniform(-GYRO_BIAS, GYRO_BIAS)])

    def drive(self, command: tuple[float, float], period: float) -> None:
        change = np.clip(command, -MAX_VELOCITY, MAX_VELOCITY) - self.velocity
        self.velocity = self.velocity + np.clip(change, -MAX_ACCELERATION * period, MAX_ACCELERATION * period)
        measured = self.velocity * self._random.normal(self._scale, NOISE) + self._bias
        self.pose @= _arc(*self.velocity * period)
        self.odometry @= _arc(*measured * period)


def _arc(length: float, turn: float) -> Pose:
    return Pose.planar(length * math.cos(turn / 2), length * math.sin(turn / 2), turn)
