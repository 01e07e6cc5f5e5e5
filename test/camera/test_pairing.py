"""Pairing colour with depth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_recordings import PERIOD

from rgbd_tracker_ros.camera.pairing import QUEUE_LENGTH, Pairer, pair_stamps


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


def test_large_images_that_never_pair_are_let_go_sooner():
    pairer = Pairer(max_bytes=250)
    for number in range(10):
        pairer.add_color(number * PERIOD, number, size=100)
    assert pairer.unpaired == 8 and pairer.add_depth(8 * PERIOD, "depth", size=1000) == [(8, "depth")]


@given(st.integers(0, 2**32), st.floats(0.4, 1), st.integers(-12_000_000, 12_000_000), st.integers(1, 3))
def test_whole_streams_give_every_pair_however_many_partners_are_missing(seed, share, offset, laps):
    random = np.random.default_rng(seed)
    colors, depths = ([(lap, n) for lap in range(laps) for n in range(200) if random.random() < share] for _ in "cd")
    stamps = [[n * PERIOD + shift for _, n in frames] for frames, shift in ((colors, 0), (depths, offset))]
    assert [(colors[i], depths[j]) for i, j in pair_stamps(*stamps)] == [(n, n) for n in sorted({*colors} & {*depths})]


def test_whole_streams_may_be_out_of_order_repeat_a_stamp_or_be_empty():
    assert pair_stamps([0, 20 * PERIOD, PERIOD], [20 * PERIOD, PERIOD, 0]) == [(0, 2), (1, 0), (2, 1)]
    assert pair_stamps([5, 5, 5], [5, 5]) == [(0, 0), (1, 1)]
    assert pair_stamps([], [1]) == []


@pytest.mark.parametrize("length", [3, 6, 40])
def test_each_lap_of_a_short_loop_is_paired(length):
    colors = [n * PERIOD for n in range(length)] * 3
    assert pair_stamps(colors, [stamp + 4_000_000 for stamp in colors]) == [(n, n) for n in range(3 * length)]


def test_an_image_that_was_logged_early_or_late_is_no_loop():
    colors, depths = [*range(60)], [*range(60)]
    colors.insert(10, colors.pop(30))
    depths.insert(55, depths.pop(40))
    pairs = pair_stamps([n * PERIOD for n in colors], [n * PERIOD for n in depths])
    assert [(colors[i], depths[j]) for i, j in pairs] == [(n, n) for n in colors]
