"""An estimate's cloud and oriented box."""

import math
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import INTRINSICS, square, toy_frame, walk, walker

from rgbd_tracker_ros import Frame, create_tracker
from rgbd_tracker_ros.core import OPTICAL_IN_BODY, Box, Pose, Silhouette, Window
from rgbd_tracker_ros.simulation import Scene
from rgbd_tracker_ros.simulation.geometry import BLOCK, pose, rigid
from rgbd_tracker_ros.simulation.props import standing
from rgbd_tracker_ros.simulation.situations import Script
from rgbd_tracker_ros.trackers import TRACKERS
from rgbd_tracker_ros.vision.box_fitting import fit_box
from rgbd_tracker_ros.vision.cloud import MAX_SAMPLES
from rgbd_tracker_ros.vision.position import PositionEstimator
from rgbd_tracker_ros.vision.reporting import seen

# A block's length, height and width; where it stands; and the camera's height and pitch.
BLOCKS = {
    "carton": ((0.24, 0.1, 0.08), (0, 0.75, 0.9), 1.2, 24),
    "book": ((0.22, 0.03, 0.1), (0, 0.75, 0.9), 1.2, 24),
    "crate": ((0.8, 0.35, 0.3), (0, 0, 2.3), 0.9, 12),
    "chest_seen_from_below_its_top": ((0.9, 0.5, 0.3), (0, 0, 2.5), 0.4, 0),
}
CORNER_VIEWS = [*range(15, 80, 12), *range(105, 170, 12)]  # degrees
Z_UP = Pose(3, -2, 0) @ Pose.planar(0, 0, 1.0) @ OPTICAL_IN_BODY  # the scenes' fixed frame in a robot's


def block_shot(name, yaw):
    size, place, height, pitch = BLOCKS[name]

    def block(props):
        actor = rigid(lambda _: pose(*place, yaw), [standing(BLOCK, size, props.bright(0.3))])
        furniture = props.table(1.05) if place[1] else props.room()[:1]
        return Script([actor], furniture, camera=lambda _: pose(y=height, pitch=pitch))

    return Scene(block, seed=2 * yaw, size=(320, 240), poses=True)[0]


def measured(frame, box):
    """With all of the box as the mask."""
    silhouette = Silhouette(np.ones((4, 4), np.float32), Window.over(box, 4, 4), frame.shape)
    return seen(frame, box, silhouette, 1.0, 0.0, PositionEstimator())


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_seen_from_a_corner_gets_its_heading_size_and_points(name):
    (length, height, width), tracker = BLOCKS[name][0], create_tracker("fusion")
    for yaw in CORNER_VIEWS:
        shot = block_shot(name, yaw)
        own, heading = shot.frame, pose(yaw=yaw)[:3, 0]
        for moved, in_scene, up in [
            (own.pose, Pose(), {"up": own.up}),
            (Z_UP @ own.pose, Z_UP.inverse(), {}),
            (None, own.pose, {}),
        ]:
            frame = Frame(own.color, own.depth, 0.0, own.intrinsics, moved, **up)
            estimate = tracker.start(frame, shot.box)
            box, size = in_scene @ estimate.oriented_box.pose, estimate.oriented_box.size
            assert abs(box.rotate((1, 0, 0)) @ heading) > math.cos(math.radians(5)), yaw
            if moved:
                assert box.rotate((0, 0, 1)) == pytest.approx((0, -1, 0), abs=1e-6)
            if 20 < yaw < 160:  # or else the end is so steep that its points cannot be told from flying pixels
                expected = (length, width, height) if moved else sorted((length, width, height), reverse=True)
                assert size == pytest.approx(expected, abs=0.08 * length)
                assert math.dist(box[:3], shot.centre) < 0.06 * length

        points = (estimate.cloud.points @ own.pose.rotation.T + own.pose[:3] - shot.centre) @ pose(yaw=yaw)[:3, :3]
        assert (np.abs(points) - np.divide((length, height, width), 2)).max() < 0.06 * length
        assert len(points) > 0.75 * shot.mask.sum()


@pytest.mark.parametrize("ramp", [1, 2, 3])
@pytest.mark.parametrize("wall", [1300, 4000])
def test_flying_pixels_and_the_wall_that_a_mask_spills_onto_are_left_out(ramp, wall):
    color, depth = np.zeros((240, 320, 3), np.uint8), np.full((240, 320), wall, np.uint16)
    for ring in range(ramp, -1, -1):
        depth[100 - ring : 160 + ring, 100 - ring : 160 + ring] = 1000 + (wall - 1000) * ring // (ramp + 1)
    color[100:160, 100:160] = 10, 20, 30
    points, colors = measured(Frame(color, depth, 0.0, INTRINSICS), Box(96, 96, 68, 68)).cloud
    assert len(points) == 60 * 60 and np.allclose(points[:, 2], 1) and (colors == (10, 20, 30)).all()


@pytest.mark.parametrize("distortion", [None, ("plumb_bob", (-0.2, 0.05, 0, 0, 0)), ("equidistant", (0.05, 0, 0, 0))])
@pytest.mark.parametrize("channels", [(), (1,), (3,), (4,)])
def test_each_point_is_on_its_pixels_ray_and_has_its_colour(distortion, channels):
    color = np.random.default_rng(0).integers(0, 256, (240, 320, *channels), np.uint8)
    depth, camera = (
        toy_frame((square(20, 30), 1, 2.0)).depth / np.float32(1000),
        Pose.checked((1, 2, 3, 0.6, 0, 0, 0.8)),
    )
    frame = Frame(color, depth, 0.0, INTRINSICS, camera, distortion=distortion)
    points, colors = measured(frame, square(20, 30)).cloud
    rows, columns = np.nonzero(depth == 2)
    rays = frame.intrinsics.rays(np.column_stack([columns, rows]), frame.distortion)
    assert np.allclose(points, [camera.apply((2 * x, 2 * y, 2)) for x, y in rays], atol=0.001)
    assert (colors == np.atleast_3d(color)[rows, columns, :3]).all()


def test_a_large_target_is_thinned():
    depth = np.full((1080, 1920), 3000, np.uint16)
    depth[100:1000, 500:1500] = 1000
    estimate = measured(Frame(depth.astype(np.uint8), depth, 0.0, (1000, 1000, 960, 540)), Box(500, 100, 1000, 900))
    assert MAX_SAMPLES / 2 < len(estimate.cloud.points) <= MAX_SAMPLES
    assert estimate.oriented_box.size == pytest.approx((1, 0.9, 0), abs=0.02)


@pytest.mark.parametrize("name", TRACKERS)
def test_every_tracker_gives_them_with_a_position_and_not_without(name):
    tracker = create_tracker(name)
    tracker.start(walk(0), walker(0))
    estimate = tracker.update(walk(1))
    assert estimate.cloud.points.mean(0) == pytest.approx(estimate.position, abs=0.02)
    assert estimate.oriented_box.pose[:3] == pytest.approx(estimate.position, abs=0.02)
    uncalibrated = tracker.start(Frame(walk(0).color, walk(0).depth), walker(0))
    assert uncalibrated.cloud is uncalibrated.oriented_box is None


def test_estimates_that_are_kept_let_go_of_their_frames_and_still_give_their_clouds():
    tracker, estimates, images = create_tracker("fusion"), [], []
    for index in range(8):
        frame = walk(index)
        estimates.append(tracker.update(frame) if index else tracker.start(frame, walker(0)))
        images.append(weakref.ref(frame.depth))
    assert [image() for image in images[:4]] == [None] * 4
    for estimate in (*estimates, pickle.loads(pickle.dumps(estimates[-1]))):
        assert estimate.cloud.points.mean(0) == pytest.approx(estimate.position, abs=0.02)


def test_a_depth_image_that_was_overwritten_is_noticed():
    frame = walk(0)
    read, unread = measured(frame, walker(0)), measured(frame, walker(0))
    assert len(read.cloud.points)
    frame.depth[:] = walk(5).depth
    assert read.oriented_box
    with pytest.raises(ValueError, match="overwritten"):
        _ = unread.cloud


@given(st.integers(1, 40), st.integers(1, 40), st.tuples(*[st.floats(0, 1)] * 4), st.floats(0, 0.5), st.booleans())
def test_any_box_on_any_depth_gives_finite_results(rows, columns, shares, roughness, upright):
    random = np.random.default_rng(rows * columns)
    depth = 1 + roughness * random.random((rows, columns))
    depth[random.random(depth.shape) < roughness] = np.nan
    x, y, w, h = np.multiply(shares, (columns, rows) * 2)
    frame = Frame(np.zeros(depth.shape, np.uint8), depth, 0.0, INTRINSICS, up=(0, -1, 0) if upright else None)
    estimate = measured(frame, Box(0.9 * x, 0.9 * y, w + 0.1, h + 0.1))
    assert (estimate.cloud is None) == (estimate.position is None)
    if estimate.cloud:
        assert np.isfinite(estimate.cloud.points).all()
    if box := estimate.oriented_box:
        assert np.isfinite([*box.pose, *box.size]).all() and min(box.size) > 0


def test_points_in_one_place_or_on_one_line_have_a_box():
    line = np.linspace((0, 0, 1), (0.3, 0, 1), 50, dtype=np.float32)
    assert fit_box(line, Pose(), None).size == pytest.approx((0.3, 0, 0), abs=0.002)
    assert max(fit_box(line[[0] * 50], Pose(), None).size) < 0.002
    assert fit_box(line[:3], Pose(), None) is None


def test_z_is_up_in_a_fixed_frame_unless_the_camera_looks_along_it():
    def up(*pose, **options):
        return Frame(walk(0).color, walk(0).depth, pose=pose or None, **options).up

    assert up(*OPTICAL_IN_BODY) == up(0, 0, 1, 1, 0, 0, 0) == (0, 0, 1)  # level, and looking straight down
    assert up() is up(*Pose()) is up(*OPTICAL_IN_BODY, up=None) is None
    assert up(up=np.array([0, -9.8, 0])) == (0, -1, 0)
    for bad in [(0, 0, 0), (1, 2), "z", "123", (math.nan, 0, 1), 3]:
        with pytest.raises(ValueError, match="up is a direction"):
            up(up=bad)
