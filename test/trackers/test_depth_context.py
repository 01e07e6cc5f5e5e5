import numpy as np
import pytest
from test_any_tracker import START, card

from rgbd_tracker_ros import Box, State, create_tracker
from rgbd_tracker_ros.trackers.depth_context.context import squared_distances
from rgbd_tracker_ros.trackers.depth_context.region import central_seed


def after(*frames, **parameters):
    tracker = create_tracker("depth_context", **parameters)
    tracker.start(card(START), START)
    return [tracker.update(frame) for frame in frames][-1]


def test_distances_count_depth_in_the_papers_units_and_holes_have_no_gap():
    depth = np.float32([[2, 0, 2.137], [-1, 1.863, 2]])
    flat = np.array([9, 0, 9]) + np.array([[4], [4]])
    np.testing.assert_allclose(squared_distances(depth, 2.0, 3.0, 4.0), flat + 100 * np.eye(3)[[2, 1]], rtol=0.01)
    np.testing.assert_allclose(squared_distances(depth, 0.0, 3.0, 4.0), flat)


def test_a_seed_on_a_hole_moves_to_the_nearest_reading():
    frame = card(START)
    frame.depth[110:130, 140:159] = 0
    x, y, depth = central_seed(frame, START)
    assert (x, y) == pytest.approx((159.5, 120), abs=1)
    assert depth == 2


def test_the_box_follows_a_change_of_aspect():
    shapes = [Box.around(*START.centre, START.w + step / 2, START.h - 2 * step) for step in range(1, 13)]
    assert after(*map(card, shapes)).box.overlap(shapes[-1]) > 0.85


def test_a_crack_in_the_readings_does_not_end_the_region():
    frame = card(START)
    frame.depth[:, 142:145] = 0
    assert after(frame).box.overlap(START) > 0.85


@pytest.mark.parametrize("reach", [1.2, 2])
def test_a_region_that_runs_into_its_surroundings_stops_at_its_reach(reach):
    frame = card(START)
    frame.depth[...] = 2000
    assert after(*[frame] * 5, reach=reach).box[2:] == pytest.approx((reach * START.w, reach * START.h))


def test_a_covered_centre_is_reseeded_on_the_part_that_shows():
    frame = card(START)
    frame.depth[:, :160] = 1000
    estimate = after(frame)
    assert estimate.state is State.PARTLY_OCCLUDED
    assert estimate.box.overlap(Box(160, 90, 20, 60)) > 0.8
    assert estimate.position[2] == pytest.approx(2)


@pytest.mark.parametrize(
    ("millimetres", "state"), [(1700, State.OCCLUDED), (1850, State.VISIBLE), (2150, State.VISIBLE), (2300, State.LOST)]
)
def test_a_change_of_a_tenth_in_depth_is_not_the_target(millimetres, state):
    assert after(card(START, millimetres=millimetres)).state is state
