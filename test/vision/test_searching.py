"""`nearest` and `person`, in rooms and corridors, with the camera any way up."""

import numpy as np
import pytest

from rgbd_tracker_ros import Frame
from rgbd_tracker_ros.simulation import Scene
from rgbd_tracker_ros.simulation.geometry import BLOCK, CAPSULE, CYLINDER, Solid, pose, rigid
from rgbd_tracker_ros.simulation.props import standing
from rgbd_tracker_ros.simulation.situations import Script
from rgbd_tracker_ros.vision.picking import SearchLimits, nearest_box, person_box

ROLLS = [0, 90, 180, 270]


def corridor(person_at=None, height=1.2, roll=0, yaw=0, pitch=0, facing=0, extra=lambda props: [], seed=0):
    """A shot along a corridor 1.8 m wide. Without a person, the only actor is behind the camera."""

    def script(props):
        paint = props.painter.plain(np.float32([200, 200, 200]))
        building = [
            standing(BLOCK, (4, 0.1, 30), props.wood(1.6), y=-0.1),
            *(standing(BLOCK, (0.1, 2.5, 30), paint, x) for x in (-0.95, 0.95)),
            standing(BLOCK, (4, 0.1, 30), paint, y=2.5),
            standing(BLOCK, (4, 3.1, 0.1), paint, z=7),
        ]
        place = pose(0.1, 0, person_at or -3, facing)
        camera = pose(y=height, yaw=yaw, pitch=pitch, roll=roll)
        return Script([props.person(lambda _: place)], building + extra(props), camera=lambda _: camera)

    return Scene(script, seed=seed, size=(320, 240))[0]


@pytest.mark.parametrize("roll", ROLLS)
@pytest.mark.parametrize(("height", "yaw", "pitch"), [(0.4, 0, 0), (1.2, 25, 10), (0.4, -50, -10), (1.2, 90, 35)])
def test_nothing_is_taken_in_an_empty_corridor(height, yaw, pitch, roll):
    frame = corridor(None, height, roll, yaw, pitch).frame
    for search in (nearest_box, person_box):
        with pytest.raises(ValueError, match=r"^no "):
            search(frame)


@pytest.mark.parametrize("roll", ROLLS)
@pytest.mark.parametrize("height", [0.4, 1.2])
@pytest.mark.parametrize(("distance", "facing"), [(1.3, 0), (2.0, 180), (2.6, 60), (3.8, 0)])
def test_a_person_is_found_whole_or_cut_off(distance, facing, height, roll):
    shot = corridor(distance, height, roll, facing=facing, seed=round(distance))
    assert person_box(shot.frame).overlap(shot.box) > 0.7
    assert nearest_box(shot.frame).overlap(shot.box) > 0.7


@pytest.mark.parametrize("height", [0.4, 1.2])
@pytest.mark.parametrize(
    "thing",
    [
        lambda props: [standing(CYLINDER, (0.35, 2.5, 0.35), props.wood(1), -0.45, 0, 2.2)],
        lambda props: [standing(BLOCK, (0.45, 1.7, 0.4), props.wood(1), -0.5, 0, 2.2, 20)],
        lambda props: rigid(lambda _: pose(-0.4, 0, 2.2), props.robot()).solids(0),
    ],
    ids=["pillar", "cabinet", "robot"],
)
def test_person_passes_over_other_upright_things(thing, height):
    with pytest.raises(ValueError, match="no upright person"):
        person_box(corridor(None, height, extra=thing).frame)
    shot = corridor(3.5, height, extra=thing)
    assert person_box(shot.frame).overlap(shot.box) > 0.7


@pytest.mark.parametrize("roll", ROLLS)
def test_someone_who_stoops_is_known_by_the_legs(roll):
    def stooping(props):
        paint = props.wood(1)
        shins = [standing(CYLINDER, (0.11, 0.45, 0.11), paint, x, 0, 2.8) for x in (-0.4, -0.22)]
        thighs = [standing(CAPSULE, (0.17, 0.6, 0.17), paint, x, 0.35, 2.8) for x in (-0.4, -0.22)]
        hips = standing(CAPSULE, (0.37, 0.4, 0.24), paint, -0.31, 0.7, 2.8)
        return [*shins, *thighs, hips, Solid(CAPSULE, (0.28, 0.8, 0.3), pose(-0.05, 1.12, 2.8, roll=-65), paint)]

    upright, rolled = (person_box(corridor(None, 0.8, by, extra=stooping).frame) for by in (0, roll))
    assert upright.h == pytest.approx(1.2 * 262.5 / 2.7, rel=0.1)  # from the ankles up
    assert rolled.area == pytest.approx(upright.area, rel=0.2)


@pytest.mark.parametrize("shape", ["screen", "cabinet"])
def test_furniture_that_the_top_edge_cuts_is_no_pair_of_legs(shape):
    def furniture(props):
        paint = props.wood(1)
        legs = [standing(BLOCK, (0.1, 0.6, 0.1), paint, x, 0, 2.0) for x in (-0.12, 0.12)]
        if shape == "screen":
            return [*legs, standing(BLOCK, (0.55, 1.2, 0.03), paint, 0, 0.5, 1.96)]
        return [*legs, standing(BLOCK, (0.5, 1.2, 0.35), paint, 0, 0.35, 2.05, 35)]

    with pytest.raises(ValueError, match="no upright person"):
        person_box(corridor(None, 0.4, pitch=8, extra=furniture).frame)


def test_the_robots_own_parts_and_what_is_beyond_the_limits_are_left_out():
    shot = corridor(3.0, 0.4, extra=lambda props: [standing(CYLINDER, (0.12, 0.32, 0.12), props.wood(1), z=0.5)])
    assert nearest_box(shot.frame).overlap(shot.box) > 0.7
    assert nearest_box(shot.frame, SearchLimits(min_range=0.1)).overlap(shot.box) < 0.1
    for limits in (SearchLimits(max_range=2.5), SearchLimits(min_range=3.5), SearchLimits(max_angle=2)):
        with pytest.raises(ValueError, match=r"no upright person.*degrees"):
            person_box(shot.frame, limits)


def test_of_several_people_the_one_in_front_is_taken():
    shot = Scene("people", size=(320, 240))[50]
    in_front = min((one for one in shot.objects if one.box), key=lambda one: one.position[2] + abs(one.position[0]))
    assert person_box(Frame(shot.frame.color, shot.frame.depth)).overlap(in_front.box) > 0.7
