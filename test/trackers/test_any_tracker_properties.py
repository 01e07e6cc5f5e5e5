"""What every registered tracker owes its users on any input at all."""

import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rgbd_tracker_ros import Frame, State, create_tracker
from rgbd_tracker_ros.trackers import TRACKERS

every_tracker = pytest.mark.parametrize("name", TRACKERS)

sides = st.integers(1, 6) | st.integers(20, 160)
shapes = st.tuples(sides, sides) | st.sampled_from([(2, 3000), (3000, 2)])
stamps = st.none() | st.sampled_from([0, 1e-9, 1.7e9, -1e300, 1e300]) | st.floats(-5, 5)
cameras = st.none() | st.tuples(*[st.floats(1, 5000)] * 2, *[st.floats(-500, 500)] * 2)


def read_only(image):
    image.flags.writeable = False
    return image


LAYOUTS = [
    np.ascontiguousarray,
    np.asfortranarray,
    read_only,
    lambda image: image[::-1, ::-1].copy()[::-1, ::-1],
    lambda image: image.repeat(2, axis=1)[:, ::2],
]


def patches(random, shape, values):
    """Blocks of these values, from one block in all to one for each pixel."""
    coarse = random.choice(values, [random.choice([1, 2, 3, 8, side]) for side in shape])
    return cv2.resize(coarse.astype(float), shape[::-1], interpolation=cv2.INTER_NEAREST)


def images(random, shape):
    color = np.dstack([patches(random, shape, [0, 255, *random.integers(0, 256, 3)]) for _ in range(4)])
    holes = [0, np.nan, np.inf, -np.inf, -2, 1e30][: random.integers(7)]
    levels = [0.011, 0.3, 1, 1.02, 1.1, 2, 8, 65, 99]
    return color.astype(np.uint8), patches(random, shape, [*random.choice(levels, random.integers(1, 5)), *holes])


@st.composite
def frames(draw, color, depth):
    color = color[:, :, draw(st.sampled_from([slice(3), 0, slice(1), slice(4)]))]
    dtype = draw(st.sampled_from([np.uint16, np.float32, np.float64]))
    if dtype is np.uint16:
        depth = 1000 * np.nan_to_num(depth, posinf=0).clip(0, 65.535)
    layout = draw(st.sampled_from(LAYOUTS))
    return Frame(layout(color), layout(depth.astype(dtype)), draw(stamps), draw(cameras))


@st.composite
def clips(draw):
    """A start box that touches the first frame, and frames that drift, get covered, cut away and change size."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = rows, columns = draw(shapes)
    x, y = draw(st.floats(-10, columns - 0.01)), draw(st.floats(-10, rows - 0.01))
    w, h = (draw(st.floats(0.01, 1.5 * side)) - min(start, 0) for start, side in ((x, columns), (y, rows)))
    color, depth = images(random, shape)
    clip = [draw(frames(color, depth))]
    events = ["drift", "drift", "drift", "approach", "cover", "blind", "cut", "resize"]
    for event in draw(st.lists(st.sampled_from(events), min_size=1, max_size=10)):
        shape = draw(shapes) if event == "resize" else shape
        color, depth = images(random, shape) if event in ("cut", "resize") else (color, depth)
        shift = random.integers(-6, 7, 2)
        color, depth = np.roll(color, shift, (0, 1)), np.roll(depth, shift, (0, 1))
        depth = depth * 0.93 if event == "approach" else depth
        shown = {"cover": (255 - color, depth / 2), "blind": (color, np.zeros(shape))}.get(event, (color, depth))
        clip.append(draw(frames(*shown)))
    return (x, y, w, h), clip


def play(tracker, box, clip):
    return [tracker.start(clip[0], box), *map(tracker.update, clip[1:])]


def assert_sound(estimate, frame):
    assert 0 <= estimate.confidence <= 1
    assert 0 <= estimate.occluded_fraction <= 1
    if estimate.state not in (State.VISIBLE, State.PARTLY_OCCLUDED):
        assert (estimate.box, estimate.mask, estimate.motion) == (None, None, None)
        return
    (x, y, w, h), (rows, columns) = estimate.box, frame.shape
    assert 0 <= x < x + w <= columns + 1e-9
    assert 0 <= y < y + h <= rows + 1e-9
    assert estimate.mask.shape == frame.shape
    down, across = np.argwhere(estimate.mask).T + 0.5
    assert ((x <= across) & (across <= x + w) & (y <= down) & (down <= y + h)).all()
    if estimate.motion is not None:
        assert frame.intrinsics is not None
        assert all(np.isfinite(values).all() for values in estimate.motion if values is not None)


@every_tracker
@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=150)
@given(clips())
def test_estimates_are_sound_and_frames_unchanged(name, start_and_clip):
    box, clip = start_and_clip
    before = [(frame.color.tobytes(), frame.depth.tobytes()) for frame in clip]
    estimates = play(create_tracker(name), box, clip)
    assert estimates[0].box is not None
    for estimate, frame in zip(estimates, clip, strict=True):
        assert_sound(estimate, frame)
    assert before == [(frame.color.tobytes(), frame.depth.tobytes()) for frame in clip]


@every_tracker
@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=60)
@given(clips(), st.data())
def test_estimates_are_sound_at_the_parameters_limits(name, start_and_clip, data):
    box, clip = start_and_clip
    values = {
        setting.name: data.draw(st.sampled_from([setting.default, setting.metadata["low"], setting.metadata["high"]]))
        for setting in dataclasses.fields(TRACKERS[name])
    }
    for estimate, frame in zip(play(create_tracker(name, **values), box, clip), clip, strict=True):
        assert_sound(estimate, frame)


@every_tracker
@settings(max_examples=30)
@given(clips(), clips())
def test_a_restarted_tracker_answers_as_a_new_one_does(name, earlier, later):
    used = create_tracker(name)
    play(used, *earlier)
    for again, first in zip(play(used, *later), play(create_tracker(name), *later), strict=True):
        assert repr(again) == repr(first)
        assert np.array_equal(again.mask, first.mask)


def test_kernels_stay_inside_their_arrays(tmp_path):
    # Numba's cache does not record whether its code checks bounds, so this run needs a cache of its own.
    environment = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    tests = [
        f"{__file__}::test_estimates_are_sound_and_frames_unchanged",
        Path(__file__).with_name("test_any_tracker.py"),
    ]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "not another_process", *tests]
    subprocess.run(command, env=environment, check=True)
    assert any(tmp_path.rglob("*.nbi"))
