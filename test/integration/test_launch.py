"""The launch files, run by `ros2 launch`. Drivers are played by packages that only note how they were started."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

pytest.importorskip("ros2launch", reason="launch, launch_ros and the ros2 command are not on PyPI: source ROS 2")

import psutil
from geometry_msgs.msg import PoseStamped
from node_rig import boxes_in, xyz
from rcl_interfaces.srv import GetParameters
from sample_recordings import camera as camera_messages
from sample_recordings import write_bag
from vision_msgs.msg import Detection2DArray

from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.cli.main import main as rgbd_tracker
from rgbd_tracker_ros.recordings import open_recording
from rgbd_tracker_ros.simulation import Scene

# From the drivers' sources: package, launch file or executable, what registers depth, and the topics.
DRIVERS = {
    "openni2": ("openni2_camera", "camera_only.launch.py", "", "camera/ rgb/image_raw depth/image rgb/camera_info"),
    "kinect": (
        "kinect_ros2",
        "kinect_ros2_node",
        "depth_registration: true",
        "kinect/ rgb/image_raw depth_registered/image_raw rgb/camera_info",
    ),
    "kinect2": (
        "kinect2_bridge",
        "kinect2_bridge.launch.py",
        "",
        "kinect2/qhd/ image_color_rect image_depth_rect camera_info",
    ),
    "azure_kinect": (
        "azure_kinect_ros_driver",
        "driver.launch.py",
        "depth_mode=NFOV_UNBINNED",
        " rgb/image_raw depth_to_rgb/image_raw rgb/camera_info depth_to_rgb/camera_info",
    ),
    "realsense": (
        "realsense2_camera",
        "rs_launch.py",
        "align_depth.enable=true",
        "camera/camera/ color/image_raw aligned_depth_to_color/image_raw color/camera_info",
    ),
    "orbbec": (
        "orbbec_camera",
        "femto_bolt.launch.py",
        "depth_registration=true",
        "camera/ color/image_raw depth/image_raw color/camera_info",
    ),
    "oak": (
        "depthai_ros_driver",
        "camera.launch.py",
        "rectify_rgb=false",
        "oak/ rgb/image_raw stereo/image_raw rgb/camera_info stereo/camera_info",
    ),
    "gazebo": (
        "ros_gz_bridge",
        "parameter_bridge",
        "rgbd_camera/depth_image@",
        "rgbd_camera/ image depth_image camera_info",
    ),
}

DRIVER_PROGRAM = """#!/bin/sh
echo "$FASTRTPS_DEFAULT_PROFILES_FILE$FASTDDS_DEFAULT_PROFILES_FILE $*" >"$NOTES.new"
for word; do [ -f "$word" ] && cat "$word"; done >>"$NOTES.new"
mv "$NOTES.new" "$NOTES"
"""
DRIVER_LAUNCH = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

def start(context):
    return [Node(executable=%s, arguments=[f"{k}={v}" for k, v in context.launch_configurations.items()])]

def generate_launch_description():
    return LaunchDescription([DeclareLaunchArgument("namespace", default_value="own"), OpaqueFunction(function=start)])
"""


@pytest.fixture
def node(ros):
    node = ros.create_node("observer")
    yield node
    node.destroy_node()


@pytest.fixture
def wait_until(ros, node):
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            ros.spin_once(node, timeout_sec=0.05)

    return wait


@pytest.fixture
def launch(ros_environment, spawn):
    def start(name, *arguments, **variables):
        """Without the tests' DDS profile, which the launch must bring itself."""
        environment = {key: value for key, value in os.environ.items() if not key.endswith("_DEFAULT_PROFILES_FILE")}
        return spawn(["ros2", "launch", "rgbd_tracker", f"{name}.launch.py", *arguments], env=environment | variables)

    return start


@pytest.fixture
def install_driver(tmp_path, monkeypatch):
    def install(package, start):
        program = tmp_path / "lib" / package / start
        files = {
            tmp_path / "share/ament_index/resource_index/packages" / package: "",
            tmp_path / "share" / package / "launch" / start: DRIVER_LAUNCH % json.dumps(str(program)),
            program: DRIVER_PROGRAM,
        }
        for path, text in files.items():
            path.parent.mkdir(parents=True)
            path.write_text(text)
        program.chmod(0o755)
        monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=os.pathsep)
        monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
        return tmp_path / "notes"

    return install


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "2024 café"
    assert rgbd_tracker(["convert", "demo", str(path)]) == 0
    return path


def start_box():
    return "target:=" + ",".join(map(str, open_recording("demo").start))


def trackers_of(launch):
    with suppress(psutil.NoSuchProcess):
        return [child for child in launch.children() if "tracker_node" in " ".join(child.cmdline())]
    return []


def listen(node, namespace):
    answers = []
    node.create_subscription(Detection2DArray, f"{namespace}/rgbd_tracker/detections", answers.append, 1000)
    return answers


@pytest.mark.parametrize("camera", DRIVERS)
def test_live_starts_the_driver_and_listens_to_its_topics(camera, launch, install_driver, node, wait_until):
    package, start, registration, topics = DRIVERS[camera]
    notes = install_driver(package, start)
    model = [f"driver_launch:={start}"] if camera == "orbbec" else []
    process = launch("live", f"camera:={camera}", f"namespace:={camera}_robot", *model)
    prefix, *names = topics.split(" ")
    wait_until(lambda: notes.exists() and all(node.count_subscribers(f"/{camera}_robot/{prefix}{n}") for n in names))
    started = notes.read_text()
    assert registration in started and f"__ns:=/{camera}_robot" in started and "config/fastdds.xml" in started
    assert ("namespace=own" in started) == start.endswith(".py")
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0


def test_the_zed_takes_its_model_from_the_command_line(launch, install_driver, node, wait_until):
    notes = install_driver("zed_wrapper", "zed_camera.launch.py")
    launch("live", "camera:=zed", "camera_model:=zedx", "publish_tf:=true")
    topics = "rgb/color/rect/image", "rgb/color/rect/camera_info", "depth/depth_registered"
    wait_until(lambda: notes.exists() and all(node.count_subscribers(f"/zed/zed_node/{name}") for name in topics))
    assert "camera_model=zedx" in notes.read_text() and "publish_tf=false" in notes.read_text()


@pytest.mark.parametrize(
    ("arguments", "frame"),
    [
        ("camera:=kinect", "kinect_rgb"),
        ("camera:=kinect2 fixed_frame:=odom", "odom"),
        ("bag:=demo", next(open_recording("demo").captures()).frame_id),
    ],
)
def test_rviz_opens_in_a_frame_that_the_poses_can_be_shown_in(launch, install_driver, wait_until, arguments, frame):
    notes = install_driver("rviz2", "rviz2")
    launch("tracker", "rviz:=true", "name:=front", *arguments.split())
    wait_until(notes.exists)
    assert f"-f {frame} " in notes.read_text() and "rgbd_tracker/pose:=front/pose" in notes.read_text()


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


def test_the_users_own_dds_profile_is_kept(launch, install_driver, wait_until, tmp_path):
    notes = install_driver(*DRIVERS["kinect"][:2])
    own = shutil.copy(Path(__file__).parents[2] / "config" / "fastdds.xml", tmp_path / "own.xml")
    launch("live", "camera:=kinect", FASTRTPS_DEFAULT_PROFILES_FILE=str(own))
    wait_until(notes.exists)
    assert notes.read_text().startswith(str(own))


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


def test_a_bag_plays_from_its_first_frame_and_ends_the_launch(launch, node, wait_until, bag):
    answers = listen(node, "")
    process = launch("playback", f"bag:={bag}", start_box(), "camera:=realsense")  # whose topics the bag lacks
    wait_until(lambda: process.poll() is not None)
    stamps = [capture.stamp for capture in open_recording(bag).captures()]
    assert process.returncode == 0
    assert (nanoseconds(answers[0].header.stamp), nanoseconds(answers[-1].header.stamp)) == (stamps[0], stamps[-1])
    assert boxes_in(answers[0])["primary"].overlap(open_recording("demo").start) > 0.8


def test_a_bag_waits_for_a_tracker_that_is_slow_to_find_it(launch, node, wait_until, bag, tmp_path):
    """A robot's own parameters, which ask for transports that the bag lacks, make no difference either."""
    (path := tmp_path / "robot.yaml").write_text("/**:\n  ros__parameters:\n    color_transport: compressed\n")
    answers = listen(node, "")
    process = psutil.Process(launch("playback", f"bag:={bag}", start_box(), f"params_file:={path}").pid)
    wait_until(lambda: trackers_of(process))
    trackers_of(process)[0].suspend()
    wait_until(lambda: node.count_publishers("/camera/rgb/image_raw"))
    time.sleep(5)
    trackers_of(process)[0].resume()
    wait_until(lambda: answers)
    assert nanoseconds(answers[0].header.stamp) == next(open_recording(bag).captures()).stamp


def test_assume_registered_reaches_the_player_and_the_tracker(launch, node, wait_until, tmp_path):
    messages = list(camera_messages())
    for topic, message in messages:
        message.header.frame_id = "depth_optical" if "depth" in topic else "optical"
    answers, bag = listen(node, ""), write_bag(tmp_path / "bag", messages) / "bag.mcap"
    process = launch("playback", f"bag:={bag}", "assume_registered:=true")
    wait_until(lambda: process.poll() is not None)
    assert process.returncode == 0 and answers


def test_two_recordings_play_side_by_side_in_two_namespaces(launch, node, wait_until):
    sources = {"left": "demo", "right": "scene:table"}
    answers = {name: listen(node, name) for name in sources}
    processes = [launch("tracker", f"bag:={source}", f"namespace:={name}") for name, source in sources.items()]
    wait_until(lambda: all(process.poll() is not None for process in processes))
    assert [process.returncode for process in processes] == [0, 0]
    for name, source in sources.items():
        stamps = [nanoseconds(answer.header.stamp) for answer in answers[name]]
        assert stamps[0] == 0 and stamps == sorted(set(stamps))  # one camera's frames, not both
        assert boxes_in(answers[name][0])["primary"].overlap(open_recording(source).start) > 0.8


def test_two_bags_with_the_same_topics_keep_apart_in_two_namespaces(launch, node, wait_until, bag, tmp_path):
    bags = {"left": bag, "robot/right": tmp_path / "table"}
    assert rgbd_tracker(["convert", "scene:table", str(bags["robot/right"])]) == 0
    answers = {name: listen(node, name) for name in bags}
    for name, path in bags.items():
        launch("playback", f"bag:={path}", f"namespace:={name}", "loop:=true")
    wait_until(lambda: all(answers.values()))
    publishers = {name: node.count_publishers(f"/{name}/camera/rgb/image_raw") for name in bags}
    assert publishers == dict.fromkeys(bags, 1) and not node.count_publishers("/camera/rgb/image_raw")


def test_the_launch_testing_recipe_passes(ros_environment, spawn, bag):
    pytest.importorskip("launch_testing")
    recipe = Path(__file__).parents[1] / "support" / "launch_testing_recipe.py"
    assert spawn(["launch_test", recipe, f"bag:={bag}", start_box()]).wait(180) == 0


@pytest.mark.parametrize("as_bag", [False, True])
def test_a_recordings_poses_put_the_first_position_in_the_fixed_frame(launch, node, wait_until, tmp_path, as_bag):
    source, poses = tmp_path / "bag" if as_bag else "demo", []
    if as_bag:
        assert rgbd_tracker(["convert", "demo", str(source), "--fixed-frame", "odom", "--end", "20"]) == 0
    node.create_subscription(PoseStamped, "rgbd_tracker/pose", poses.append, 10)
    launch("playback", f"bag:={source}", start_box(), "fixed_frame:=odom")
    wait_until(lambda: poses)
    assert poses[0].header.frame_id == "odom"
    assert xyz(poses[0].pose.position) == pytest.approx(Scene("occlusion", poses=True)[0].position, abs=0.05)
