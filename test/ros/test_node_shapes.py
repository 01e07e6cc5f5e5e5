"""The targets' points, oriented boxes and markers, from a running node."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from node_rig import START, open_rig, transform, xyz
from toys import BYSTANDER, INTRINSICS, toy_frame, walk, walker
from visualization_msgs.msg import Marker

from rgbd_tracker_ros.core import OPTICAL_IN_BODY, Box, Pose
from rgbd_tracker_ros.drawing.overlay import target_color

rig = pytest.fixture(open_rig)
CAMERA = Pose.planar(1, 2, 0.5) @ Pose(z=1) @ OPTICAL_IN_BODY  # in odom
SHAPES = "detections_3d", "markers", "points"


@pytest.fixture
def show(rig):
    """Gives the answers to a frame. The walker is primary, with the label 1, and the bystander has the label 2."""
    rig.listen(*SHAPES)
    (static := rig.broadcaster(static=True)).publish(transform("odom", "optical", CAMERA))
    rig.plug_in().start(target=START, fixed_frame="odom").connected(static)
    rig.show(walk(0))
    rig.select("bystander", BYSTANDER)

    def answers(frame):
        rig.show(frame)
        rig.until(lambda: all(rig.stamps(name)[-1:] == rig.stamps("detections")[-1:] for name in SHAPES))
        return [rig.heard[name][-1] for name in SHAPES]

    return answers


def place(box, metres):
    (x, y), (focal, _, cx, cy) = box.centre, INTRINSICS
    return CAMERA.apply(((x - 0.5 - cx) / focal * metres, (y - 0.5 - cy) / focal * metres, metres))


def shown(array):
    """What RViz shows after this message, whatever it showed before."""
    clear, *markers = array.markers
    assert clear.action == Marker.DELETEALL and {one.action for one in markers} <= {Marker.ADD}
    assert len({(one.ns, one.id) for one in array.markers}) == len(array.markers)
    assert all(one.header.frame_id == "odom" and one.lifetime.sec for one in markers)
    return {(one.ns, one.id): one for one in markers}


def test_points_boxes_and_markers_agree_with_the_scene(show):
    *_, (detections, markers, cloud) = (show(walk(index)) for index in range(1, 15))
    fields = [(field.name, field.offset, field.datatype) for field in cloud.fields]
    assert fields == [("x", 0, 7), ("y", 4, 7), ("z", 8, 7), ("rgb", 12, 7), ("label", 16, 6)]
    records = np.frombuffer(cloud.data, [("xyz", "<f4", 3), ("bgr", "u1", 4), ("label", "<u4")])
    assert (cloud.header.frame_id, cloud.height, cloud.width, cloud.point_step) == ("odom", 1, len(records), 20)
    markers = shown(markers)
    for label, box, metres in ((1, walker(14), 2.0), (2, BYSTANDER, 1.5)):
        own, bbox = records[records["label"] == label], detections.detections[label - 1].bbox
        assert 0.9 * box.area < len(own) <= box.area
        assert own["xyz"].mean(0) == pytest.approx(place(box, metres), abs=0.01)
        assert own["bgr"].mean(0)[:3] == pytest.approx(walk(14).color[box.slices()].mean((0, 1)), abs=2)

        side, turn = box.w / INTRINSICS[0] * metres, bbox.center.orientation
        assert xyz(bbox.size) == pytest.approx((side, 0, side), abs=0.02)
        assert xyz(bbox.center.position) == pytest.approx(place(box, metres), abs=0.01)
        assert (turn.x, turn.y) == pytest.approx((0, 0), abs=1e-6)
        assert Pose(qz=turn.z, qw=turn.w).yaw == pytest.approx(0.5 - math.pi / 2, abs=0.02)

        cube, name = markers["box", label], markers["name", label]
        assert (cube.pose, cube.scale) == (bbox.center, bbox.size)
        assert np.multiply((cube.color.b, cube.color.g, cube.color.r), 255) == pytest.approx(target_color(label))
        assert name.pose.position.z > bbox.center.position.z + side / 2
    assert (markers["name", 2].text, len(markers)) == ("bystander: visible", 5)  # which stands still, so has no arrow
    tail, tip = map(xyz, markers["velocity", 1].points)
    assert np.subtract(tip, tail) == pytest.approx(CAMERA.rotate((90 / INTRINSICS[0] * 2, 0, 0)), abs=0.1)


def test_a_hidden_target_shows_its_prediction_and_a_removed_one_nothing(rig, show):
    for index in range(1, 10):
        show(walk(index))
    for index in range(10, 14):
        _, markers, cloud = show(toy_frame((Box(10, 80, 140, 80), 5, 1.0), (BYSTANDER, 2, 1.5), stamp=100 + index / 30))
    markers = shown(markers)
    assert set(markers) == {("prediction", 1), ("name", 1), ("box", 2), ("name", 2)}
    assert xyz(markers["prediction", 1].pose.position) == pytest.approx(place(walker(13), 2.0), abs=0.1)
    assert markers["name", 1].text == "primary: occluded" and cloud.width <= BYSTANDER.area
    for id in ("primary", "bystander"):
        rig.select(id, Box(0, 0, 0, 0))
    _, markers, cloud = show(walk(14))
    assert (shown(markers), cloud.width, len(cloud.data)) == ({}, 0, 0)
