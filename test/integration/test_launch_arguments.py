"""The launch files' arguments, through `ros2 launch`."""

import os
import subprocess

import pytest

pytest.importorskip("ros2launch", reason="launch, launch_ros and the ros2 command are not on PyPI: source ROS 2")

import psutil
from launches import trackers_of
from rcl_interfaces.srv import GetParameters

PARENT = """
<launch>
  <arg name="namespace" default="r1"/>
  <push_ros_namespace namespace="$(var namespace)"/>
  <include file="$(find-pkg-share rgbd_tracker)/launch/tracker.launch.py"/>
  <arg name="log_level" default="untouched"/>
  <log message="log_level is $(var log_level)"/>
</launch>
"""


def test_a_parent_that_pushes_its_namespace_gets_it_once_and_keeps_its_defaults(
    spawn, node, wait_until, tmp_path, capfd
):
    (path := tmp_path / "parent.launch.xml").write_text(PARENT)
    spawn(["ros2", "launch", path], env=os.environ | {"PYTHONUNBUFFERED": "1"})
    wait_until(lambda: node.count_subscribers("/r1/camera/rgb/image_raw"))
    assert node.count_publishers("/r1/rgbd_tracker/detections")
    assert "log_level is untouched" in capfd.readouterr().out


def test_a_renamed_tracker_gets_its_arguments_and_is_respawned(launch, node, wait_until, capfd):
    arguments = "name:=front", "respawn:=true", "log_level:=warn", "depth_scale:=1e-4", "camera:=gazebo"
    process = psutil.Process(launch("tracker", *arguments).pid)
    wait_until(lambda: node.count_publishers("/front/detections"))
    first = trackers_of(process)[0]
    first.terminate()
    wait_until(lambda: trackers_of(process) not in ([], [first]))
    client = node.create_client(GetParameters, "front/get_parameters")
    wait_until(client.service_is_ready)
    answer = client.call_async(GetParameters.Request(names=["depth_scale", "x_forward"]))
    wait_until(answer.done)
    assert answer.result().values[0].double_value == 1e-4 and answer.result().values[1].bool_value
    assert "Ready" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("key", ["rgbd_tracker", "/**"])
def test_arguments_override_the_parameter_file_which_overrides_the_defaults(launch, node, wait_until, tmp_path, key):
    path = tmp_path / "mine.yaml"
    path.write_text(f"{key}:\n  ros__parameters:\n    tracker: constrained\n    frame_id: mine\n")
    launch("tracker", f"params_file:={path}", "tracker:=depth_context", "target:=10,20", "depth_topic:=/elsewhere")
    client = node.create_client(GetParameters, "rgbd_tracker/get_parameters")
    wait_until(lambda: client.service_is_ready() and node.count_subscribers("/elsewhere"))
    answer = client.call_async(GetParameters.Request(names=["tracker", "frame_id", "target"]))
    wait_until(answer.done)
    assert [value.string_value for value in answer.result().values] == ["depth_context", "mine", "10,20"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tracker camera:=nikon", "choose from openni2, kinect"),
        ("tracker params_file:=missing.yaml", "missing.yaml does not exist"),
        ("tracker publish_tf:=maybe", "true or false"),
        ("live camera:=kinect2", "kinect2_bridge, which is not installed: build"),
        ("tracker depth_scale:=mm", "must be a number"),
        ("live camera:=zed namespace:=left", "does not work inside a namespace"),
        ("playback", "bag:="),
        ("playback bag:=missing", "missing does not exist"),
        ("playback bag:=demo rate:=0", "rate must be"),
        ("playback bag:=demo tracker:=best", "got 'best'"),
    ],
)
def test_a_mistake_fails_the_launch_and_is_named(launch, capfd, arguments, cause):
    if "not installed" in cause and "kinect2_bridge" in subprocess.getoutput("ros2 pkg list"):
        pytest.skip("this machine has that driver")
    assert launch(*arguments.split()).wait(120) == 1
    assert cause in "".join(capfd.readouterr())
