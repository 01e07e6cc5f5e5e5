"""Pairing colour with depth."""

from hypothesis import given
from hypothesis import strategies as st
from sample_recordings import PERIOD

from rgbd_tracker_ros.camera.pairing import QUEUE_LENGTH, Pairer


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
