"""What every registered tracker owes its users, on awkward but ordinary input."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from rgbd_tracker_ros import Box, Frame, State, create_tracker
from rgbd_tracker_ros.trackers import TRACKERS

pytestmark = pytest.mark.parametrize("name", TRACKERS)

ROWS, COLUMNS = 240, 320
INTRINSICS = (260, 260, 159.5, 119.5)
START = Box(130, 90, 50, 60)


def texture(seed, low, high, w, h, blobs=8):
    colors = np.random.default_rng(seed).integers(low, high, (blobs, blobs, 3), np.uint8)
    return cv2.resize(colors, (w, h), interpolation=cv2.INTER_CUBIC)


WALL = texture(0, (90, 90, 70), (150, 150, 110), COLUMNS, ROWS, blobs=36)


def card(box, index=0, *, millimetres=2000, grey=False, zoom=1):
    """A red, patterned card in front of a wall that is 4 m away."""
    x, y, w, h = map(round, box)
    color, depth = WALL.copy(), np.full((ROWS, COLUMNS), 4000, np.uint16)
    if inside := Box(x, y, w, h).clipped((ROWS, COLUMNS)):
        color[inside.slices()] = texture(1, (0, 0, 100), (130, 200, 255), w, h)[
            Box(inside.x - x, inside.y - y, inside.w, inside.h).slices()
        ]
        depth[inside.slices()] = millimetres
    color = cv2.cvtColor(color, cv2.COLOR_BGR2GRAY) if grey else color
    color, depth = (
        cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST) for image in (color, depth)
    )
    return Frame(color, depth, index / 30, [zoom * value for value in INTRINSICS])


def slide(box, right, down, frames):
    return [Box(box.x + right * index, box.y + down * index, box.w, box.h) for index in range(frames)]


def follow(name, path, **look):
    tracker = create_tracker(name)
    tracker.start(card(path[0], **look), path[0])
    return [tracker.update(card(box, index, **look)) for index, box in enumerate(path[1:], 1)]


@pytest.mark.parametrize("grey", [False, True])
def test_a_moving_card_is_followed_in_pixels_and_metres(name, grey):
    path = slide(START, 3, 1, 20)
    estimates = follow(name, path, grey=grey)
    assert {estimate.state for estimate in estimates} == {State.VISIBLE}
    last, (x, y) = estimates[-1], path[-1].centre
    assert last.box.overlap(path[-1]) > 0.8
    assert last.mask[path[-1].slices()].sum() > 0.8 * max(START.area, last.mask.sum())
    assert last.position == pytest.approx(((x - 160) / 130, (y - 120) / 130, 2), abs=0.03)
    assert last.velocity == pytest.approx((90 / 130, 30 / 130, 0), abs=0.15)
    assert last.size[:2] == pytest.approx((50 / 130, 60 / 130), abs=0.06)


@pytest.mark.parametrize(
    "box",
    [
        pytest.param(Box(150, 60, 4, 120), id="thin"),
        pytest.param(Box(60, 100, 200, 4), id="flat"),
        pytest.param(Box(150, 100, 8, 8), id="tiny"),
        pytest.param(Box(130.3, 90.7, 50.4, 59.6), id="fractional"),
        pytest.param(Box(-20, -15, 70, 70), id="partly outside"),
        pytest.param(Box(0, 0, COLUMNS, ROWS), id="the whole image"),
    ],
)
def test_awkward_boxes_track(name, box):
    path = [box, *slide(box, 1, 1, 8)]
    assert follow(name, path)[-1].box.overlap(path[-1].clipped((ROWS, COLUMNS))) > 0.5


def test_a_target_without_depth_is_followed_and_given_no_position(name):
    path = slide(START, 3, 1, 15)
    estimates = follow(name, path, millimetres=0)
    assert estimates[-1].box.overlap(path[-1]) > 0.6
    assert {estimate.position for estimate in estimates} == {None}


@pytest.mark.parametrize("first_without", [False, True])
def test_depth_may_come_and_go(name, first_without):
    tracker, path = create_tracker(name), slide(START, 2, 1, 30)
    frames = [card(box, i, millimetres=0 if (10 <= i < 20) != first_without else 2000) for i, box in enumerate(path)]
    estimates = [tracker.start(frames[0], START), *map(tracker.update, frames[1:])]
    assert min(estimate.box.overlap(box) for estimate, box in zip(estimates, path, strict=True)) > 0.6
    assert estimates[19 if first_without else 29].position[2] == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(("right", "down"), [(6, 0), (-6, 0), (0, 5), (0, -5)])
def test_a_target_that_leaves_by_any_edge_is_out_of_view(name, right, down):
    last = follow(name, slide(START, right, down, 38))[-1]
    assert (last.state, last.box) == (State.OUT_OF_VIEW, None)


def test_a_covered_target_has_no_box_until_it_is_uncovered(name):
    tracker, estimates = create_tracker(name), []
    tracker.start(card(START), START)
    for index, board in enumerate(slide(Box(0, 30, 110, 180), 5, 0, 43), 1):
        frame = card(START, index)
        frame.color[board.slices()], frame.depth[board.slices()] = texture(2, 20, (255, 90, 90), 110, 180), 1000
        estimates.append(tracker.update(frame))
    assert estimates[7].state is State.PARTLY_OCCLUDED
    assert {estimate.state for estimate in estimates[16:25]} == {State.OCCLUDED}
    assert estimates[-1].state is State.VISIBLE
    assert estimates[-1].box.overlap(START) > 0.5


@pytest.mark.parametrize("zoom", [0.5, 2])
def test_the_target_is_kept_through_a_change_of_resolution(name, zoom):
    tracker = create_tracker(name)
    tracker.start(card(START), START)
    for index in range(1, 5):
        estimate = tracker.update(card(START, index, zoom=zoom))
        assert estimate.box.overlap(Box(*(zoom * value for value in START))) > 0.75
    assert estimate.mask.shape == (ROWS * zoom, COLUMNS * zoom)


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((10, 10, 0, 20), "empty"),
        ((10, 10, 20, -1), "empty"),
        ((COLUMNS, 10, 20, 20), "outside the 320x240 image"),
        ((10, -20, 20, 20), "outside"),
        ((10, 10, float("nan"), 20), "not finite"),
        ((10, 10, 20), "four numbers"),
        (None, "four numbers"),
    ],
)
def test_a_bad_box_is_refused_and_the_target_is_kept(name, box, cause):
    tracker = create_tracker(name)
    tracker.start(card(START), START)
    with pytest.raises(ValueError, match=cause):
        tracker.start(card(START), box)
    assert tracker.update(card(START, 1)).box.overlap(START) > 0.8


def test_an_update_before_the_start_is_refused(name):
    with pytest.raises(ValueError, match="start"):
        create_tracker(name).update(card(START))


def test_unknown_names_are_refused_with_the_choices(name):
    with pytest.raises(ValueError, match=f"unknown tracker 'kcf'.*{name}"):
        create_tracker("kcf")
    with pytest.raises(ValueError, match=f"{name} has no parameter 'speed'"):
        create_tracker(name, speed=1)


def test_no_frame_compiles_or_plans_and_another_process_gets_the_same_answer(name):
    program = f"""
import runpy, sys, pyfftw
from numba.core import event
tests = runpy.run_path({__file__!r})
card, path = tests["card"], tests["slide"](tests["START"], 3, 1, 10)
tracker = tests["create_tracker"]({name!r})
pyfftw.FFTW = None
with event.install_recorder("numba:compiler_lock") as compilations:
    tracker.start(card(path[0]), path[0])
    print([tracker.update(card(box, index)) for index, box in enumerate(path[1:], 1)])
assert not compilations.buffer
assert "rclpy" not in sys.modules
"""
    printed = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, check=True).stdout
    assert printed.strip() == str(follow(name, slide(START, 3, 1, 10)))
