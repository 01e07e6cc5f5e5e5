"""Depth from another viewpoint, lens or crop, as an image or as a point cloud."""

from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.image import image_to_cvimage
from sample_recordings import ROS2, camera_info, header, image

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.frames import Rig, UnregisteredDepth, frame_from_messages, make_frame
from rgbd_tracker_ros.camera.registration import register
from rgbd_tracker_ros.camera.transforms import TransformTree
from rgbd_tracker_ros.core import IDENTITY, OPTICAL_IN_BODY, Box, Distortion, Intrinsics, Pose
from rgbd_tracker_ros.vision.position import PositionEstimator

COLOR = Calibration(Intrinsics(260, 261, 161.2, 118.7), 320, 240)
DEPTH = Calibration(Intrinsics(290, 290, 158.0, 121.0), 320, 240)
APART = Pose.checked((0.05, -0.004, 0.003, 0.01, -0.008, 0.005, 1))
PIXELS = np.zeros((240, 320, 3), np.uint8)


def points_seen(camera, pose=IDENTITY):
    """(rows, columns, 3) points, in the camera's frame, of a plate at 1.2 m before a slanted wall."""
    pixels = np.dstack(np.meshgrid(np.arange(camera.columns), np.arange(camera.rows)))
    rays = np.insert(camera.intrinsics.rays(pixels.reshape(-1, 2), camera.distortion).reshape(pixels.shape), 2, 1, 2)
    turned, eye, normal = rays @ pose.rotation.T, np.array(pose[:3]), np.array([0.2, 0.1, 1])
    wall, plate = (3 - eye @ normal) / (turned @ normal), (1.2 - eye[2]) / turned[..., 2]
    on_plate = (np.abs(eye[:2] + turned[..., :2] * plate[..., None] - (0.2, 0.1)) < 0.2).all(2)
    return rays * np.where(on_plate, plate, wall)[..., None]


def depth_seen(camera, pose=IDENTITY):
    return np.uint16(np.round(points_seen(camera, pose)[..., 2] * 1000))


def assert_registered(frame, camera=COLOR, coverage=0.75):
    """Nearly all readings are right, and the plate's centroid is within a pixel of its place."""
    got, expected = frame.depth * frame.depth_unit, depth_seen(camera) / 1000
    read = got > 0
    assert read.mean() > coverage and np.mean(np.abs(got - expected)[read] < 0.015) > 0.98
    centroids = [np.argwhere(read_ & (depth < 1.5)).mean(0) for depth, read_ in ((got, read), (expected, True))]
    assert np.abs(np.subtract(*centroids)).max() <= camera.columns / 320


def test_it_agrees_with_depth_image_proc():
    """Its register node, stated plainly: round each point to a pixel, and keep the nearest."""
    depth = depth_seen(DEPTH, APART)
    depth[::7, ::5] = 0
    (rows, columns), z, (fx, fy, cx, cy) = np.nonzero(depth), depth[depth > 0] / 1000, DEPTH.intrinsics
    points = APART.matrix @ [(columns - cx) * z / fx, (rows - cy) * z / fy, z, np.ones_like(z)]
    u, v = np.floor((COLOR.intrinsics.matrix @ points)[:2] / points[2] + 0.5).astype(int)
    inside, expected = (u >= 0) & (u < 320) & (v >= 0) & (v < 240), np.full((240, 320), np.inf)
    np.minimum.at(expected, (v[inside], u[inside]), np.round(points[2, inside] * 1000))
    difference = register(depth, 0.001, DEPTH, COLOR, APART) - np.where(expected < np.inf, expected, 0)
    assert np.mean(np.abs(difference) <= 1) > 0.997


@pytest.mark.skipif(not hasattr(cv2, "rgbd"), reason="needs OpenCV's contrib modules")
@pytest.mark.parametrize("coefficients", [(0, 0, 0, 0, 0), (0.1, -0.05, 0.001, 0, 0)])
def test_it_agrees_with_opencvs_register_depth(coefficients):
    depth, color = depth_seen(DEPTH, APART), COLOR._replace(distortion=Distortion.checked("plumb_bob", coefficients))
    matrices = DEPTH.intrinsics.matrix, COLOR.intrinsics.matrix, np.array(coefficients, float)
    theirs = cv2.rgbd.registerDepth(*matrices, np.vstack([APART.matrix, (0, 0, 0, 1)]), depth, (320, 240))
    ours = register(depth, 0.001, DEPTH, color, APART)
    assert np.mean(np.abs(ours.astype(int) - theirs)[theirs > 0] <= 4) > 0.99


@pytest.mark.parametrize(
    "color",
    [
        COLOR,
        Calibration(Intrinsics(910, 910, 640, 360), 1280, 720),
        COLOR._replace(distortion=Distortion.checked("plumb_bob", (0.15, -0.05))),
    ],
)
@pytest.mark.parametrize(
    "depth",
    [
        DEPTH,
        Calibration(Intrinsics(212, 212, 211.5, 119.5), 424, 240),
        Calibration(Intrinsics(252, 252, 160, 144), 320, 288, Distortion.checked("plumb_bob", (-0.25, 0.06))),
    ],
)
def test_any_two_lenses_leave_no_holes_in_a_surface(color, depth):
    pixels = np.zeros((color.rows, color.columns), np.uint8)
    frame, warning = make_frame(pixels, depth_seen(depth, APART), 0, Rig(color, depth, APART))
    assert_registered(frame, color, 0.6)
    plate = cv2.erode(np.uint8(depth_seen(color) < 1500), np.ones((13, 13))) > 0
    assert np.mean(frame.depth[plate] > 0) > 0.98 and not warning


@pytest.mark.parametrize(
    ("change", "left", "top", "step"),
    [
        (lambda depth: depth[20:220, 30:300], 30, 20, 1),
        (lambda depth: depth[12:228, 16:304], 16, 12, 1),
        (lambda depth: np.pad(depth, ((8, 40), (4, 0))), -4, -8, 1),
        (lambda depth: np.pad(depth[1::3, 1::3], ((0, 4), (0, 1))), 0, 0, 3),
    ],
    ids=["cropped", "cropped to the same shape", "padded", "decimated and padded"],
)
def test_depth_of_the_same_camera_with_another_crop(change, left, top, step):
    depth, (fx, fy, cx, cy) = change(depth_seen(COLOR)), COLOR.intrinsics
    calibration = Calibration(Intrinsics(fx, fy, cx - left, cy - top).scaled(1 / step, 1 / step), *depth.shape[::-1])
    frame, _ = frame_from_messages(image(PIXELS, 0), image(depth, 0), Rig(COLOR, calibration), image_to_cvimage)
    assert_registered(frame, coverage=0.65)


@pytest.mark.parametrize("rig", [Rig(), Rig(COLOR), Rig(COLOR, COLOR), Rig(COLOR, COLOR, IDENTITY)])
def test_registered_depth_is_not_touched(rig):
    depth = depth_seen(COLOR)
    assert make_frame(PIXELS, depth, 0, rig).frame.depth is depth


def linked(pose=APART):
    tree = TransformTree()
    tree.add("link", "optical", OPTICAL_IN_BODY)
    tree.add("link", "depth", OPTICAL_IN_BODY @ pose)
    return tree


@pytest.mark.parametrize(("unit", "encoding"), [(0.00025, "16UC1"), (0.0, "32FC1")])
def test_the_transform_comes_from_tf_and_what_is_missing_is_named(unit, encoding):
    millimetres = depth_seen(DEPTH, APART)
    pixels = millimetres * 4 if unit else np.float32(millimetres / 1000)
    messages, rig = (image(PIXELS, 0), image(pixels, 0, "/depth", encoding=encoding)), Rig(COLOR, DEPTH, None, unit)
    assert_registered(frame_from_messages(*messages, rig, image_to_cvimage, linked()).frame)
    for lacking, tree, cause in [
        (rig, None, "TF has no frame"),
        (replace(rig, depth=None), linked(), "depth has no camera_info"),
        (replace(rig, color=None), linked(), "colour has no camera_info"),
    ]:
        with pytest.raises(UnregisteredDepth, match=cause):
            frame_from_messages(*messages, lacking, image_to_cvimage, tree)


def test_what_cannot_line_up_is_refused():
    with pytest.raises(UnregisteredDepth, match="320x240 but depth is 320x180"):
        make_frame(PIXELS, depth_seen(COLOR)[:180], 0, Rig(COLOR, assume_registered=True))
    with pytest.raises(UnregisteredDepth, match="focal length of 260 pixels but depth of 290"):
        make_frame(PIXELS, depth_seen(DEPTH), 0, Rig(COLOR, DEPTH))


@pytest.mark.parametrize("frame_ids", [("/rgb", "rgb"), ("", "depth"), ("rgb", ""), ("rgb\0", "rgb ")])
def test_frame_ids_that_do_not_disagree_pass(frame_ids):
    messages = image(PIXELS, 0, frame_ids[0]), image(depth_seen(COLOR), 0, frame_ids[1])
    assert_registered(frame_from_messages(*messages, Rig(COLOR), image_to_cvimage).frame)


def cloud(points, frame_id="optical", dtype="<f4", hole=np.nan):
    """With a colour field first, and padding after each row."""
    size, (rows, columns, _) = int(dtype[2]), points.shape
    values = np.insert(points, 0, 7, 2)
    values[::9, ::9, 1:] = hole
    data = np.pad(values.astype(dtype).reshape(rows, -1).view(np.uint8), ((0, 0), (0, 8)))
    fields = [
        SimpleNamespace(name=name, offset=size * place, datatype=6 + size // 4)
        for place, name in enumerate(("rgb", "x", "y", "z"))
    ]
    layout = rows, columns, fields, dtype[0] == ">", 4 * size, data.shape[1], data.ravel(), False
    return ROS2.types["sensor_msgs/msg/PointCloud2"](header(0, frame_id, ROS2), *layout)


@pytest.mark.parametrize(
    ("message", "tree"),
    [
        (cloud(points_seen(COLOR)), None),
        (cloud(points_seen(COLOR), dtype=">f8", hole=0), None),
        (cloud(points_seen(COLOR.fitted(160, 120))), None),
        (cloud(points_seen(COLOR) @ OPTICAL_IN_BODY.rotation.T, hole=np.inf), None),
        (cloud(points_seen(COLOR) @ OPTICAL_IN_BODY.rotation.T, "link"), linked()),
        (cloud(points_seen(DEPTH, APART), "depth", hole=0), linked()),
        (cloud(points_seen(Calibration(Intrinsics(212, 212, 211.5, 119.5), 424, 240), APART), "depth"), linked()),
    ],
    ids=["plain", "doubles", "smaller", "x forward", "in a body frame", "another camera", "a wider camera"],
)
def test_an_organised_cloud_is_depth(message, tree):
    assert_registered(frame_from_messages(image(PIXELS, 0), message, Rig(COLOR), image_to_cvimage, tree).frame)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"height": 1}, "not organised"),
        ({"fields": []}, "x, y and z"),
        ({"point_step": 8}, "damaged"),
        ({"data": bytes(100)}, "cut short"),
        ({"header": header(0, "lidar", ROS2)}, "TF has no frame"),
    ],
)
def test_a_cloud_that_cannot_be_used_says_why(change, cause):
    with pytest.raises(ValueError, match=cause):
        frame_from_messages(
            image(PIXELS, 0), replace(cloud(points_seen(COLOR)), **change), Rig(COLOR), image_to_cvimage
        )


@st.composite
def cameras(draw):
    """Sizes and camera_infos, sound and absurd."""
    size = draw(st.sampled_from([(1, 1), (2, 50), (64, 48), (63, 3)]))
    focal, centre = draw(st.sampled_from([7.0, 60.0, 9e6])), draw(st.sampled_from([2.0, 30.0, -500.0]))
    roi = draw(st.sampled_from([(0, 0, 0, 0), (9000, 1, 1, 1)]))
    info = camera_info((focal, 60, centre, 24), draw(st.sampled_from([size, (0, 0)])), roi=roi)
    info.distortion_model = draw(st.sampled_from(["plumb_bob", "equidistant"]))
    info.d, info.binning_x = (
        np.array(draw(st.lists(st.floats(-50, 50), max_size=5))),
        draw(st.sampled_from([0, 2, 999])),
    )
    return size[::-1], Calibration.of(info)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=300)
@given(cameras(), cameras(), st.sampled_from([APART, OPTICAL_IN_BODY, Pose(1e8)]), st.booleans(), st.integers(0, 99))
def test_any_calibration_and_depth_give_a_frame_or_a_refusal(color, depth, pose, as_cloud, seed):
    values = np.random.default_rng(seed).choice([0, np.nan, np.inf, -1, 1e30, 1, 2, 3], (*depth[0], 3)).astype("f4")
    message = cloud(values, "depth") if as_cloud else image(values[..., 0], 0, "depth", encoding="32FC1")
    pixels = image(np.zeros(color[0], np.uint8), 0)
    with suppress(ValueError):
        frame, _ = frame_from_messages(pixels, message, Rig(color[1], depth[1], pose), image_to_cvimage)
        motion = PositionEstimator().locate(frame, Box(0, 0, *frame.shape[::-1]), None)
        assert frame.shape == color[0] and (motion is None or np.isfinite(motion.position).all())
