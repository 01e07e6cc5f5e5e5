import dataclasses

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_tracker_ros.core import MAX_SIDE, Box, Estimate, Frame, Motion, Silhouette, State, Window
from rgbd_tracker_ros.trackers import TRACKERS, checked_parameters

COLOR, DEPTH = np.zeros((48, 64, 3), np.uint8), np.zeros((48, 64), np.uint16)
whole_boxes = st.builds(Box, st.integers(0, 20), st.integers(0, 20), st.integers(1, 20), st.integers(1, 20))


def painted(box):
    image = np.zeros((40, 40), bool)
    image[box.y : box.y + box.h, box.x : box.x + box.w] = True
    return image


@given(whole_boxes, whole_boxes)
def test_overlap_counts_pixels(first, second):
    a, b = painted(first), painted(second)
    assert first.overlap(second) == pytest.approx((a & b).sum() / (a | b).sum())


@given(st.tuples(*[st.integers(-80, 320).map(lambda eighths: eighths / 8)] * 2, *[st.integers(1, 40)] * 2))
def test_slices_hold_the_pixels_whose_centres_are_inside(values):
    box, centres = Box(*values), np.arange(100) + 0.5
    rows, columns = box.slices()
    assert list(centres[columns]) == [x for x in centres if box.x <= x < box.x + box.w]
    assert list(centres[rows]) == [y for y in centres if box.y <= y < box.y + box.h]


@pytest.mark.parametrize(
    ("given_box", "checked"),
    [
        ((1.5, 2, 10, 20), (1.5, 2, 10, 20)),
        (np.array([-10, -10, 1000, 1000]), (0, 0, 64, 48)),
        ((63.9, 47.9, 5, 5), (63, 47, 1, 1)),
        ((5, 5, 0.01, 20), (5, 5, 1, 20)),
    ],
)
def test_a_users_box_is_cut_to_the_image_and_covers_a_pixel(given_box, checked):
    assert Box.checked(given_box, (48, 64)) == checked


def test_a_frame_copies_nothing():
    frame = Frame(COLOR, DEPTH, np.float32(2), np.array([50, 50, 32, 24]))
    assert frame.color is COLOR and frame.depth is DEPTH
    assert (frame.shape, frame.stamp, frame.camera) == ((48, 64), 2.0, (50, 50, 32, 24))


def test_a_frame_without_intrinsics_assumes_a_typical_camera_but_does_not_claim_it():
    frame = Frame(np.zeros((480, 640), np.uint8), np.zeros((480, 640)))
    assert frame.intrinsics is None
    assert frame.camera == pytest.approx((525, 525, 319.5, 239.5))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"color": None}, "color must be a NumPy array"),
        ({"color": COLOR.astype(np.float32)}, "uint8"),
        ({"color": COLOR[:, :, :2]}, "BGR or grey"),
        ({"depth": DEPTH.astype(np.uint8)}, "uint16 millimetres"),
        ({"depth": DEPTH[:24, :32]}, "color is 64x48 but depth is 32x24"),
        ({"color": COLOR[:0], "depth": DEPTH[:0]}, "size is 64x0"),
        ({"color": np.zeros((1, MAX_SIDE + 1), np.uint8), "depth": np.zeros((1, MAX_SIDE + 1))}, str(MAX_SIDE)),
        ({"stamp": float("nan")}, "stamp"),
        ({"pose": (1, 2, 3)}, "seven numbers"),
        ({"pose": (0,) * 7}, "length 1"),
        ({"stamp": "1.0"}, "stamp"),
        ({"intrinsics": (0, 0, 0, 0)}, "focal lengths"),
        ({"intrinsics": (500, 500, float("nan"), 0)}, "finite"),
        ({"intrinsics": np.eye(4)}, "four numbers"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        Frame(**{"color": COLOR, "depth": DEPTH, **change})


def test_a_window_tiles_its_box():
    window = Window.over(Box(10, 20, 40, 30), 4, 6)
    assert window.to_image(-0.5, -0.5) == pytest.approx((10, 20))
    assert window.to_image(3.5, 5.5) == pytest.approx((50, 50))


def test_a_window_turns_clockwise_on_the_screen():
    assert Window(10, 10, 2, 2, 3, 3, np.pi / 2).to_image(2, 1) == pytest.approx((10, 12))


def test_a_mask_is_the_silhouette_in_the_image_and_cut_to_the_box():
    cells = np.zeros((10, 10), np.float32)
    cells[2:5] = 1
    silhouette = Silhouette(cells, Window.over(Box(10, 0, 20, 40), 10, 10), (48, 64))
    expected = np.zeros((48, 64), bool)
    expected[8:20, 14:24] = True
    assert np.array_equal(Estimate(State.VISIBLE, Box(14, 0, 10, 40), silhouette=silhouette).mask, expected)


def test_an_estimate_invents_nothing():
    hidden = Estimate(State.OCCLUDED)
    assert (hidden.box, hidden.mask, hidden.position, hidden.velocity, hidden.size) == (None,) * 5
    assert f"{hidden.state}" == "occluded"
    seen = Estimate(State.VISIBLE, Box(0, 0, 1, 1), motion=Motion((1, 2, 3), (0, 0, 0), None, None, (4, 5, 6)))
    assert (seen.position, seen.velocity, seen.size) == ((1, 2, 3), None, (4, 5, 6))


@pytest.mark.parametrize("name", TRACKERS)
def test_parameters_keep_their_types_and_limits(name):
    for setting in dataclasses.fields(TRACKERS[name]):
        low, high = setting.metadata["low"], setting.metadata["high"]
        value = getattr(checked_parameters(name, **{setting.name: np.float64(high)}), setting.name)
        assert value == high and type(value) is type(setting.default)
        wrong = [low - 1, high + 1, float("nan"), True, "1", None]
        for value in [*wrong, low + 0.5] if isinstance(setting.default, int) else wrong:
            with pytest.raises(ValueError, match=setting.name):
                checked_parameters(name, **{setting.name: value})


@pytest.mark.parametrize(
    "form",
    [
        *(np.int16, np.int32, np.uint32, np.int64, np.asfortranarray, cv2.UMat),
        lambda depth: depth.astype(">u2"),
        lambda depth: depth[..., None],
        lambda depth: (depth / 1000).astype(">f4"),
        lambda depth: (depth / 1000).astype(np.float16),
        lambda depth: np.ma.masked_equal(np.where(depth, depth, 9).astype(np.uint16), 9),
        lambda depth: np.where(depth, np.int32(depth), -1),
    ],
)
def test_depth_in_other_forms_means_the_same(form):
    millimetres = np.tile(np.uint16([0, 1500]), (48, 32))
    frame = Frame(COLOR, form(millimetres))
    np.testing.assert_allclose(frame.depth * frame.depth_unit, millimetres / 1000)


def test_colour_intrinsics_and_boxes_in_other_forms_mean_the_same():
    matrix = np.float32([[50, 0, 32], [0, 51, 24], [0, 0, 1]])
    for color, intrinsics in [
        (cv2.UMat(COLOR + 7), matrix),
        (np.full((48, 64, 3), 7 * 257, np.uint16), matrix.ravel()),
    ]:
        frame = Frame(color, DEPTH, np.array(2.0), intrinsics)
        assert (frame.color == 7).all() and (frame.stamp, frame.intrinsics) == (2, (50, 51, 32, 24))
    assert Box.checked(np.int32([[1, 2, 3, 4]]), (48, 64)) == (1, 2, 3, 4)
