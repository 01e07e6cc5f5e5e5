"""A floor of crossing corridors, with a person to follow. Places are as in ROS: x ahead of the start, y to its left."""

from __future__ import annotations

from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.simulation.geometry import BLOCK, Actor, Paint, Solid, route
from rgbd_tracker_ros.simulation.paints import color
from rgbd_tracker_ros.simulation.props import Props, standing

WIDTH, HEIGHT = 2.0, 3.0  # metres
LANE = 0.5  # metres from a corridor's middle
TARGET_SPEEDS, STRANGER_SPEEDS = (0.9, 1.1), (0.9, 1.4)  # m/s
SETS_OFF = 1.0  # seconds


class Corridors:
    """The target, `actors[0]`, walks round two corners, each to either side, and stops at `arrival` seconds.

    One stranger crosses just behind it. One comes the other way after the first corner. One joins it at the second,
    and walks the same way. Everybody's clothes and build are drawn alike, so a stranger may resemble the target.
    `blocks` is (n, 2, 2): the least and the greatest x and y of what lies between the corridors, in metres.
    """

    def __init__(self, props: Props) -> None:
        self._props, random, vary = props, props.random, props.vary
        side, onward, crossing, order = random.choice([-1, 1], 4)
        passage, first, second = vary(4.3, 0.3), vary(9, 0.5), side * vary(7, 0.5)
        xs, ys = [-3.0, passage, first, 18.0], sorted([-side * 8.0, 0.0, second, side * 15.0])
        self.blocks = np.array(
            [
                [[near + WIDTH / 2, right + WIDTH / 2], [far - WIDTH / 2, left - WIDTH / 2]]
                for (near, far), (right, left) in product(pairwise(xs), pairwise(ys))
            ]
        )

        inside = second - side * LANE  # people cut corners
        corners = (first - LANE, side * LANE), (first + onward * LANE, inside)
        stops = np.array([(2.5, 0), *corners, (first + onward * 5, inside)]) + random.uniform(-0.1, 0.1, (4, 2))
        speed = random.uniform(*TARGET_SPEEDS)
        times = SETS_OFF + np.cumsum([0, *np.linalg.norm(np.diff(stops, axis=0), axis=1)]) / speed
        self.arrival = float(times[-1])
        behind, ahead = vary(1, 0.3), vary(2, 1)
        self.actors = [
            self._person(times, stops),
            self._stranger(SETS_OFF + (passage + behind - stops[0, 0]) / speed, (passage, 0), (0, crossing), 4.5),
            self._stranger(times[1] + ahead / speed, (first + LANE, side * (LANE + ahead)), (0, -side)),
            self._stranger(times[2] + order * vary(1.5, 0.5), (first, second + side * LANE), (onward, 0)),
        ]
        self.furniture = self._furnish()

    def places(self, time: float) -> NDArray[np.float64]:
        """(n, 2): everybody's x and y."""
        return np.array([actor.movement(time)[[2, 0], 3] * (1, -1) for actor in self.actors])

    def _person(self, times: NDArray[np.float64], stops: NDArray[np.float64]) -> Actor:
        return self._props.person(route([(time, -y, x) for time, (x, y) in zip(times, stops, strict=True)]))

    def _stranger(
        self, time: float, place: tuple[float, float], direction: tuple[float, float], on: float = 6.5
    ) -> Actor:
        """Walks straight through this place at this time, and stops `on` metres further, clear of the target's way."""
        along = np.array([-6.0, on])
        speed = self._props.random.uniform(*STRANGER_SPEEDS)
        return self._person(time + along / speed, np.asarray(place) + np.outer(along, direction))

    def _furnish(self) -> list[Solid]:
        props, painter = self._props, self._props.painter
        walls = [painter.plain(color(props.random.random(), props.vary(0.15, 0.1), 0.88), 2.0, 0.015) for _ in range(3)]
        door, picture = props.wood(1.5, 0.5), painter.picture(0.9)
        low, high = self.blocks[:, 0].min(0), self.blocks[:, 1].max(0)
        solids = [_block(low, high, -0.1, 0, props.wood(1.6, 0.74)), _block(low, high, HEIGHT, HEIGHT + 0.1, walls[0])]
        for across in np.eye(2):
            solids.append(_block(low - across, np.where(across, low, high), 0, HEIGHT, walls[0]))
            solids.append(_block(np.where(across, high, low), high + across, 0, HEIGHT, walls[0]))
        for index, (low, high) in enumerate(self.blocks):
            solids.append(_block(low, high, 0, HEIGHT, walls[index % len(walls)]))
            for across in np.eye(2):  # one solid runs through the block, and shows on two of its faces
                bottom, top, paint = (0, 2.05, door) if props.random.random() < 0.6 else (1.1, 1.8, picture)
                middle = np.where(across, (low + high) / 2, props.random.uniform(low + 0.6, high - 0.6))
                reach = np.where(across, (high - low) / 2 + 0.03, 0.45)
                solids.append(_block(middle - reach, middle + reach, bottom, top, paint))
        return solids


def _block(low: NDArray[np.float64], high: NDArray[np.float64], bottom: float, top: float, paint: Paint) -> Solid:
    (length, width), (x, y) = high - low, (low + high) / 2
    return standing(BLOCK, (width, top - bottom, length), paint, -y, bottom, x)
