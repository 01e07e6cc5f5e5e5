"""The overlay shows each target, and leaves the rest of the frame alone."""

import numpy as np
import pytest

from rgbd_tracker_ros.core import Box, Estimate, Frame, Pose, Silhouette, State, Window
from rgbd_tracker_ros.core.estimate import Motion, Prediction
from rgbd_tracker_ros.drawing import overlay
from rgbd_tracker_ros.drawing.overlay import target_color
from rgbd_tracker_ros.targets import MAX_TARGETS, Sighting

GREY = np.full((240, 320, 3), 90, np.uint8)
TURNED = Pose(5, 0, 0, 0, 0.5**0.5, 0, 0.5**0.5)  # at x = 5, looking along x


def draw_overlay(color, sightings, number=None, pose=None):
    frame = Frame(color, np.zeros(color.shape[:2], np.uint16), 0, (200, 200, 160, 120), pose)
    return overlay.draw_overlay(frame, sightings, number)


def hidden_at(position):
    return [Sighting("a", 1, Estimate(State.OCCLUDED, predicted=Prediction(position, (0.04,) * 3)), 1.0)]


def left_half_of(box, shape=(240, 320), name="primary"):
    silhouette = Silhouette(np.array([[1, 0]], np.float32), Window.over(box, 2, 1), shape)
    return Sighting(name, 1, Estimate(State.VISIBLE, box, 1.0, silhouette=silhouette), 0.0)


def test_the_box_is_outlined_and_only_the_mask_is_tinted():
    image = draw_overlay(GREY, [left_half_of(Box(100, 100, 80, 60))])
    assert tuple(image[130, 100]) == tuple(image[159, 140]) == target_color(1)
    assert image[130, 120, 1] > 100 and target_color(1) in map(tuple, image[130, 137:141])
    assert (image[105:155, 145:175] == 90).all() and (image[165:] == 90).all()
    assert (GREY == 90).all()


def test_each_hidden_target_is_listed_in_its_own_colour():
    assert len(set(map(target_color, range(1, MAX_TARGETS + 1)))) == MAX_TARGETS
    image = draw_overlay(GREY, [Sighting("a", label, Estimate(State.LOST), 2.0) for label in (1, 2, 3)])
    for label in (1, 2, 3):
        assert (image[:60] == target_color(label)).all(-1).sum() > 200
    assert (image[60:] == 90).all()


def test_the_prediction_is_drawn_where_the_camera_would_see_it():
    image = draw_overlay(GREY, hidden_at(TURNED.apply((0.5, 0.2, 2))), pose=TURNED)
    rows, columns = np.nonzero((image[30:] != 90).any(-1))
    assert (columns.mean(), rows.mean() + 30, np.ptp(columns)) == pytest.approx((210, 140, 41), abs=1.5)


@pytest.mark.parametrize("z", [1, 0, -3])
def test_a_prediction_outside_the_view_is_pointed_at(z):
    rows, columns = np.nonzero((draw_overlay(GREY, hidden_at((2, 0, z)))[30:] != 90).any(-1))
    assert columns.min() > 280 and rows.mean() + 30 == pytest.approx(120, abs=1)


def test_the_distance_is_from_the_camera_in_any_frame():
    def seen_at(position):
        motion = Motion(position, (0, 0, 0), None, None, (1, 1, 1))
        return [Sighting("a", 1, Estimate(State.VISIBLE, Box(9, 99, 9, 9), motion=motion), 0.0)]

    assert np.array_equal(draw_overlay(GREY, seen_at((7, 0, 0)), pose=TURNED), draw_overlay(GREY, seen_at((0, 0, 2))))


def test_the_frames_number_is_in_the_corner():
    one, other = draw_overlay(GREY, [], 0), draw_overlay(GREY, [], 7)
    assert (one[:15, 240:] != other[:15, 240:]).any() and (one[15:] == 90).all()


@pytest.mark.parametrize("color", [GREY[..., 0], GREY[..., :1], np.dstack([GREY, GREY[..., 0]]), GREY[::-1, :, ::-1]])
def test_every_kind_of_colour_image_gives_the_same_picture(color):
    sightings = [left_half_of(Box(0, 0, 320, 240), name="caf\u00e9\0\ud800" * 999)]
    assert np.array_equal(draw_overlay(color, sightings), draw_overlay(GREY, sightings))


def test_a_box_between_pixels_is_drawn_on_the_smallest_image():
    assert draw_overlay(GREY[:1, :1], [left_half_of(Box(0.1, 0.1, 0.2, 0.2), (1, 1))]).shape == (1, 1, 3)


@pytest.mark.parametrize("size", [(1, 1), (1, 30), (30, 1), (2, 2)])
def test_slivers_are_drawn(size):
    box = Box(100, 100, *size)
    silhouette = Silhouette(np.ones((1, 1), np.float32), Window.over(box, 1, 1), GREY.shape[:2])
    image = draw_overlay(GREY, [Sighting("a", 1, Estimate(State.VISIBLE, box, silhouette=silhouette), 0.0)])
    assert (image[box.slices()] == target_color(1)).all()
