"""Positions honour all of camera_info and the unit of depth, or are not given."""

import math
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sample_recordings import ROS1, camera_info

from rgbd_tracker_ros.camera.calibration import Calibration, is_rectified
from rgbd_tracker_ros.camera.frames import Rig, make_frame
from rgbd_tracker_ros.core import Box, Intrinsics, Pose
from rgbd_tracker_ros.vision.position import PositionEstimator

SIZE, K, P = (1280, 720), Intrinsics(605, 604, 637, 367), Intrinsics(540, 545, 650, 355)
LENSES = {
    "barrel": ("plumb_bob", (-0.28, 0.08, 0.002, -0.001, 0)),
    "pincushion": ("plumb_bob", (0.12, 0.02, 0, 0)),
    "azure_kinect": ("rational_polynomial", (0.78, -2.98, 0, 0, 1.70, 0.657, -2.812, 1.63)),
    "fisheye": ("equidistant", (-0.01, 0.04, -0.04, 0.007)),
    "ideal_fisheye": ("equidistant", (0, 0, 0, 0)),
    "realsense_sdk": ("Inverse Brown Conrady", (-0.055, 0.065, 0, 0, -0.02)),
}
CENTRE = (1.6, 0.7, 2.0)


def info(lens=("plumb_bob", (0,) * 5), r=(0, 0, 0), tx=0.0, **changes):
    p = np.column_stack([P.matrix, (tx, 0, 0)]).ravel()
    message = camera_info(K, SIZE)
    fields = {
        "distortion_model": lens[0],
        "d": np.array(lens[1], float),
        "r": cv2.Rodrigues(np.array(r, float))[0].ravel(),
    }
    return replace(message, **{"p": p, **fields, **changes})


def film(camera, lens=("plumb_bob", (0,) * 5), turn=(0, 0, 0), shift=(0, 0, 0)):
    """Depth of a 10 cm plate at CENTRE before a wall, by OpenCV's projection."""
    corners = np.add(CENTRE, 0.05 * np.array([[[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]]))
    project = cv2.fisheye.projectPoints if lens[0] == "equidistant" else cv2.projectPoints
    turn, shift = np.array(turn, float), np.array(shift, float)
    outline = project(corners, turn, shift, camera.matrix, np.array(lens[1], float))[0].reshape(-1, 2)
    depth = np.full(SIZE[::-1], 4000, np.uint16)
    z = (cv2.Rodrigues(turn)[0] @ CENTRE)[2]
    return cv2.fillPoly(depth, [np.int32(np.round(outline * 16))], round(z * 1000), shift=4)


def located(depth, rig, near=None, pose=None):
    """The plate's position, and the warning."""
    frame, warning = make_frame(np.zeros(depth.shape, np.uint8), depth, 0.0, rig, pose)
    box = Box(*cv2.boundingRect(np.uint8(depth < 3000 if near is None else near)))
    motion = PositionEstimator().locate(frame, box, None)
    return motion and motion.position, warning


@pytest.mark.parametrize("lens", LENSES.values(), ids=LENSES)
def test_a_raw_image_goes_with_k_and_d(lens):
    assert math.dist(located(film(K, lens), Rig(Calibration.of(info(lens))))[0], CENTRE) < 0.01


@pytest.mark.parametrize(("turn", "baseline"), [((0, 0, 0), 0), ((0.01, -0.03, 0.02), 0), ((0, 0, 0), 0.12)])
def test_a_rectified_image_goes_with_p_and_r(turn, baseline):
    calibration = Calibration.of(info(LENSES["barrel"], turn, -P.fx * baseline), rectified=True)
    assert math.dist(located(film(P, turn=turn, shift=(-baseline, 0, 0)), Rig(calibration))[0], CENTRE) < 0.01


@pytest.mark.parametrize("binning", [1, 2])
@pytest.mark.parametrize("resizing", [1, 2])
def test_a_region_of_interest_binning_and_resizing(binning, resizing):
    lens, step = LENSES["barrel"], binning * resizing
    message = info(lens, roi=camera_info(K, roi=(600, 200, 480, 640)).roi, binning_x=binning, binning_y=binning)
    depth = cv2.resize(film(K, lens)[200:680, 600:1240], None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    assert (
        math.dist(located(np.uint16(np.where(depth < 3000, 2000, 4000)), Rig(Calibration.of(message)))[0], CENTRE)
        < 0.015
    )


def test_ros_1_names_its_fields_in_capitals():
    assert Calibration.of(camera_info(K, SIZE, store=ROS1)) == Calibration.of(camera_info(K, SIZE))


@pytest.mark.parametrize(
    ("topic", "rectified"),
    [("/a/image_rect_color", True), ("/zed/rgb/color/rect/image", True), ("/direct/image_raw", False)],
)
def test_the_topic_says_whether_it_is_rectified(topic, rectified):
    assert is_rectified(topic) == rectified


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (camera_info((0, 0, 0, 0), SIZE), "^$"),
        (camera_info((1, 1, 0, 0), SIZE), "placeholder"),
        (camera_info((1, 1, 640, 360), SIZE), "placeholder"),
        (camera_info((600, 600, 0, 0), SIZE), "placeholder"),
        (camera_info((0.47, 0.84, 0.5, 0.5), SIZE), "in pixels"),
        (camera_info((np.nan, 1, 1, 1), SIZE), "finite"),
        (camera_info((277, 277, 160, 120), SIZE), "another resolution"),
        (camera_info((525, 525, 320, 240), (640, 480)), "for 640x480 images"),
        (info(("omni", (0.9, 0.1))), "model 'omni'"),
        (info(("plumb_bob", (np.nan,) * 5)), "finite"),
    ],
)
def test_a_calibration_that_cannot_be_right_gives_no_position_and_says_why(message, cause):
    position, warning = located(film(K), Rig(Calibration.of(message)))
    assert position is None
    assert re.search(cause, warning)


@pytest.mark.parametrize(
    ("unit", "dtype"), [(0.00025, "u2"), (0.0001, "u2"), (0.001, "f4"), (0.01, "f8"), (1e-3, "i4")]
)
@pytest.mark.parametrize("hole", [0, 65535])
def test_a_stated_unit_is_used_and_holes_stay_holes(unit, dtype, hole):
    millimetres = film(K)
    depth = (millimetres * (0.001 / unit)).round().astype(dtype)
    depth[::3] = depth[1::6, ::2] = hole
    position, warning = located(depth, Rig(Calibration(K), depth_scale=unit), millimetres < 3000)
    assert math.dist(position, CENTRE) < 0.01 and not warning


@pytest.mark.parametrize("convert", [np.float32, lambda mm: mm // 1000, lambda mm: mm * 10])
def test_implausible_distances_give_no_position_and_name_the_cure(convert):
    millimetres = film(K) + np.arange(SIZE[0], dtype=np.uint16) // 10
    position, warning = located(convert(millimetres), Rig(Calibration(K)), millimetres < 3000)
    assert position is None and "depth_scale" in warning


def test_a_simulators_far_plane_is_no_wrong_unit():
    depth = np.where(film(K) < 3000, 2.0, 1000.0)
    assert math.dist(located(depth, Rig(Calibration(K)), depth < 3)[0], CENTRE) < 0.01


@pytest.mark.parametrize("scale", [-1, 1000, math.nan])
def test_an_absurd_unit_is_refused(scale):
    with pytest.raises(ValueError, match="depth_scale"):
        Rig(depth_scale=scale)


def test_a_frame_with_x_forward_gets_positions_in_its_own_axes():
    rig, (x, y, z) = Rig(Calibration(K), x_forward=True), CENTRE
    assert located(film(K), rig)[0] == pytest.approx((z, -x, -y), abs=0.01)
    assert located(film(K), rig, pose=Pose(z=1.0))[0] == pytest.approx((z, -x, 1 - y), abs=0.01)
