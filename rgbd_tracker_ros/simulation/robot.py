"""The closed loop's world: goals move a base, and the base moves the camera of a scene."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import OPTICAL_IN_BODY, Frame, Pose
from rgbd_tracker_ros.simulation import geometry
from rgbd_tracker_ros.simulation.base import Base
from rgbd_tracker_ros.simulation.corridors import Corridors
from rgbd_tracker_ros.simulation.navigation import plan, steer, truncate
from rgbd_tracker_ros.simulation.props import Props
from rgbd_tracker_ros.simulation.scene import Scene
from rgbd_tracker_ros.simulation.situations import Script
from rgbd_tracker_ros.simulation.truth import Shot

HEIGHTS = 0.4, 1.2  # metres: the camera's, for even and odd seeds
REPLAN, STANDOFF = 1.0, 1.0  # seconds and metres, as in Nav2's follow_point.xml
SEARCH_AGE = 1.0  # seconds by which a search's place may be older than its stamp, being the last that was seen clearly
PATIENCE = 12.0  # seconds for which the target waits at the end
BESIDE = 1.6  # metres from the target, within which the base has caught up
IN_THE_WAY = 0.35  # metres: the base waits while somebody is this near the point that is as far ahead of it
LOOKS_AT = 2.5, 0.85  # the camera is tilted to a person's middle: this many metres ahead, and high
SHAKE = 0.3  # the deviation of the camera's pitch and roll at full speed, in degrees, of which TF knows nothing


class Goal(NamedTuple):
    """A pose in the odometry's frame, from the sighting with this stamp."""

    pose: Pose
    stamp: float
    follow: bool  # whether to stop short of it and face it, rather than take it


class Robot:
    """A base with a camera, in the seed's Corridors, that drives to `goal` as Nav2 would.

    It knows the walls and its true pose, as Nav2 does from its map. Frames have the drifting odometry's pose.
    """

    def __init__(self, seed: int, size: tuple[int, int] = (320, 240), rate: float = 15.0) -> None:
        if seed < 0:
            raise ValueError(f"a seed must be 0 or more; got {seed}")
        self.height, self.rate = HEIGHTS[seed % 2], rate
        self.goal: Goal | None = None
        self.at_goal = False
        self.after_stranger = 0.0  # metres driven to goals that were on a stranger
        self._random = np.random.default_rng(seed)
        self.base = Base(self._random)
        self._pitch = math.atan2(self.height - LOOKS_AT[1], LOOKS_AT[0])
        tilted = Pose(z=self.height, qy=math.sin(self._pitch / 2), qw=math.cos(self._pitch / 2))
        self.mount = tilted @ OPTICAL_IN_BODY
        self._scene = Scene(self._corridors, seed=2 * seed, size=size, rate=rate, poses=True)  # odd ones are mirrored
        self._tick, self._shake = 0, np.zeros(2)
        self._corrections = [Pose()]  # the odometry's frame in the true one, at each tick
        self._planned, self._misled = -math.inf, False

    @property
    def time(self) -> float:
        return self._tick / self.rate

    @property
    def caught_up(self) -> bool:
        """Whether the target has come to the end of its walk, and the base is beside it and still following it."""
        is_following = self.goal is not None and self.goal.follow and not self._misled
        is_beside = math.dist(self.base.pose[:2], self.corridors.places(self.time)[0]) < BESIDE
        return self.time > self.corridors.arrival and is_following and is_beside

    @property
    def finished(self) -> bool:
        return self.caught_up or self._tick == len(self._scene) - 1

    def shot(self) -> Shot:
        """The present view with its truth. Its frame has the true pose, which no robot knows."""
        return self._scene[self._tick]

    def look(self) -> Frame:
        seen = self.shot().frame
        return Frame(seen.color, seen.depth, seen.stamp, seen.intrinsics, self.base.odometry @ self.mount)

    def start(self, goal: Goal | None) -> None:
        """Plan for this goal at once, or stop. A goal that is only assigned waits for the next replanning."""
        self.goal, self.at_goal, self._planned = goal, False, -math.inf

    def step(self) -> None:
        """Drive until the next frame."""
        period = 1 / self.rate
        self.base.drive(self._command(self.goal) if self.goal else (0.0, 0.0), period)
        self.after_stranger += self.base.velocity[0] * period * (self._misled and self.goal is not None)
        self._shake = self._random.normal(0, SHAKE, 2) * self.base.velocity[0]
        self._corrections.append(self.base.pose @ self.base.odometry.inverse())
        self._tick += 1

    def _command(self, goal: Goal) -> tuple[float, float]:
        if self.time - self._planned > REPLAN - 1e-6:
            self._plan(goal)
        speed, turn = steer(self.base.pose, *self._route)
        self.at_goal = speed == turn == 0
        ahead = self.base.pose.apply((IN_THE_WAY, 0, 0))[:2]
        is_blocked = np.linalg.norm(self.corridors.places(self.time) - ahead, axis=1).min() < IN_THE_WAY
        return 0.0 if is_blocked else speed, turn

    def _plan(self, goal: Goal) -> None:
        true = self._corrections[round(goal.stamp * self.rate)] @ goal.pose
        path = plan(self.corridors.blocks, np.array(self.base.pose[:2]), np.array(true[:2]))
        self._route = truncate(path, STANDOFF) if goal.follow else (path, true.yaw)
        times = goal.stamp - np.linspace(0, 0 if goal.follow else SEARCH_AGE, 5)
        self._misled = all(np.linalg.norm(self.corridors.places(time) - true[:2], axis=1).argmin() for time in times)
        self._planned = self.time

    def _corridors(self, props: Props) -> Script:
        self.corridors = corridors = Corridors(props)
        return Script(corridors.actors, corridors.furniture, corridors.arrival + PATIENCE, self._camera)

    def _camera(self, time: float) -> geometry.Pose:
        pose, (nod, roll) = self.base.pose, self._shake
        yaw, pitch = -math.degrees(pose.yaw), math.degrees(self._pitch) + nod
        return geometry.pose(-pose.y, self.height, pose.x, yaw, pitch, roll)
