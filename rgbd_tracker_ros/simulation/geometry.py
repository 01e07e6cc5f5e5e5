"""Solids and their movements. The world's x is to the right, y is up from the floor and z is away, in metres."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Vector

Pose = NDArray[np.float64]  # 4x4, from a thing's own axes to its parent's
Movement = Callable[[float], Pose]

BLOCK, CYLINDER, CAPSULE = range(3)  # the round ones stand along y; a capsule as tall as it is wide is a ball


class Paint(NamedTuple):
    """A (rows, columns, 3) BGR texture that tiles."""

    texture: NDArray[np.uint8]
    tile: float  # metres after which the texture repeats


class Solid(NamedTuple):
    """A BLOCK, CYLINDER or CAPSULE, with its size in metres along its own axes."""

    shape: int
    size: Vector
    pose: Pose
    paint: Paint


class Actor(NamedTuple):
    """Something that moves, and whose truth is reported. Its parts are placed in its own axes."""

    movement: Movement
    parts: Callable[[float], list[Solid]]

    def solids(self, time: float) -> list[Solid]:
        return placed(self.movement(time), self.parts(time))


def pose(x: float = 0, y: float = 0, z: float = 0, yaw: float = 0, pitch: float = 0, roll: float = 0) -> Pose:
    """Angles are in degrees: yaw turns z to the right, pitch turns it down, and roll turns x up."""
    (cy, sy), (cp, sp), (cr, sr) = ((math.cos(a), math.sin(a)) for a in map(math.radians, (yaw, pitch, roll)))
    return np.array(
        [
            [cy * cr + sy * sp * sr, sy * sp * cr - cy * sr, sy * cp, x],
            [cp * sr, cp * cr, -sp, y],
            [cy * sp * sr - sy * cr, sy * sr + cy * sp * cr, cy * cp, z],
            [0, 0, 0, 1],
        ]
    )


def placed(where: Pose, parts: list[Solid]) -> list[Solid]:
    return [Solid(part.shape, part.size, where @ part.pose, part.paint) for part in parts]


def rigid(movement: Movement, parts: list[Solid]) -> Actor:
    return Actor(movement, lambda _: parts)


def curve(keys: Sequence[Sequence[float]], ease: float = 0.25) -> Callable[[float], list[float]]:
    """Rows of a time and some values, joined by straight lines whose corners are rounded over `ease` seconds."""
    times, *columns = np.array(keys, float).T
    step = ease / 50
    bell = np.exp(-0.5 * (np.arange(-150, 151) / 50) ** 2)
    ticks = np.arange(times[0] - 6 * ease, times[-1] + 6 * ease, step)
    smooth = [np.convolve(np.interp(ticks, times, column), bell / bell.sum(), "valid") for column in columns]
    return lambda time: [float(np.interp(time, ticks[150:-150], column)) for column in smooth]


def flight(keys: Sequence[Sequence[float]], ease: float = 0.25) -> Movement:
    """Through rows of a time and the arguments of `pose`."""
    values = curve(keys, ease)
    return lambda time: pose(*values(time))


def route(stops: Sequence[Sequence[float]]) -> Movement:
    """Over the floor through rows of time, x and z, facing the way it goes."""
    times, x, z = np.array(stops, float).T
    headings = np.degrees(np.unwrap(np.arctan2(np.diff(x), np.diff(z))))
    turns = [(time, heading) for leg, heading in enumerate(headings) for time in (times[leg], times[leg + 1] - 1e-3)]
    place, facing = curve(stops), curve(turns)

    def movement(time: float) -> Pose:
        x, z = place(time)
        return pose(x, 0, z, *facing(time))

    return movement
