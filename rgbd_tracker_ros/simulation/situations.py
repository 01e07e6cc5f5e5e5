"""What happens in each scene. The first actor is the target, and it is in full view at the start."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from rgbd_tracker_ros.simulation.geometry import (
    BLOCK,
    CAPSULE,
    CYLINDER,
    Actor,
    Movement,
    Pose,
    Solid,
    curve,
    flight,
    placed,
    pose,
    rigid,
)
from rgbd_tracker_ros.simulation.props import Props, standing


def _tripod(height: float, pitch: float) -> Movement:
    return lambda _: pose(y=height, pitch=pitch)


class Script(NamedTuple):
    """What a scene holds, and how its camera and its light change with the time in seconds."""

    actors: list[Actor]
    furniture: list[Solid]  # the top of the first piece catches the shadows
    seconds: float = 5.0
    camera: Movement = _tripod(0.9, 12)
    light: Callable[[float], float] = lambda _: 1.0
    absorbing: Callable[[float], bool] = lambda _: False  # whether the target gives no depth


def _passer_by(props: Props) -> Actor:
    return props.person(props.route((-1, 2.9, 4.3), (7, -2.9, 4.3)))


def _wanderer(props: Props) -> Actor:
    return rigid(props.route((-1, -0.9, 2.6), (2.5, 0.5, 2.3), (6, -0.4, 1.7)), props.robot())


def occlusion(props: Props) -> Script:
    """A robot drives nearer, and is hidden by crates for most of a second."""
    robot = rigid(props.route((-1, -1.5, 2.9), (2.5, 0, 2.1), (6, 1.05, 1.65), by=0.03), props.robot())
    rolling = flight([(-1, 0.6, 0.13, 3.7, 0, 0, 0), (6, 2, 0.13, 3.5, 0, 0, -620)])
    ball = rigid(rolling, [Solid(CAPSULE, (0.26, 0.26, 0.26), pose(), props.bright(0.4))])
    crates = props.crate((0.46, 0.4, 0.2), 0, 0, 1.52) + props.crate((0.42, 0.36, 0.18), 0, 0.4, 1.52)
    return Script([robot, _passer_by(props), ball], props.room() + crates)


def partial_occlusion(props: Props) -> Script:
    """A low crate hides its lower half, then a post cuts it in two."""
    robot = rigid(props.route((-1, -1.4, 2.4), (6, 1.3, 2.2)), props.robot())
    post = standing(CYLINDER, (0.09, 2.5, 0.09), props.wood(1.0), 0.4, 0, 1.6)
    return Script([robot], [*props.room(), *props.crate((0.4, 0.42, 0.2), -0.15, 0, 1.65), post])


def look_alike(props: Props) -> Script:
    """Its exact copy passes in front."""
    robot = props.robot()
    target = rigid(props.route((-1, -0.7, 2.4), (6, 0.7, 2.4)), robot)
    return Script([target, rigid(props.route((-1, 1.3, 1.8), (6, -1.3, 1.8)), robot)], props.room())


def leaves_view(props: Props) -> Script:
    """It drives out at one side, and comes back there."""
    stops = (-1, -0.7, 2.2), (2.6, 2.4, 2.1), (3.4, 2.4, 2.5), (7, -0.7, 2.4)
    return Script([rigid(props.route(*stops), props.robot()), _passer_by(props)], props.room(), 6)


def returns_elsewhere(props: Props) -> Script:
    """It drives out at one side, behind the camera, and in at the other, farther away."""
    stops = (-1, -0.6, 2.2), (2, 1.9, 1.8), (3.5, 0.9, -0.4), (4.5, -0.9, -0.4), (6.2, -2.6, 2.3), (10, 0.6, 2.9)
    return Script([rigid(props.route(*stops), props.robot()), _passer_by(props)], props.room(), 9)


def people(props: Props) -> Script:
    """Four people cross before and behind a fifth, and two of them wear much the same colour."""
    hue = props.random.random()
    walkers = [
        props.person(props.route((-1, -1.7, 3.3), (4, 1.2, 3.2), (9, -1.2, 3.4)), hue),
        props.person(props.route((-1, 2.2, 2.5), (6, -3.0, 2.5)), props.vary(hue, 0.05)),
        props.person(props.route((-1, 1.0, 4.0), (3, -1.8, 4.0), (9, 2.2, 3.9)), props.vary(hue, 0.05)),
        props.person(props.route((2, -3.2, 1.9), (9, 2.6, 1.9))),
        props.person(props.route((-1, -0.6, 4.45), (9, 2.8, 4.4))),
    ]
    return Script(walkers, props.room(), 8, _tripod(1.2, 5))


def table(props: Props) -> Script:
    """A mug rests on a table, then slides and turns among other things."""
    stops = (1, 0, 0.85, 0), (2.5, 0.22, 1.02, 70), (4.5, -0.2, 0.95, 200)
    mug = flight([(time, props.vary(x, 0.02), 0.75, props.vary(z, 0.02), yaw) for time, x, z, yaw in stops])
    clutter = [
        standing(BLOCK, (0.18, 0.26, 0.06), props.bright(0.3), -0.3, 0.75, 1.25, props.vary(0, 30)),
        standing(CYLINDER, (0.08, 0.22, 0.08), props.bright(0.3), 0.38, 0.75, 1.15),
        standing(BLOCK, (0.22, 0.03, 0.16), props.bright(0.3), 0.05, 0.75, 1.3, props.vary(0, 30)),
    ]
    return Script([rigid(mug, props.mug())], props.table(1.05) + clutter + props.room(), camera=_tripod(1.2, 24))


def hand(props: Props) -> Script:
    """A carton is waved and turned, with fingers over its face."""
    stops = (0, 0, 0.9), (1.2, -0.2, 0.8), (2.4, 0.15, 1.1), (3.6, 0.22, 0.75), (5, -0.1, 0.95)
    wrist = flight(
        [(t, x, props.vary(1.15, 0.08), z, *(props.vary(0, by) for by in (45, 15, 25))) for t, x, z in stops]
    )
    skin, sleeve = props.skin(), standing(CAPSULE, (0.09, 1.2, 0.09), props.bright(0.5), y=0.15)
    arm = [
        Solid(CAPSULE, (0.04, 0.1, 0.09), pose(0.078, -0.03, 0.01), skin),
        *(Solid(CAPSULE, (0.018, 0.06, 0.018), pose(0.06, y, -0.034, roll=80), skin) for y in (-0.05, -0.03, -0.01)),
        *placed(pose(0.085, -0.05, 0.02, 70, 125), [standing(CAPSULE, (0.06, 0.25, 0.06), skin, y=-0.03), sleeve]),
    ]
    carton = Solid(BLOCK, (0.13, 0.19, 0.055), pose(), props.bright(0.2))
    return Script([rigid(wrist, [carton]), rigid(wrist, arm)], props.room(), camera=_tripod(1.25, 6))


def scale(props: Props) -> Script:
    """It comes from 4.3 m to 1.2 m, and sets off back."""
    stops = (0, -0.5, 4.3), (4, 0, 1.1), (4.6, 0.25, 1.2), (7, 0.5, 3.0)
    return Script([rigid(props.route(*stops), props.robot())], props.room(), 6, _tripod(0.6, 10))


def aspect(props: Props) -> Script:
    """A long case turns end on and back, then stands up."""
    x, z = props.vary(0, 0.2), props.vary(2.2, 0.15)
    keys = [(0.3, x - 0.3, 0.14, z, 0, 0, 0), (3.3, x, 0.14, z, 180, 0, 0), (4.1, x + 0.1, 0.38, z, 180, 0, 45)]
    case = Solid(BLOCK, (0.7, 0.28, 0.2), pose(), props.bright(0.5))
    return Script([rigid(flight([*keys, (4.8, x + 0.2, 0.35, z, 180, 0, 90)]), [case])], props.room(), 5.5)


def camera_motion(props: Props) -> Script:
    """A hand-held camera walks, pans and nods."""
    keys = []
    for beat in range(12):
        place = props.vary(0, 0.1), props.vary(0.95, 0.05), -0.06 * beat
        keys.append((0.5 * beat, *place, props.vary(-8 * (-1) ** beat, 5), props.vary(14, 7), props.vary(0, 4)))
    return Script([_wanderer(props), _passer_by(props)], props.room(), camera=flight(keys, 0.12))


def roll(props: Props) -> Script:
    """The camera rolls far to each side."""
    angles = (0.3, 0), (1.8, props.vary(55, 10)), (4.3, props.vary(-55, 10)), (5, -30)
    return Script([_wanderer(props)], props.room(), camera=flight([(t, 0, 0.9, 0, 0, 14, by) for t, by in angles]))


def darkness(props: Props) -> Script:
    """The lights are out for half of the time."""
    dimmer = curve([(1.1, 1), (1.3, 0.03), (3.7, 0.03), (3.9, 1)], 0.05)
    return Script([_wanderer(props), _passer_by(props)], props.room(), light=lambda time: dimmer(time)[0])


def no_depth(props: Props) -> Script:
    """The target gives no depth for half of the time."""
    return Script([_wanderer(props), _passer_by(props)], props.room(), absorbing=lambda time: 1.2 <= time < 3.7)


def sixteen(props: Props) -> Script:
    """Sixteen objects circle in the air. None hides another, and the last frame leads into the first."""

    def floating(index: int) -> Actor:
        x, y, phase = 0.5 * (index % 4 - 1.5), 1.3 + 0.38 * (1.5 - index // 4), props.vary(0, math.pi)
        size = props.vary(0.19, 0.02), props.vary(0.19, 0.02), 0.16

        def movement(time: float) -> Pose:
            cos, sin = math.cos(phase + 0.4 * math.pi * time), math.sin(phase + 0.4 * math.pi * time)
            return pose(x + 0.07 * cos, y + 0.035 * sin, 2.2 + 0.06 * sin, 25 * cos)

        return rigid(movement, [Solid(index % 3, size, pose(), props.bright(0.3, hue + index * 7 / 16))])

    hue = props.random.random()
    return Script([floating(index) for index in range(16)], props.room(), camera=_tripod(1.3, 0))


SCRIPTS = {
    script.__name__: script
    for script in (
        *(occlusion, partial_occlusion, look_alike, leaves_view, returns_elsewhere, people, table, hand),
        *(scale, aspect, camera_motion, roll, darkness, no_depth, sixteen),
    )
}
SITUATIONS = tuple(SCRIPTS)
