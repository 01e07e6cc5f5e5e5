"""A stand-in for Nav2's planner and controller: shortest paths among blocks, and pure pursuit."""

from __future__ import annotations

import math
from itertools import product

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Pose
from rgbd_tracker_ros.simulation.base import MAX_VELOCITY

Points = NDArray[np.float64]  # (n, 2), in metres

CLEARANCE = 0.5  # metres that a path keeps from the walls
SPACING, LOOKAHEAD = 0.05, 0.6  # metres along a path
GOAL_TOLERANCE, YAW_TOLERANCE = 0.25, 0.25  # metres and radians, as Nav2's defaults
TURN_ON_SPOT = math.radians(45)  # off the path's direction
TURN_GAIN = 3.0  # rad/s for each radian


def plan(blocks: NDArray[np.float64], start: Points, goal: Points) -> Points:
    """The shortest path in the visibility graph of (n, 2, 2) blocks. An end too near a wall is moved clear of it."""
    low, high = blocks[:, 0] - CLEARANCE, blocks[:, 1] + CLEARANCE
    corners = np.concatenate([np.where(which, high, low) for which in product((0, 1), repeat=2)])
    nodes = np.vstack([_moved_clear(start, low, high), _moved_clear(goal, low, high), corners])
    edges = nodes - nodes[:, None]
    slabs = (np.stack([low + 1e-6, high - 1e-6])[:, None, None] - nodes[:, None, None]) / (edges[:, :, None] + 1e-12)
    blocked = (slabs.min(0).max(-1).clip(min=0) < slabs.max(0).min(-1).clip(max=1)).any(-1)
    lengths = np.where(blocked | np.eye(len(nodes), dtype=bool), np.inf, np.linalg.norm(edges, axis=2) + 1e-6)
    to_goal = np.where(np.arange(len(nodes)) == 1, 0, np.inf)
    for _ in nodes:  # Bellman-Ford
        to_goal = np.minimum(to_goal, (lengths + to_goal).min(1))
    visited = [0]
    while visited[-1] != 1:
        visited.append(int(np.argmin(lengths[visited[-1]] + to_goal)))
    along = to_goal[0] - to_goal[visited]
    steps = np.linspace(0, along[-1], 2 + int(along[-1] / SPACING))
    return np.column_stack([np.interp(steps, along, axis) for axis in nodes[visited].T])


def truncate(path: Points, distance: float) -> tuple[Points, float]:
    """As Nav2's TruncatePath: the path to this far from its end, and the heading from there to that end."""
    kept = path[: 1 + np.flatnonzero(np.linalg.norm(path - path[-1], axis=1) >= distance).max(initial=0)]
    x, y = path[-1] - kept[-1]
    return kept, math.atan2(y, x)


def steer(pose: Pose, path: Points, final_heading: float) -> tuple[float, float]:
    """Speed and turn rate, which are both 0 once the base has arrived."""
    distances = np.linalg.norm(path - pose[:2], axis=1)
    if distances[-1] < GOAL_TOLERANCE:
        error = math.remainder(final_heading - pose.yaw, math.tau)
        return 0.0, TURN_GAIN * error if abs(error) > YAW_TOLERANCE else 0.0
    carrot = path[min(int(distances.argmin()) + round(LOOKAHEAD / SPACING), len(path) - 1)]
    x, y, _ = pose.inverse().apply((*carrot, 0))
    if abs(bearing := math.atan2(y, x)) > TURN_ON_SPOT:
        return 0.0, TURN_GAIN * bearing
    curvature = 2 * y / (x * x + y * y)
    speed = min(MAX_VELOCITY[0], MAX_VELOCITY[1] / (abs(curvature) + 1e-9))
    return speed, speed * curvature


def _moved_clear(point: Points, low: Points, high: Points) -> Points:
    for least, greatest in zip(low, high, strict=True):
        if np.all((least < point) & (point < greatest)):
            exits = np.array([np.where(axis, side, point) for axis in np.eye(2) for side in (least, greatest)])
            point = exits[np.linalg.norm(exits - point, axis=1).argmin()]
    return point
