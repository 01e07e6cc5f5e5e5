"""Points in 3-D, as RViz's Publish Point sends them."""

import math
import time

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from geometry_msgs.msg import Point, PointStamped
from node_rig import MESSAGES, messages_for, open_rig, transform
from toys import BYSTANDER, INTRINSICS, on, walk, walker

from rgbd_tracker_ros.core import OPTICAL_IN_BODY, Pose

rig = pytest.fixture(open_rig)
BASE = Pose.planar(4, -1, 2.0)  # in map


def at(box, metres):
    (x, y), (focal, _, cx, cy) = box.centre, INTRINSICS
    return (x - cx) / focal * metres, (y - cy) / focal * metres, metres


def click(rig, frame_id, point):
    x, y, z = map(float, point)
    rig.tell(
        "select_point_3d", PointStamped(header=MESSAGES.header(time.time_ns(), frame_id), point=Point(x=x, y=y, z=z))
    )


def still(index):
    return walk(0, stamp=100 + index / 30)


@pytest.mark.parametrize(("x_forward", "mount"), [(False, Pose()), (True, OPTICAL_IN_BODY)])
def test_a_point_in_the_images_frame_or_in_any_that_tf_joins_selects(rig, x_forward, mount):
    static, tf, camera = rig.broadcaster(static=True), rig.broadcaster(), Pose(z=1) @ OPTICAL_IN_BODY
    static.publish(transform("base_link", "eye", camera @ mount.inverse()))
    rig.plug_in().start(x_forward=x_forward).connected(static)
    click(rig, "eye", mount.apply(at(BYSTANDER, 1.5)))
    assert on(rig.exchange(*messages_for(still(0), "eye"))["primary"], BYSTANDER)

    click(rig, "/map", (BASE @ camera).apply(at(walker(0), 2.2)))  # inside it, and before the node listens to /tf
    for index in range(1, 200):
        tf.publish(transform("map", "base_link", BASE, still(index - 3).stamp))  # which lags
        rig.settle(0.02)
        if on(box := rig.exchange(*messages_for(still(index), "eye"))["primary"], walker(0)):
            break
    assert on(box, walker(0)), rig.log()


def test_a_point_that_cannot_be_used_is_explained_and_keeps_the_target(rig):
    rig.plug_in().start(target=list(walker(0))).connected()
    frames = (still(index) for index in range(10**4))
    rig.show(next(frames))
    for frame_id, point, cause in [
        ("", (0, 0, 1), "the point names no frame"),
        ("optical", (math.nan, 0, 1), "is not a point in metres"),
        ("optical", (0, 0, -2), "it is behind the camera"),
        ("optical", (3, 0, 2), "it is outside the camera's view"),
        (
            "optical",
            at(BYSTANDER, 3.0),
            "something hides it; it is 3.00 m ahead, and the camera sees a surface at 1.50",
        ),
        ("optical", (1, 0.5, 2), "nothing is there"),
        ("optical", (2, 1, 4), "on a floor, a table or a wall"),
        ("moon", (0, 0, 2), "cannot select the point (0.00, 0.00, 2.00) in 'moon': TF has no frame"),
    ]:
        click(rig, frame_id, point)
        rig.until(lambda cause=cause: rig.show(next(frames)) and (rig.settle(0.1) or cause in rig.log()))
    assert on(rig.show(next(frames))["primary"], walker(0))
