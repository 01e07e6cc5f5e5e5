"""Rendered clips: people in rooms, things on desks and in hands, and plain cards before a wall."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.simulation.geometry import BLOCK, CAPSULE, Actor, Paint, Solid, flight, placed, pose, rigid, route
from rgbd_tracker_ros.simulation.props import Props, standing
from rgbd_tracker_ros.simulation.raycast import FIRST_ACTOR, FURNITURE, GROUND, Canvas, View, cast_shadows, draw
from rgbd_tracker_ros.simulation.sensor import Sensor
from tools.training.footage import SIZE, Array, Clip, Random, Shot, log_uniform, wander
from tools.training.things import random_paint, random_thing

TABLE = 0.75  # metres high
HEAD, TRUNK = slice(3, 6), slice(0, 2)  # of a person's solids


class Stage(NamedTuple):
    """`furniture` starts with the ground. Of the movers, `extras` are no one's target, and `parts` no one's click."""

    cameras: list[Array]
    furniture: list[Solid]
    things: list[list[Solid]]
    movers: list[Actor]
    extras: list[Actor]
    parts: int = 0  # how many of the first movers


def render_clip(random: Random, frames: int) -> Clip:
    build: Callable[[Random, Array], Stage] = (_room, _desk, _cards)[random.choice(3, p=(0.52, 0.42, 0.06))]
    times = np.arange(frames) / log_uniform(random, 2, 12 if build is _room else 24)
    stage, focal = build(random, times), SIZE[0] * random.uniform(0.6, 1.0)
    camera = Intrinsics(focal, focal, (SIZE[0] - 1) / 2, (SIZE[1] - 1) / 2)
    sensor = Sensor(SIZE[::-1], focal, random) if random.random() < (0.3 if build is _cards else 0.85) else None
    unproject = np.array([[1 / focal, 0, -camera.cx / focal], [0, 1 / focal, -camera.cy / focal], [0, 0, 1]])
    ground, shots = stage.furniture[0], []
    # Some things are taken away, and may be put back, so that whatever is found meanwhile is an impostor.
    leaves = np.where(random.random(256) < 0.3, random.integers(3, frames // 2, 256), frames)
    returns = leaves + random.integers(frames // 3, frames, 256)
    for index, (time, eye) in enumerate(zip(times.tolist(), stage.cameras, strict=True)):
        view, canvas = View(eye[:3, 3], eye[:3, :3] * (1, -1, 1) @ unproject, SIZE[::-1]), Canvas.blank(SIZE[::-1])
        objects = [*(actor.solids(time) for actor in stage.movers), *stage.things]
        objects = [[] if leaves[at] <= index < returns[at] else parts for at, parts in enumerate(objects)]
        solids = [solid for parts in objects for solid in parts]
        labels = [label for label, parts in enumerate(objects, FIRST_ACTOR) for _ in parts]
        others = [*(solid for actor in stage.extras for solid in actor.solids(time)), *stage.furniture[1:]]
        draw(canvas, view, [*solids, ground, *others], [*labels, GROUND, *[FURNITURE] * len(others)])
        if solids:
            cast_shadows(canvas, view, solids[:40], ground.pose[1, 3] + ground.size[1] / 2)
        # A desk is shown to the sensor at twice its size, so that it reads things nearer than a Kinect can.
        factor = 2 if build is _desk else 1
        ideal = np.where(canvas.depth < 20, 1000 * canvas.depth, 0).astype(np.uint16)
        depth = sensor.depth(canvas.depth * np.float32(factor), random) // factor if sensor else ideal
        shots.append(Shot(canvas.color, depth, canvas.labels * (canvas.labels >= FIRST_ACTOR), time))
    movers = range(FIRST_ACTOR, FIRST_ACTOR + len(stage.movers))
    targets = [*movers, *random.permutation(range(movers.stop, movers.stop + len(stage.things))).tolist()]
    return Clip(shots, camera, targets, parts=movers[: stage.parts])


def _walls(random: Random, reach: float) -> tuple[list[Solid], list[list[Solid]]]:
    """The floor and four walls, and things that stand or hang along them."""
    wall, turn = random_paint(random, 3), pose(yaw=random.uniform(0, 90))
    furniture, things = [standing(BLOCK, (30, 0.1, 30), random_paint(random, 1.5), y=-0.1)], []
    for side in range(4):
        face = turn @ pose(yaw=90 * side) @ pose(z=reach * random.uniform(1, 1.3))
        furniture += placed(
            face, [standing(BLOCK, (30, 6, 0.1), wall if random.random() < 0.7 else random_paint(random, 3))]
        )
        for _ in range(random.integers(2, 8)):
            x, size = random.uniform(-reach, reach), random.uniform(0.5, 1.5)
            if random.random() < 0.35:
                panel = (size, size * random.uniform(0.5, 1.5), log_uniform(random, 0.12, 0.7))
                things.append(
                    placed(face, [standing(BLOCK, panel, random_paint(random, size), x, random.uniform(0, 1.5))])
                )
            else:
                things.append(placed(face @ pose(x, 0, -0.5, random.uniform(0, 360)), random_thing(random, size)))
    return furniture, things


def _person(random: Random, movement: Callable[[float], Array], wardrobe: list[Paint]) -> Actor:
    """People share a small wardrobe, so that some are dressed alike."""
    person = Props(int(random.integers(2**31))).person(movement)
    solids = person.parts(0)
    outfit = {id(solids[index].paint): wardrobe[random.integers(len(wardrobe))] for index in (0, 2)}
    sleeves, girth, gesture = random.random() < 0.6, random.uniform(0.9, 1.35), random.choice([0, 0, 20, 45])
    where = solids[0].pose @ pose(0, 0.03, random.choice([-0.08, 0.09, 0.09]) * girth)  # an open jacket, or a rucksack
    front = [Solid(CAPSULE, (random.uniform(0.1, 0.3), 0.45, 0.14), where, random_paint(random, 0.5))][
        : random.integers(2)
    ]

    def parts(time: float) -> list[Solid]:
        dressed = [one._replace(paint=outfit.get(id(one.paint), one.paint)) for one in person.parts(time)]
        for index in (0, 2):
            width, height, depth = dressed[index].size
            dressed[index] = dressed[index]._replace(size=(girth * width, height, girth * depth))
        for forearm in (10, 15) if sleeves else ():
            dressed.append(
                dressed[forearm]._replace(
                    size=(0.09, 0.3, 0.09), pose=dressed[forearm].pose @ pose(y=0.06), paint=dressed[0].paint
                )
            )
        for shoulder in (9, 14):  # arms do more than swing
            joint = dressed[shoulder].pose @ pose(y=0.135)
            reach = joint @ pose(pitch=-gesture * (1 + math.sin(1.3 * time + shoulder))) @ np.linalg.inv(joint)
            for index in (shoulder, shoulder + 1, *([16 + shoulder // 14] if sleeves else [])):
                dressed[index] = dressed[index]._replace(pose=reach @ dressed[index].pose)
        return dressed + front

    return Actor(movement, parts)


def _walk(random: Random, seconds: float, reach: float) -> Callable[[float], Array]:
    speed, stops = random.uniform(0.1, 1.3), [(0.0, *random.uniform(-0.5 * reach, 0.5 * reach, 2))]
    while stops[-1][0] <= seconds:
        goal = random.uniform(-0.75 * reach, 0.75 * reach, 2)
        stops.append((stops[-1][0] + math.dist(goal, stops[-1][1:]) / speed + 0.2, *goal))
    return route(stops)


def _filming(random: Random, times: Array, height: float, distance: float, pitch: float) -> list[Array]:
    """Cameras that circle a point at this height, and shake: not at all, a little, or much."""
    unrest = random.choice([0, 0.3, 1], p=(0.35, 0.35, 0.3))
    noise = unrest * wander(random, times, max(log_uniform(random, 0.7, 4), 5 * times[1]), 6)
    return [
        pose(0, height, 0, 25 * orbit, max(pitch + 5 * rise, min(pitch, 0)))
        @ pose(0, 0, -distance * math.exp(0.12 * nearer), 13 * pan, 6 * tilt, 4 * roll)
        for orbit, rise, nearer, pan, tilt, roll in noise.tolist()
    ]


def _room(random: Random, times: Array) -> Stage:
    distance = random.uniform(1.3, 3.7)
    furniture, things = _walls(random, 1.4 * distance + 0.5)
    for _ in range(random.integers(0, 9)):
        where = pose(*random.uniform((-2.5, 0, -0.3 * distance, 0), (2.5, 0, distance, 360)))
        things.append(placed(where, random_thing(random, log_uniform(random, 0.3, 1.4))))
    wardrobe = [random_paint(random, 0.6) for _ in range(random.integers(3, 9))]
    movers = [_person(random, _walk(random, times[-1], 0.7 * distance), wardrobe) for _ in range(random.integers(2, 6))]
    if random.random() < 0.3:
        movers.append(rigid(_walk(random, times[-1], 0.7 * distance), random_thing(random, random.uniform(0.3, 0.9))))
    height = random.uniform(0.7, 1.4)
    pitch = math.degrees(math.asin(np.clip((random.uniform(0.4, 2.3) - height) / distance, -0.5, 0.6)))
    cameras = _filming(random, times, height, distance, pitch)
    if random.random() > 0.2:
        return Stage(cameras, furniture, things, movers, [])
    whole, part = movers[0], HEAD if random.random() < 0.6 else TRUNK
    rest = Actor(whole.movement, lambda time: whole.parts(time)[: part.start] + whole.parts(time)[part.stop :])
    return Stage(
        cameras,
        furniture,
        things,
        [Actor(whole.movement, lambda time: whole.parts(time)[part]), *movers[1:]],
        [rest],
        1,
    )


def _desk(random: Random, times: Array) -> Stage:
    distance = log_uniform(random, 0.45, 1.7)
    (furniture, background), reach = _walls(random, 1.5 * distance + 1), 0.45 * distance
    top = standing(
        BLOCK,
        (random.uniform(2, 5) * reach, 0.04, random.uniform(1.8, 4) * reach),
        random_paint(random, 1),
        y=TABLE - 0.04,
    )
    shapes = [random_thing(random, distance * log_uniform(random, 0.07, 0.3)) for _ in range(random.integers(4, 22))]
    shapes = [
        [*shape[:-1], shape[-1]._replace(paint=top.paint)] if random.random() < 0.1 else shape for shape in shapes
    ]
    shapes += [
        [one._replace(paint=random_paint(random, 0.15)) for one in shape] for shape in shapes[: random.integers(3)]
    ]
    things = [
        placed(
            pose(*random.uniform((-reach, TABLE, -0.8 * reach, 0), (reach, TABLE, 0.8 * reach, 360))),
            shape,
        )
        for shape in shapes
    ]
    movers, extras = [], []
    for _ in range(random.choice([0, 1, 1, 2, 2])):
        size = min(distance * log_uniform(random, 0.09, 0.3), 0.3)
        noise = wander(random, times, max(log_uniform(random, 0.8, 4), 5 * times[1]), 6)
        path = noise * (0.4 * reach, 0.2 * reach, 0.3 * reach, 50, 20, 20) + (
            random.uniform(-reach, reach) / 2,
            0.02,
            0,
            0,
            0,
            0,
        )
        path[:, 1] = TABLE + np.abs(path[:, 1])
        keys = np.column_stack([times, path])
        hand, held = _hand(random, size), random_thing(random, size)
        if random.random() < 0.25:  # of nearly the hand's colour
            skin = Paint((hand[0].paint.texture * random.uniform(0.65, 1, 3)).astype(np.uint8), size)
            held = [held[0]._replace(paint=skin), *held[1:]]
        if random.random() < 0.8:
            movers.append(rigid(flight(keys.tolist(), 0.05), held))
        extras.append(rigid(flight((keys * (1, 1, 1, 1, 0.3, 0.5, 0.5)).tolist(), 0.05), hand))
    if random.random() < 0.5:
        place = pose(random.uniform(-0.4, 0.4), -random.uniform(0, 0.45), reach + 0.25, 180)
        movers.append(
            _person(
                random,
                lambda time: place @ pose(0.1 * math.sin(time), yaw=40 * math.sin(0.7 * time)),
                [random_paint(random, 0.6)],
            )
        )
    cameras = _filming(random, times, TABLE + 0.08 * distance, distance, random.uniform(5, 70))
    return Stage(cameras, [top, *furniture, *(one for thing in background for one in thing)], things, movers, extras)


def _hand(random: Random, size: float) -> list[Solid]:
    """It grips something of this size from one side, and its arm leads away."""
    skin, sleeve = Props(int(random.integers(2**31))).skin(), random_paint(random, 0.4)
    grip, cuff = 0.33 * size, random.uniform(0.1, 0.5)
    solids = [
        Solid(CAPSULE, (0.085, 0.12, 0.045), pose(grip + 0.04, roll=90), skin),
        Solid(CAPSULE, (0.06, 0.5, 0.055), pose(grip + 0.3, roll=90), skin),
        Solid(CAPSULE, (0.09, 0.7, 0.085), pose(grip + cuff + 0.35, roll=90), sleeve),
    ]
    for finger in range(5):
        side = 1 if finger else -1
        where = pose(
            0.55 * grip, 0.02 * finger - 0.045, 0.8 * side * grip, 25 * side, roll=90 + random.uniform(-10, 10)
        )
        solids.append(Solid(CAPSULE, (0.018, random.uniform(0.07, 0.11), 0.018), where, skin))
    return placed(pose(0, 0.35 * size, 0, random.uniform(0, 360), roll=random.uniform(0, 60)), solids)


def _cards(random: Random, times: Array) -> Stage:
    wall = standing(BLOCK, (40, 40, 0.1), random_paint(random, 3), y=-10, z=random.uniform(3, 5))
    movers = []
    for _ in range(random.integers(1, 5)):
        start = random.uniform((-0.6, 4.5, 1), (0.6, 5.3, 2.8))
        path = start + wander(random, times, max(3, 8 * times[1]), 3) * (0.4, 0.2, 0.1 * random.integers(2))
        size = log_uniform(random, 0.03, 0.9), log_uniform(random, 0.03, 0.9), 0.01
        card = standing(
            BLOCK, size, wall.paint if random.random() < 0.1 else random_paint(random, max(size)), y=-size[1] / 2
        )
        movers.append(rigid(flight(np.column_stack([times, path]).tolist(), 0.05), [card]))
    return Stage([pose(y=5)] * len(times), [standing(BLOCK, (1, 0.1, 1), wall.paint), wall], [], movers, [])
