"""What the launch files start beside the tracker: a camera's driver, and RViz."""

import shutil
import signal
from pathlib import Path

import pytest

pytest.importorskip("ros2launch", reason="launch, launch_ros and the ros2 command are not on PyPI: source ROS 2")

import yaml

from rgbd_tracker_ros.recordings import open_recording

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
    ("arguments", "frame", "y_down", "depth", "info"),
    [
        ("camera:=kinect", "kinect_rgb", True, "kinect/depth_registered/image_raw", "kinect/rgb/camera_info"),
        ("camera:=kinect2 fixed_frame:=odom", "odom", False, "kinect2/qhd/image_depth_rect", "kinect2/qhd/camera_info"),
        ("camera:=oak", "oak", False, "oak/stereo/image_raw", "oak/rgb/camera_info"),
        ("bag:=demo", next(open_recording("demo").captures()).frame_id, True, "depth/image", "rgb/camera_info"),
        ("bag:=demo fixed_frame:=odom", "odom", True, "depth/image", "rgb/camera_info"),
    ],
)
def test_rviz_opens_in_a_frame_that_the_poses_can_be_shown_in(
    launch, install_driver, wait_until, arguments, frame, y_down, depth, info
):
    notes = install_driver("rviz2", "rviz2")
    launch("tracker", "rviz:=true", "name:=front", *arguments.split())
    wait_until(notes.exists)
    command, config = notes.read_text().split("\n", 1)
    remappings = {f"rgbd_tracker/{name}:=front/{name}" for name in ("pose", "markers", "points", "select_point_3d")}
    assert {*remappings, f"depth/image:={depth}", f"/depth/camera_info:={info}"} <= set(command.split())
    view = yaml.safe_load(config)["Visualization Manager"]["Views"]["Current"]
    assert f"-f {frame} " in command and (view["Pitch"] < 0) == y_down


def test_the_users_own_dds_profile_is_kept(launch, install_driver, wait_until, tmp_path):
    notes = install_driver(*DRIVERS["kinect"][:2])
    own = shutil.copy(Path(__file__).parents[2] / "config" / "fastdds.xml", tmp_path / "own.xml")
    launch("live", "camera:=kinect", FASTRTPS_DEFAULT_PROFILES_FILE=str(own))
    wait_until(notes.exists)
    assert notes.read_text().startswith(str(own))
