"""The overlay shows each target, and leaves the rest of the frame alone."""

import numpy as np
import pytest

from rgbd_tracker_ros.core import Box, Estimate, Silhouette, State, Window
from rgbd_tracker_ros.drawing.overlay import STATE_COLORS, draw_overlay
from rgbd_tracker_ros.targets import Sighting

GREY = np.full((240, 320, 3), 90, np.uint8)


def left_half_of(box, shape=(240, 320), name="primary"):
    silhouette = Silhouette(np.array([[1, 0]], np.float32), Window.over(box, 2, 1), shape)
    return Sighting(name, 1, Estimate(State.VISIBLE, box, 1.0, silhouette=silhouette), 0.0)


def test_the_box_is_outlined_and_only_the_mask_is_tinted():
    image = draw_overlay(GREY, [left_half_of(Box(100, 100, 80, 60))])
    assert tuple(image[130, 100]) == tuple(image[159, 140]) == STATE_COLORS[State.VISIBLE]
    assert image[130, 120, 1] > 100 and STATE_COLORS[State.VISIBLE] in map(tuple, image[130, 137:141])
    assert (image[105:155, 145:175] == 90).all() and (image[165:] == 90).all()
    assert (GREY == 90).all()


def test_each_hidden_target_is_listed_in_its_states_colour():
    states = State.OCCLUDED, State.OUT_OF_VIEW, State.LOST
    image = draw_overlay(GREY, [Sighting("a", 1, Estimate(state), 2.0) for state in states])
    for state in states:
        assert (image[:60] == STATE_COLORS[state]).all(-1).sum() > 200
    assert (image[60:] == 90).all()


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
    assert (image[box.slices()] == STATE_COLORS[State.VISIBLE]).all()
