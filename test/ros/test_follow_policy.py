"""The follower's decisions, with no ROS."""

import math

import pytest

from rgbd_tracker_ros.core import Pose
from rgbd_tracker_ros.ros.follower.policy import Mode, Policy
from rgbd_tracker_ros.ros.follower.trail import Sighting


def hide(policy, until, velocity=(0.0, -1.0)):
    """The target is seen at (3, 1) at time 0, and is missed from then on. Gives the mode at the end."""
    policy.seen(0, Sighting(0, Pose(3, 1)))
    for tick in range(1, round(10 * until) + 1):
        time = tick / 10
        policy.missed(time, time)
        policy.predicted(time, Pose(3 + velocity[0] * time, 1 + velocity[1] * time))
    return policy.mode(until)


def test_by_default_a_hidden_target_stops_the_robot():
    assert Policy().mode(0) is Mode.STOP
    assert [hide(Policy(), until) for until in (0.9, 1.0, 3.0)] == [Mode.FOLLOW, Mode.STOP, Mode.STOP]


def test_a_search_begins_after_the_timeout_and_ends_after_its_time():
    modes = [hide(Policy(search_time=5), until) for until in (0.9, 1.0, 4.9, 5.0)]
    assert modes == [Mode.FOLLOW, Mode.SEARCH, Mode.SEARCH, Mode.STOP]


def test_the_goal_is_the_last_sighting_turned_to_the_prediction():
    hide(policy := Policy(search_time=5), 2)
    assert policy.search_goal[:2] == (3, 1) and policy.search_goal.yaw == pytest.approx(math.radians(-105))


@pytest.mark.parametrize("side", [-1, 1])
def test_it_looks_first_to_the_side_that_the_target_was_turning_to_and_then_stops(side):
    hide(policy := Policy(search_time=50), 2, velocity=(0.7, side * 0.7))
    looks = {}
    for time in range(2, 20):
        policy.missed(time, time)
        if policy.mode(time) is Mode.SEARCH:
            looks[time] = side * math.degrees(policy.search_goal.yaw)
            policy.looked()
    assert looks == pytest.approx({2: 60, 4: 105, 6: 15, 8: 60}) and policy.mode(19) is Mode.STOP


def test_the_slivers_seen_at_a_corner_do_not_bend_the_goal():
    policy = Policy(search_time=5)
    sightings = [(Pose(3, 0.1 * tick), 0.0) for tick in range(11)] + [(Pose(2.6, 1), 0.7)] * 3
    for tick, (pose, hidden) in enumerate(sightings):
        assert policy.seen(tick / 10, Sighting(tick / 10, pose, 0.99, hidden))
    policy.missed(3, 3)
    policy.predicted(3, Pose(2, 1))
    assert policy.mode(3) is Mode.SEARCH and policy.search_goal == pytest.approx(Pose.planar(3, 1, math.radians(105)))


def test_a_sighting_is_believed_only_once_the_target_could_have_walked_there():
    for policy, believed in ((Policy(search_time=5), [False, False, True]), (Policy(), [True] * 3)):
        policy.seen(0, Sighting(0, Pose(3, 1)))
        assert [policy.seen(time, Sighting(time, Pose(1, 1))) for time in (0.1, 0.8, 1.2)] == believed


def test_a_sighting_is_not_driven_to_while_the_tracker_has_new_or_deep_doubts():
    policy, confidences = Policy(search_time=5), {0: 0.999, 0.1: 0.997, 0.2: 0.96, 1.5: 0.93, 1.6: 0.97, 1.7: 0.96}
    believed = [time for time, sure in confidences.items() if policy.seen(time, Sighting(time, Pose(3, 1), sure))]
    assert believed == [0, 0.1, 1.6, 1.7]


def test_the_robot_keeps_its_distance_from_a_target_that_was_standing():
    assert hide(Policy(search_time=5), 4, velocity=(0.02, 0.05)) is Mode.FOLLOW


@pytest.mark.parametrize("stamp", [2.0, 1.5, -7.0, math.nan])
def test_a_search_ends_when_no_newer_frame_is_reported(stamp):
    hide(policy := Policy(search_time=50), 2)
    policy.missed(2.9, stamp)
    assert (policy.mode(2.9), policy.mode(3.0)) == (Mode.SEARCH, Mode.STOP)


def test_reports_from_before_a_sighting_do_not_undo_it():
    hide(policy := Policy(search_time=50), 2)
    policy.seen(2.1, Sighting(2.1, Pose(4, 2)))
    policy.missed(2.1, 2.0)
    policy.predicted(2.0, Pose(3, -1))
    assert policy.mode(2.2) is Mode.FOLLOW
    policy.missed(4, 4)
    assert policy.mode(4) is Mode.FOLLOW  # since there has been no new prediction


@pytest.mark.parametrize("name", ["timeout", "search_time"])
@pytest.mark.parametrize("value", [-1, math.inf, math.nan, True, "soon", [1.0]])
def test_a_bad_time_is_refused(name, value):
    with pytest.raises(ValueError, match=f"{name} must be a number of seconds"):
        Policy(**{name: value})


@pytest.mark.parametrize("value", [-0.1, 1.1, math.nan, "high"])
def test_a_bad_confidence_is_refused(value):
    with pytest.raises(ValueError, match="min_confidence must be a number from 0 to 1"):
        Policy(min_confidence=value)
