"""The things that scenes are made of. Each stands on its own y = 0 and faces along its own z."""

from __future__ import annotations

import math

import numpy as np

from rgbd_tracker_ros.core import Vector
from rgbd_tracker_ros.simulation.geometry import (
    BLOCK,
    CAPSULE,
    CYLINDER,
    Actor,
    Movement,
    Paint,
    Solid,
    placed,
    pose,
    route,
)
from rgbd_tracker_ros.simulation.paints import Painter, color


def standing(shape: int, size: Vector, paint: Paint, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> Solid:
    return Solid(shape, size, pose(x, y + size[1] / 2, z, yaw), paint)


class Props:
    """Everything that the seed varies comes from here."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.painter = Painter(self.random)
        self._dark = self.painter.plain(color(0.6, 0.15, 0.17))
        self._pale = self.painter.plain(color(0.12, 0.04, 0.95), grain=0.015)

    def vary(self, value: float, by: float) -> float:
        return value + self.random.uniform(-by, by)

    def route(self, *stops: tuple[float, float, float], by: float = 0.06) -> Movement:
        """Near these rows of time, x and z."""
        return route([(time, self.vary(x, by), self.vary(z, by)) for time, x, z in stops])

    def bright(self, tile: float, hue: float | None = None) -> Paint:
        hue = self.random.random() if hue is None else hue
        base = color(hue, self.vary(0.75, 0.15), self.vary(0.8, 0.12))
        return self.painter.patterned(base, color(self.vary(hue, 0.2), self.vary(0.3, 0.2), 0.95), tile)

    def wood(self, tile: float, value: float = 0.7) -> Paint:
        return self.painter.planks(color(self.vary(0.085, 0.015), self.vary(0.42, 0.1), self.vary(value, 0.06)), tile)

    def room(self) -> list[Solid]:
        """The floor comes first. The far wall is 5.5 m away."""
        wall = self.painter.plain(color(self.random.random(), self.vary(0.1, 0.05), 0.9), 2.0, 0.012)
        cloth = self.painter.plain(color(self.random.random(), 0.35, 0.55))
        leaves = self.painter.plain(color(0.3, 0.6, 0.5), 0.6, 0.22)
        shelves, books = self.wood(1.5, 0.45), self.painter.books(0.4)
        bookcase = [standing(BLOCK, (1.3, 1.75, 0.3), shelves)]
        bookcase += [standing(BLOCK, (1.2, 0.35, 0.3), books, 0, 0.09 + 0.41 * row, -0.01) for row in range(4)]
        sofa = [standing(BLOCK, (1.6, 0.3, 0.7), cloth), standing(BLOCK, (1.6, 0.8, 0.2), cloth, z=0.26)]
        for side in (-1, 1):
            sofa += [
                standing(BLOCK, (0.18, 0.58, 0.74), cloth, 0.85 * side),
                Solid(CAPSULE, (0.18, 0.8, 0.7), pose(0.38 * side, 0.35, -0.03, roll=90), cloth),
                standing(BLOCK, (0.7, 0.55, 0.04), self._dark, 0.45 * side, 1.1, 0.45),
                standing(BLOCK, (0.64, 0.49, 0.04), self.painter.picture(0.7), 0.45 * side, 1.13, 0.44),
            ]
        plant = [standing(CYLINDER, (0.3, 0.35, 0.3), self._pale)]
        for turn in range(0, 360, 40):
            lean = pose(0, 0.3, 0, turn, self.vary(18, 12))
            plant += placed(lean, [standing(CAPSULE, (0.13, self.vary(0.8, 0.2), 0.05), leaves)])
        return [
            standing(BLOCK, (12, 0.1, 12), self.wood(1.6, 0.74), y=-0.1),
            *placed(pose(self.vary(-1.9, 0.2), 0, 5.33), bookcase),
            *placed(pose(self.vary(1.6, 0.2), 0, 5.0), sofa),
            *placed(pose(self.vary(-0.7, 0.1), 0, 5.1), plant),
            standing(BLOCK, (9, 0.1, 0.04), self._pale, z=5.5),
            standing(BLOCK, (9, 6, 0.1), wall, z=5.55),
            standing(BLOCK, (0.1, 6, 12), wall, x=-4.2),
            standing(BLOCK, (0.1, 6, 12), wall, x=4.2),
        ]

    def crate(self, size: Vector, x: float, y: float, z: float) -> list[Solid]:
        width, height, depth = size
        boards, battens = self.wood(0.7, 0.8), self.wood(2.0, 0.55)
        parts = [standing(BLOCK, size, boards)]
        for side in (-1, 1):
            parts += [
                standing(BLOCK, (0.04, height + 0.006, depth + 0.02), battens, side * (width / 2 - 0.015)),
                standing(BLOCK, (width, 0.04, depth + 0.016), battens, y=(side + 1) * (height - 0.042) / 2),
            ]
        return placed(pose(x, y, z, self.vary(0, 4)), parts)

    def table(self, z: float) -> list[Solid]:
        """The top comes first, and is 0.75 m high."""
        wood = self.wood(1.2, 0.6)
        legs = [standing(BLOCK, (0.05, 0.71, 0.05), wood, x, 0, z + dz) for x in (-0.7, 0.7) for dz in (-0.4, 0.4)]
        return [standing(BLOCK, (1.5, 0.04, 0.9), wood, 0, 0.71, z), *legs]

    def mug(self) -> list[Solid]:
        glaze = self.bright(0.16)
        return [
            standing(CYLINDER, (0.1, 0.12, 0.1), glaze),
            standing(CYLINDER, (0.086, 0.121, 0.086), self._dark),
            standing(CAPSULE, (0.016, 0.08, 0.016), glaze, 0.08, 0.02),
            *(standing(BLOCK, (0.04, 0.014, 0.014), glaze, 0.062, y) for y in (0.022, 0.084)),
        ]

    def robot(self) -> list[Solid]:
        """0.36 m wide and 0.62 m tall."""
        hue = self.random.random()
        shell, trim = self.bright(0.42, hue), self.painter.plain(color(hue, 0.8, 0.7))
        parts = [
            standing(CYLINDER, (0.31, 0.3, 0.31), shell, y=0.07),
            standing(CYLINDER, (0.33, 0.05, 0.33), trim, y=0.04),
            standing(CAPSULE, (0.31, 0.14, 0.31), trim, y=0.3),
            standing(CAPSULE, (0.25, 0.22, 0.23), self._pale, y=0.4),
            Solid(CAPSULE, (0.09, 0.19, 0.12), pose(0, 0.52, 0.065, roll=90), self._dark),
        ]
        for side in (-1, 1):
            parts += [
                Solid(CYLINDER, (0.16, 0.05, 0.16), pose(0.155 * side, 0.08, 0, roll=90), self._dark),
                Solid(CYLINDER, (0.07, 0.056, 0.07), pose(0.155 * side, 0.08, 0, roll=90), self._pale),
                Solid(CYLINDER, (0.09, 0.04, 0.09), pose(0.12 * side, 0.51, 0, roll=90), trim),
                standing(CAPSULE, (0.03, 0.04, 0.03), self._pale, 0.04 * side, 0.5, 0.115),
            ]
        return parts

    def skin(self) -> Paint:
        return self.painter.plain(color(0.06, self.vary(0.42, 0.08), self.vary(0.7, 0.22)), grain=0.015)

    def person(self, movement: Movement, hue: float | None = None) -> Actor:
        """Limbs swing as far as the speed calls for."""
        shirt, skin = self.bright(0.6, hue), self.skin()
        trousers = self.painter.plain(color(self.vary(0.6, 0.08), self.vary(0.4, 0.25), self.vary(0.4, 0.15)))
        hair = self.painter.plain(color(0.07, 0.55, self.vary(0.25, 0.15)), 0.2, 0.1)
        hip, girth, phase = self.vary(0.9, 0.05), self.vary(1, 0.1), self.vary(0, math.pi)
        trunk = [
            standing(CAPSULE, (0.37 * girth, 0.62, 0.23 * girth), shirt, y=hip - 0.03),
            Solid(CAPSULE, (0.14, 0.46 * girth, 0.16), pose(0, hip + 0.49, 0, roll=90), shirt),
            standing(CAPSULE, (0.35 * girth, 0.3, 0.225 * girth), trousers, y=hip - 0.14),
            standing(CYLINDER, (0.09, 0.1, 0.09), skin, y=hip + 0.55),
            standing(CAPSULE, (0.16, 0.22, 0.19), skin, 0, hip + 0.6, 0.015),
            standing(CAPSULE, (0.175, 0.18, 0.19), hair, 0, hip + 0.66, -0.01),
        ]

        def limb(x: float, y: float, swing: float, bend: float, *bones: tuple[float, float, Paint]) -> list[Solid]:
            joint, solids = pose(x, y, 0, pitch=swing), []
            for width, length, paint in bones:
                solids.append(Solid(CAPSULE, (width, length + width, width), joint @ pose(y=-length / 2), paint))
                joint = joint @ pose(y=-length, pitch=bend)
            return solids

        def parts(time: float) -> list[Solid]:
            speed = float(np.linalg.norm(movement(time + 0.05)[:3, 3] - movement(time - 0.05)[:3, 3])) / 0.1
            stride, solids = 26 * min(speed, 1.0), list(trunk)
            for side in (-1, 1):
                swing, lift = (side * stride * wave(5.5 * time + phase) for wave in (math.sin, math.cos))
                leg = (0.16, 0.47 * hip, trousers), (0.12, 0.46 * hip, trousers)
                solids += limb(0.09 * side, hip, swing, max(-1.5 * lift, 0), *leg)
                solids.append(Solid(CAPSULE, (0.11, 0.09, 0.26), solids[-1].pose @ pose(0, -0.24, 0.05), self._dark))
                solids += limb(0.22 * girth * side, hip + 0.48, -swing, -18, (0.1, 0.27, shirt), (0.075, 0.32, skin))
            return solids

        return Actor(movement, parts)
