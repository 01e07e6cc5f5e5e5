"""Recordings played into the tracker by `ros2 launch`."""

import signal
import subprocess
import time
from pathlib import Path

import pytest

pytest.importorskip("ros2launch", reason="launch, launch_ros and the ros2 command are not on PyPI: source ROS 2")

import psutil
from geometry_msgs.msg import PoseStamped
from launches import trackers_of
from node_rig import boxes_in, xyz
from sample_recordings import camera as camera_messages
from sample_recordings import write_bag
from vision_msgs.msg import Detection2DArray

from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.cli.main import main as rgbd_tracker
from rgbd_tracker_ros.recordings import open_recording
from rgbd_tracker_ros.simulation import Scene


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "2024 café"
    assert rgbd_tracker(["convert", "demo", str(path)]) == 0
    return path


def start_box():
    return "target:=" + ",".join(map(str, open_recording("demo").start))


def listen(node, namespace):
    answers = []
    node.create_subscription(Detection2DArray, f"{namespace}/rgbd_tracker/detections", answers.append, 1000)
    return answers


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


def test_the_launch_outlives_a_resumer_that_runs_into_its_exit_deadline(launch, wait_until, bag):
    process = launch("playback", f"bag:={bag}", start_box())

    def resumers():
        return [one for one in psutil.Process(process.pid).children() if "player.resume" in " ".join(one.cmdline())]

    wait_until(resumers)
    resumers()[0].send_signal(signal.SIGALRM)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(10)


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
