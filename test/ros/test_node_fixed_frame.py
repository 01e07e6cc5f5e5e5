"""A camera that turns on a robot, with TF from odom."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from node_rig import messages_for, open_rig, transform, xyz
from toys import INTRINSICS, on, square, toy_frame

rig = pytest.fixture(open_rig)
PLACE = 3.0, 2.0, 1.0  # of the target in odom; the camera is at (1, 2, 1)
TURN_RATE = 0.3  # radians a second


def stamp(index):
    return 100 + index / 30


def box(index):
    return square(round(140 + INTRINSICS[0] * math.tan(TURN_RATE * index / 30)))


def frame(index):
    return toy_frame((box(index), 1, 2 * math.cos(TURN_RATE * index / 30)), stamp=stamp(index))


def odometry(index):
    half = TURN_RATE * index / 30 / 2
    return transform("odom", "base_link", (1, 2, 0, 0, 0, math.sin(half), math.cos(half)), stamp(index))


@pytest.fixture
def tf(rig):
    rig.listen("pose", "odometry", "detections_3d", "mask")
    static, tf = rig.broadcaster(static=True), rig.broadcaster()
    static.publish(transform("base_link", "optical", (0, 0, 1, -0.5, 0.5, -0.5, 0.5)))
    rig.plug_in().start(target=list(box(0)), fixed_frame="odom").connected(static, tf)
    return tf


def test_a_still_target_reads_still_while_the_camera_turns_and_tf_comes_after_the_images(rig, tf):
    tf.publish(odometry(-0.5))
    for index in range(30):
        rig.publish(*messages_for(frame(index)))
        rig.settle(0.01)
        tf.publish(odometry(index + 0.5))
        rig.until(lambda index=index: len(rig.heard["detections"]) > index)
    rig.settle()
    poses, last = rig.heard["pose"], rig.heard["odometry"][-1]
    assert len(poses) > 25  # a loaded machine may hold TF up for longer than the node waits
    assert np.abs(np.array([xyz(one.pose.position) for one in poses]) - PLACE).max() < 0.03
    assert math.hypot(*xyz(last.twist.twist.linear)) < 0.1
    for frame_id, names in (("odom", "pose odometry detections_3d"), ("optical", "detections state mask")):
        assert {one.header.frame_id for name in names.split() for one in rig.heard[name]} == {frame_id}


def test_without_tf_boxes_go_on_and_no_position_is_given_until_it_returns(rig, tf):
    def show(index):
        assert on(rig.show(toy_frame((box(0), 1, 2.0), stamp=stamp(index)))["primary"], box(0))

    def stand_still(index):
        tf.publish(transform("odom", "base_link", (1, 2, 0, 0, 0, 0, 1), stamp(index)))
        show(index)

    assert "TF has no frame 'odom'" in rig.diagnosis("no 3-D output", show).message
    assert not rig.heard["pose"] and not rig.heard["detections_3d"]
    rig.diagnosis("primary is visible", lambda index: stand_still(1000 + index))
    rig.diagnosis("before the image's stamp", lambda index: show(2000 + index))
    assert rig.stamps("pose")[-1] < stamp(2000) * 1e9
    rig.diagnosis("primary is visible", stand_still)  # the clock steps back, as when a bag loops
    assert np.abs(np.array([xyz(one.pose.position) for one in rig.heard["pose"]]) - PLACE).max() < 0.03

    assert rig.set(fixed_frame="base_link").successful
    for index in range(900, 905):
        show(index)
    rig.until(lambda: rig.stamps("odometry")[-1] == rig.stamps("detections")[-1])
    last = rig.heard["odometry"][-1]
    assert last.header.frame_id == "base_link" and xyz(last.pose.pose.position) == pytest.approx((2, 0, 1), abs=0.03)
    assert math.hypot(*xyz(last.twist.twist.linear)) < 0.1
