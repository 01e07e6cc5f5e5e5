"""Choosing targets and reading the outputs, over DDS."""

import math
from itertools import count

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from geometry_msgs.msg import Point, PointStamped
from node_rig import START, messages_for, open_rig
from rcl_interfaces.msg import Parameter, ParameterValue
from rcl_interfaces.srv import SetParameters
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage
from toys import BYSTANDER, on, toy_frame, walk, walker

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.simulation import Scene

rig = pytest.fixture(open_rig)


def test_selecting_replacing_removing_and_resetting(rig):
    rig.plug_in().start().connected()
    refused = rig.call("select_nearest", Trigger)
    assert not refused.success and "no frame" in refused.message
    assert rig.play([0]) == {}

    rig.select("", walker(1))
    rig.select("mug", BYSTANDER)
    rig.select("again", BYSTANDER)
    found = rig.play(range(1, 5))
    assert list(found) == ["primary", "mug"] and on(found["primary"], walker(4)) and on(found["mug"], BYSTANDER)
    assert "already followed as 'mug'" in rig.log()
    rig.select("mug", Box(0, 0, 0, 0))
    assert list(rig.play([5])) == ["primary"]

    assert rig.call("select_nearest", Trigger).success
    assert on(rig.play([6])["primary"], BYSTANDER)
    rig.tell("overlay_mouse_left", Point(x=walker(7).centre[0], y=120.0))
    assert on(rig.play([7])["primary"], walker(7))
    rig.tell("select_point", PointStamped(point=Point(x=160.0, y=40.0, z=1.5)))
    assert on(rig.play([8])["primary"], walker(8)) and "is not a pixel" in rig.log()
    rig.tell("select_point", PointStamped(point=Point(x=160.0, y=40.0)))
    assert on(rig.play([9])["primary"], BYSTANDER)

    assert rig.call("reset", Trigger).success
    assert rig.play([10]) == {}
    rig.show(Frame(walk(11).color, np.zeros((240, 320), np.uint16), walk(11).stamp))
    assert not rig.call("select_nearest", Trigger).success


def test_a_slow_detectors_box_catches_up_and_a_stale_one_is_refused(rig):
    rig.plug_in().start(history=1).connected().play(range(50))
    rig.select("stale", BYSTANDER, walk(2).stamp)
    rig.select("slow", walker(25), walk(25).stamp)
    found = rig.play([50])
    assert list(found) == ["slow"] and on(found["slow"], walker(50))
    assert "1.60 s old" in rig.diagnosis("cannot start 'stale'").message


def test_fifteen_late_boxes_catch_up_over_several_frames(rig):
    shot = Scene("sixteen")[0]

    def show(index):
        return rig.show(Frame(shot.frame.color, shot.frame.depth, 100 + index / 30, shot.frame.intrinsics))

    rig.plug_in().start().connected()
    for index in range(58):
        show(index)
    for number, truth in enumerate(shot.objects[:15]):
        rig.select(str(number), truth.box, 100, pause=0)
    rig.settle()
    counts = [len(show(index)) for index in range(58, 100)]
    assert 0 < counts[0] < 4 and counts == sorted(counts) and counts[-1] == 15


def test_a_late_detector_starts_targets_by_class(rig):
    rig.plug_in().start(target="class:dog", track_classes="[mug,cup]").connected().play(range(20))
    assert (
        "~/candidates" in rig.diagnosis("no target yet", lambda index: rig.show(walk(19, 100.64 + index / 1e3))).message
    )
    rig.detect(walk(10).stamp, dog=walker(10), mug=BYSTANDER, chair=Box(250, 180, 40, 40))
    found = rig.play(range(23, 25))
    assert list(found) == ["primary", "mug_1"] and on(found["primary"], walker(24)) and on(found["mug_1"], BYSTANDER)
    assert [one.results[1].hypothesis.class_id for one in rig.heard["detections"][-1].detections] == ["dog", "mug"]


def test_the_search_limits_bound_nearest(rig):
    rig.plug_in().start(**{"search.min_range": 1.8}).connected().play([40])
    assert rig.call("select_nearest", Trigger).success
    assert on(rig.play([41])["primary"], walker(41))


def test_disabling_stops_the_answers_and_keeps_the_target(rig):
    rig.plug_in().start(target=START).connected().play(range(3))
    assert rig.call("enable", SetBool, data=False).success
    rig.diagnosis("disabled", lambda _: rig.publish(*messages_for(walk(3))))
    assert len(rig.heard["detections"]) == 3
    rig.call("enable", SetBool, data=True)
    assert on(rig.play([4])["primary"], walker(4))


def test_parameters_are_validated_first_and_applied_second(rig):
    rig.plug_in().start(target=list(walker(0)), misspelt=1).connected().play(range(3))
    assert "unknown parameters: misspelt" in rig.log()
    for change, cause in [
        ({"tracker": "guess"}, "must be one of"),
        ({"target": "1,2,3"}, "x,y,w,h"),
        ({"target": list(BYSTANDER), "history": -1}, "from 0.0 to 60.0"),
        ({"target": "900,0,5,5"}, "outside the 320x240 image"),
        ({"history": math.nan}, "history"),
        ({"history": "long"}, "history"),
        ({"publish_tf": 1}, "publish_tf"),
        ({"frame_id": [1, 2]}, "must be text"),
        ({"frame_id": "odom"}, "fixed_frame:=odom"),
        ({"frame_id": "/robot/base_link"}, "fixed_frame:=robot/base_link"),
        ({"track_classes": 3}, "track_classes"),
        ({"depth_scale": 1e-9}, "depth_scale"),
        ({"depth_context.learning_rate": 7}, "learning_rate"),
        ({"target": None}, "cannot be unset"),
    ]:
        result = rig.set(**change)
        assert not result.successful and cause in result.reason
    assert on(rig.play([3])["primary"], walker(3))

    assert rig.set(history=1, tracker="constrained", **{"depth_context.learning_rate": 1}).successful
    assert on(rig.play(range(4, 9))["primary"], walker(8))
    assert rig.figures()["tracker"] == "constrained"
    assert rig.set(target=[float(value) for value in BYSTANDER]).successful
    assert on(rig.play([9])["primary"], BYSTANDER)
    assert rig.set(target="").successful
    assert rig.play([10]) == {}


def test_no_selection_or_parameter_kills_the_node(rig):
    rig.plug_in().start(target=START).connected().play([0])
    stamps = count(100.001, 0.01)
    for box in (Box(math.nan, 0, 5, 5), Box(0, 0, math.inf, 5), Box(9, 9, -4, 5), Box(1e300, 0, 1e300, 1)):
        rig.select("", box)
        assert on(rig.show(walk(1, next(stamps)))["primary"], walker(1))
    rig.select("x" * 100_000, BYSTANDER)
    for x in (math.nan, -1e30, 1e300):
        rig.tell("overlay_mouse_left", Point(x=x, y=5.0))
        assert on(rig.show(walk(2, next(stamps)))["primary"], walker(2))
    assert "Traceback" not in rig.log()
    nonsense = Parameter(name="history", value=ParameterValue(type=200))  # raises inside rclpy's own service
    rig.call("set_parameters", SetParameters, timeout=0.5, parameters=[nonsense])
    assert list(rig.play([3])) == ["primary"] and rig.set(history=3).successful


def test_every_output_has_the_images_header_and_the_pose_is_silent_while_hidden(rig):
    everything = ["detections_3d", "mask", "labels", "overlay", "pose", "odometry"]
    rig.listen(*everything, "prediction")
    rig.listen_to("/tf", TFMessage)
    rig.plug_in().start(target=START, publish_tf=True, frame_id="true_optical").connected()
    rig.select("other", BYSTANDER)
    rig.play(range(5))
    for index in range(5, 10):
        found = rig.show(toy_frame((BYSTANDER, 2, 1.5), (Box(0, 70, 160, 100), 7, 0.8), stamp=walk(index).stamp))
        assert list(found) == ["other"]
    rig.until(lambda: len(rig.heard["overlay"]) == len(rig.heard["tf"]) == 10)
    rig.settle()

    for name in ["state", *everything]:
        assert rig.stamps(name) == rig.stamps("detections")[: 5 if name in ("pose", "odometry") else 10]
        assert {message.header.frame_id for message in rig.heard[name]} == {"true_optical"}
    assert [(one.name, one.message) for one in rig.heard["state"][-1].status] == [
        *[("primary", "occluded"), ("other", "visible")]
    ]
    assert rig.stamps("prediction") == rig.stamps("detections")[5:]
    assert rig.heard["prediction"][-1].pose.pose.position.z == pytest.approx(2.0, abs=0.1)
    labels = np.reshape(rig.heard["labels"][4].data, (240, 320))
    assert (labels[120, 52], labels[40, 160], labels[200, 200]) == (1, 2, 0)
    assert rig.heard["overlay"][4].encoding == "bgr8"
    prefix = f"{rig.get_namespace()[1:]}/target_"
    assert [one.child_frame_id for one in rig.heard["tf"][4].transforms] == [prefix + "primary", prefix + "other"]
    assert [one.child_frame_id for one in rig.heard["tf"][9].transforms] == [prefix + "other"]


def test_positions_agree_with_the_truth_and_between_kinds_of_depth(rig):
    scene = Scene("occlusion")
    shots = [scene[index] for index in range(30)]
    rig.listen("odometry")
    rig.plug_in().start().connected()
    for offset, as_metres in ((10, False), (20, True)):
        assert rig.call("reset", Trigger).success
        rig.select("", shots[0].box)
        for frame in (shot.frame for shot in shots):
            depth = np.where(frame.depth, frame.depth * np.float32(0.001), np.nan) if as_metres else frame.depth
            rig.show(Frame(frame.color, depth, frame.stamp + offset, frame.intrinsics))
    rig.until(lambda: len(rig.heard["odometry"]) == 60)
    points = [odometry.pose.pose.position for odometry in rig.heard["odometry"]]
    millimetres, metres = np.reshape([(point.x, point.y, point.z) for point in points], (2, 30, 3))
    assert np.linalg.norm(millimetres - [shot.position for shot in shots], axis=1).max() < 0.03
    assert np.abs(millimetres - metres).max() < 0.005
    speed = rig.heard["odometry"][-1].twist.twist.linear
    assert math.hypot(speed.x, speed.y, speed.z) == pytest.approx(math.hypot(*shots[-1].velocity), abs=0.15)
