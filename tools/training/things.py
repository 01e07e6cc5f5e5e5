"""Random textures and objects for rendered scenes. Most are dull, as real things are."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from rgbd_tracker_ros.simulation.geometry import BLOCK, CAPSULE, CYLINDER, Paint, Solid, placed, pose
from rgbd_tracker_ros.simulation.paints import SIDE, Painter, color
from rgbd_tracker_ros.simulation.props import standing
from tools.training.footage import Array, Random, log_uniform

TEXTURES = 1500


def random_paint(random: Random, size: float) -> Paint:
    """For a surface of about this many metres."""
    return Paint(_texture(int(random.integers(TEXTURES))), size * log_uniform(random, 0.6, 3))


def random_thing(random: Random, size: float) -> list[Solid]:
    """A box, a bottle, a mug, a ball, a soft toy, a chair, a screen or a plant, of about this many metres."""
    main, other = random_paint(random, size), random_paint(random, size)
    other = main if random.random() < 0.4 else other
    w, h, d = (size * random.uniform(0.45, 1.25, 3)).tolist()
    kind = random.choice(9, p=(0.22, 0.1, 0.14, 0.1, 0.08, 0.16, 0.1, 0.05, 0.05))
    if kind == 0:
        return [standing(BLOCK, (w, h, d * random.uniform(0.2, 1)), main)]
    if kind == 1:
        return [standing(BLOCK, (1.3 * w, h * random.uniform(0.03, 0.3), 1.3 * d), main)]
    if kind == 2:
        w, neck = 0.55 * w, random.uniform(0.3, 1)
        return [standing(CYLINDER, (w, h, w), main), standing(CYLINDER, (neck * w, 0.3 * h, neck * w), other, y=h)]
    if kind == 3:
        w, h = 0.7 * w, 0.8 * h
        handle = [standing(BLOCK, (0.4 * w, 0.1 * h, 0.12 * w), main, 0.6 * w, y * h) for y in (0.2, 0.75)]
        handle.append(standing(CAPSULE, (0.13 * w, 0.65 * h, 0.13 * w), main, 0.8 * w, 0.2 * h))
        return [standing(CYLINDER, (w, h, w), main), standing(CYLINDER, (0.86 * w, 1.01 * h, 0.86 * w), other), *handle]
    if kind == 4:
        return [standing(CAPSULE, (w, w * random.uniform(0.7, 1.3), w), main)]
    if kind == 5:
        lumps = [standing(CAPSULE, (0.7 * w, 0.8 * h, 0.6 * d), main)]
        for _ in range(random.integers(2, 7)):
            where = pose(
                *(random.uniform((-0.35, 0.15, -0.25), (0.35, 0.9, 0.25)) * (w, h, d)), *random.uniform(0, 180, 3)
            )
            x, y, z = size * random.uniform(0.15, 0.55, 3)
            lumps.append(
                Solid(
                    (CAPSULE, CAPSULE, BLOCK)[random.integers(3)], (x, y, z), where, (main, other)[random.integers(2)]
                )
            )
        return lumps
    if kind == 6:
        w, d = 0.7 * w, 0.7 * d
        legs = [
            standing(BLOCK, (0.07 * w, 0.5 * h, 0.07 * w), other, x * w, 0, z * d)
            for x in (-0.45, 0.45)
            for z in (-0.45, 0.45)
        ]
        back = standing(BLOCK, (w, random.uniform(0.3, 0.55) * h, 0.1 * d), main, 0, 0.58 * h, 0.45 * d)
        return [*legs, standing(BLOCK, (w, 0.1 * h, d), main, y=0.48 * h), back]
    if kind == 7:
        foot = [
            standing(CYLINDER, (0.4 * w, 0.03 * h, 0.4 * w), other),
            standing(BLOCK, (0.1 * w, 0.4 * h, 0.05 * w), other),
        ]
        return [*foot, standing(BLOCK, (1.2 * w, 0.75 * h, 0.08 * w), main, y=0.25 * h)]
    plant = [standing(CYLINDER, (0.4 * w, 0.4 * h, 0.4 * w), other)]
    for turn in range(0, 360, 60):
        plant += placed(
            pose(0, 0.3 * h, 0, turn, random.uniform(5, 40)), [standing(CAPSULE, (0.2 * w, 0.8 * h, 0.06 * w), main)]
        )
    return plant


def _random_color(random: Random) -> Array:
    saturation = random.uniform(0, 0.15) if random.random() < 0.35 else random.beta(1.5, 2)
    return color(
        random.random() if random.random() < 0.7 else random.normal(0.07, 0.04), saturation, random.uniform(0.08, 1)
    )


@cache
def _texture(seed: int) -> Array:
    random = np.random.default_rng(seed)
    painter, base, kind = Painter(random), _random_color(random), random.random()
    if kind < 0.4:
        return painter.plain(base, grain=log_uniform(random, 0.015, 0.15)).texture
    if kind < 0.52:
        return painter.patterned(base, _random_color(random), 1).texture
    if kind < 0.6:
        return (painter.planks(base, 1) if kind < 0.57 else painter.books(1)).texture
    texture, palette = painter.plain(base).texture, [_random_color(random) for _ in range(random.integers(1, 7))]
    # Dead leaves: shapes of every size lie over one another, which gives the statistics of natural pictures.
    for _ in range(int(log_uniform(random, 3, 150))):
        ink = (palette[random.integers(len(palette))] * random.uniform(0.8, 1.1)).clip(0, 255).tolist()
        (x, y), radius, shape = random.integers(SIDE, size=2).tolist(), log_uniform(random, 3, 70), random.random()
        if shape < 0.35:
            cv2.ellipse(
                texture, ((x, y), (2 * radius, radius * random.uniform(0.5, 2)), 180 * random.random()), ink, -1
            )
        elif shape < 0.75:
            cv2.rectangle(texture, (x, y), (x + int(3 * radius * random.random()), y + int(radius)), ink, -1)
        else:
            word = "".join(map(chr, random.integers(65, 123, 7)))
            cv2.putText(
                texture, word, (x - 60, y), cv2.FONT_HERSHEY_SIMPLEX, 0.3 + radius / 40, ink, 1 + int(radius / 15)
            )
    return np.asarray(cv2.GaussianBlur(texture, (0, 0), 1.2))
