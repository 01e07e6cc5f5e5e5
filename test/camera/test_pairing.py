"""Pairing colour with depth, and lining the two up."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_recordings import PERIOD, camera_info

from rgbd_tracker_ros.camera.alignment import Calibration, UnregisteredDepth, make_frame
from rgbd_tracker_ros.camera.pairing import QUEUE_LENGTH, Pairer

COLOR, DEPTH = np.zeros((120, 160, 3), np.uint8), np.ones((120, 160), np.uint16)


def paired(colors, depths, offset=0, lag=0, pairer=None):
    """The streams are frame numbers, with None for a lost frame. Depth arrives `lag` frames late."""
    pairer, pairs = pairer or Pairer(), []
    arrivals = [(place, 0, n) for place, n in enumerate(colors)] + [
        (place + lag, 1, n) for place, n in enumerate(depths)
    ]
    for _, is_depth, number in sorted(arrival for arrival in arrivals if arrival[2] is not None):
        add = pairer.add_depth if is_depth else pairer.add_color
        pairs += add(number * PERIOD + is_depth * offset, number)
    return pairs


@given(
    st.sets(st.integers(0, 59), max_size=8),
    st.sets(st.integers(0, 59), max_size=8),
    st.integers(-10_000_000, 10_000_000),
    st.integers(-10, 10),
)
def test_every_frame_with_both_images_is_paired_whatever_is_lost_or_late(lost_colors, lost_depths, offset, lag):
    colors, depths = ([None if n in lost else n for n in range(60)] for lost in (lost_colors, lost_depths))
    assert paired(colors, depths, offset, lag) == [(n, n) for n in range(60) if n not in lost_colors | lost_depths]


def test_a_loop_whose_depth_ends_early():
    assert paired([*range(40)] * 3, [*range(28), *[None] * 12] * 3, 4_000_000) == [(n, n) for n in range(28)] * 3


def test_a_slower_stream_gets_the_faster_ones_nearest_image():
    every_third = [n if n % 3 == 0 else None for n in range(30)]
    assert paired(range(30), every_third, 12_000_000) == [(n, n) for n in range(0, 30, 3)]


def test_images_that_never_pair_are_let_go():
    pairer = Pairer()
    assert paired(range(100), range(100), 10**12, pairer=pairer) == []
    assert (pairer.unpaired, pairer.period, pairer.gap) == (2 * (100 - QUEUE_LENGTH), PERIOD, -(10**12))


@pytest.mark.parametrize(
    ("info", "intrinsics"),
    [
        (camera_info((100, 101, 79.5, 59.5)), (100, 101, 79.5, 59.5)),
        (camera_info((200, 202, 159.5, 119.5), (320, 240)), (100, 101, 79.5, 59.5)),
        (camera_info((100, 101, 99.5, 69.5), (640, 400), roi=(20, 10, 120, 160)), (100, 101, 79.5, 59.5)),
        (camera_info((200, 200, 160, 90), (320, 180)), None),
        (camera_info((0, 0, 0, 0)), None),
        (camera_info((np.nan, 1, 1, 1)), None),
    ],
)
def test_intrinsics_fit_the_image_or_are_not_used(info, intrinsics):
    assert make_frame(COLOR, DEPTH, 0.0, Calibration.of(info)).intrinsics == intrinsics


def test_depth_of_another_shape_is_refused_even_when_assumed_registered():
    with pytest.raises(UnregisteredDepth, match="160x120 but depth is 160x90"):
        make_frame(COLOR, DEPTH[:90], assume_registered=True)


@pytest.mark.parametrize("frame_ids", [("/rgb", "rgb"), ("", "depth"), ("rgb", "")])
def test_frame_ids_that_do_not_disagree_pass(frame_ids):
    assert make_frame(COLOR, DEPTH, frame_ids=frame_ids).depth is DEPTH
