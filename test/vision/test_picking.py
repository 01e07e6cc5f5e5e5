"""Starting from a point, or from the nearest object."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rgbd_tracker_ros import Box, Frame
from rgbd_tracker_ros.simulation import Scene
from rgbd_tracker_ros.vision.picking import box_at, nearest_box, person_box


def inside(truth):
    depth = cv2.distanceTransform(truth.mask.view(np.uint8), cv2.DIST_L2, 3)
    return cv2.minMaxLoc(depth)[3]


def wall(metres=3.0):
    return Frame(np.full((480, 640, 3), 128, np.uint8), np.full((480, 640), metres, np.float32))


@pytest.mark.parametrize("seed", [20, 21])
@pytest.mark.parametrize("situation", ["occlusion", "people", "table", "hand", "scale", "aspect", "roll", "darkness"])
def test_a_click_gives_the_object_without_its_floor_table_or_hand(situation, seed):
    shot = Scene(situation, seed=seed)[50 if situation in ("roll", "darkness") else 0]
    assert box_at(shot.frame, *inside(shot)).overlap(shot.box) > (0.6 if situation == "hand" else 0.7)  # takes fingers


def test_each_of_sixteen_objects_can_be_clicked():
    shot = Scene("sixteen")[0]
    assert min(box_at(shot.frame, *inside(truth)).overlap(truth.box) for truth in shot.objects) > 0.75


@pytest.mark.parametrize("size", [(320, 240), (1920, 1080)])
def test_it_works_at_any_size_on_grey_and_metres_without_intrinsics(size):
    shot = Scene("table", size=size)[0]
    frame = Frame(shot.frame.color[..., 1], shot.frame.depth / 1000)
    assert box_at(frame, *inside(shot)).overlap(shot.box) > 0.75
    assert nearest_box(frame).overlap(shot.box) > 0.75


def test_a_tiny_object_gets_a_tight_box():
    frame = wall()
    frame.depth[201:209, 302:310] = 2
    assert box_at(frame, 305, 205).overlap(Box(302, 201, 8, 8)) > 0.75


def test_an_object_that_gives_no_depth_is_found_by_its_hole():
    shot = Scene("no_depth")[60]
    assert box_at(shot.frame, *inside(shot)).overlap(shot.box) > 0.7


@pytest.mark.parametrize(("situation", "index"), [("look_alike", 1), ("scale", 0), ("aspect", 0)])
def test_nearest_is_the_nearest_central_object(situation, index):
    shot = Scene(situation, seed=20)[30]
    assert nearest_box(shot.frame).overlap(shot.objects[index].box) > 0.7


def test_nearest_passes_over_specks_and_things_at_the_side():
    frame = wall()
    frame.depth[230:238, 300:308] = frame.depth[100:400, :80] = 1
    frame.depth[200:300, 360:420] = 2
    assert nearest_box(frame) == pytest.approx((360, 200, 60, 100))


@pytest.mark.parametrize(("situation", "point"), [("scale", (100, 420)), ("scale", (330, 20)), ("table", (150, 300))])
def test_a_click_on_the_floor_wall_or_table_is_refused(situation, point):
    with pytest.raises(ValueError, match="floor, a table or a wall"):
        box_at(Scene(situation)[0].frame, *point)


def test_finding_nothing_is_explained():
    with pytest.raises(ValueError, match="no sizeable object"):
        nearest_box(wall())
    with pytest.raises(ValueError, match="no sizeable object"):
        nearest_box(Frame(*(image[300:] for image in (wall().color, Scene("scale")[0].frame.depth))))
    with pytest.raises(ValueError, match="no depth"):
        nearest_box(wall(np.nan))
    frame = wall()
    frame.depth[:, :60] = 0
    with pytest.raises(ValueError, match="no depth there"):
        box_at(frame, 20, 200)
    for point in ((640, 0), (0, -1), (np.nan, 0)):
        with pytest.raises(ValueError, match="outside the 640x480"):
            box_at(frame, *point)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from([1, 2, 7, 60, 400]), st.sampled_from([1, 3, 50, 300]), st.integers(0, 2**32))
def test_any_frame_gives_a_box_inside_it_or_a_reason(columns, rows, seed):
    random = np.random.default_rng(seed)
    blocks = random.choice([0, np.nan, np.inf, 0.011, 1, 1.02, 2, 99], random.integers(1, 20, 2))
    depth = cv2.resize(blocks, (columns, rows), interpolation=cv2.INTER_NEAREST)
    frame = Frame(random.integers(256, size=(rows, columns, 3), dtype=np.uint8), depth)
    for pick in (nearest_box, person_box, lambda frame: box_at(frame, *random.uniform(0, (columns, rows)))):
        try:
            box = pick(frame)
        except ValueError as error:
            assert str(error).startswith("no ")
        else:
            assert box.clipped(frame.shape) == pytest.approx(box)


def test_nearest_does_not_pass_over_something_cut_by_the_edge_and_by_shadows():
    frame = wall()
    frame.depth[200:300, 400:460] = 2
    frame.depth[100:, 70:300] = 0
    frame.depth[100:, 100:300] = 1
    assert nearest_box(frame) == pytest.approx((100, 100, 200, 380), abs=4)
