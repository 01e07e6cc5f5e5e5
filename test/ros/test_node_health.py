"""The node explains every silence, and leaves quietly."""

import re
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest
import yaml

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from diagnostic_msgs.msg import DiagnosticStatus
from node_rig import BEST_EFFORT, START, messages_for, open_rig
from sensor_msgs.msg import Image
from toys import on, walk, walker
from vision_msgs.msg import Detection2D

from rgbd_tracker_ros.ros.tracker.settings import declarations

rig = pytest.fixture(open_rig)


ROOT = Path(__file__).parents[2]


def explained(rig, words, meanwhile=None):
    """Reports come once a second, so the third is within three seconds however loaded the machine is."""
    status = rig.diagnosis(words, meanwhile)
    assert rig.reports_waited <= 3 and words in rig.log()
    return status


def test_missing_and_silent_publishers_even_before_simulated_time_starts(rig):
    rig.create_publisher(Image, "left/rgbd_tracker/overlay", 1)  # another tracker
    rig.create_subscription(Detection2D, "left/rgbd_tracker/select_box", print, 1)
    rig.plug_in(color=(Image, "kinect/color"), depth=(Image, "kinect/depth")).start(use_sim_time=True)
    status = explained(rig, f"no publisher on {rig.get_namespace()}/rgb/image")
    assert status.level == DiagnosticStatus.ERROR and f"{rig.get_namespace()}/kinect/color" in status.message
    assert "rgbd_tracker/overlay" not in status.message
    rig.plug_in().connected()
    status = explained(rig, "no images arrive", lambda index: rig.publish(*messages_for(walk(index))[:2], None))
    assert "depth/image" in status.message and "config/fastdds.xml" in status.message


def test_a_silence_is_first_logged_when_a_paused_bag_would_have_been_resumed(rig):
    rig.plug_in().start().until(lambda: "no images arrive" in rig.log())
    ready, warned = (float(re.search(rf"\[([\d.]+)\].*{words}", rig.log())[1]) for words in ("Ready", "no images"))
    assert warned - ready > 1.5


def test_incompatible_qos_then_no_target_then_all_well(rig):
    def publish(index):
        rig.publish(*messages_for(walk(0, time.time())))

    rig.plug_in(BEST_EFFORT).start(reliability="reliable")
    explained(rig, "incompatible QoS", publish)
    rig.set(reliability="auto")
    explained(rig.connected(), "no target yet", publish)
    rig.set(target=START)
    status = rig.diagnosis("primary is visible", publish)
    figures = {value.key: value.value for value in status.values}
    assert status.level == DiagnosticStatus.OK
    assert 1 < float(figures["rate_hz"]) < 35 and 0 < float(figures["latency_ms"]) < float(figures["age_ms"])


def test_bad_stamps_and_unregistered_depth(rig):
    stamps = count(100, 1 / 30)

    def publisher(change):
        def publish(_):
            info, color, depth = messages_for(walk(0, next(stamps)))
            change(color.header, depth.header)
            rig.publish(info, color, depth)

        return publish

    def zero(*headers):
        for header in headers:
            header.stamp.sec = header.stamp.nanosec = 0

    rig.plug_in().start(target=START).connected()
    late = publisher(lambda _, depth: setattr(depth.stamp, "sec", depth.stamp.sec + 50))
    assert re.search(r"differ by (499|500)\d\d ms", explained(rig, "too far apart", late).message)
    explained(rig, "rgb/image are zero", publisher(lambda color, _: zero(color)))
    explained(rig, "depth/image are zero", publisher(zero))
    unregistered = publisher(lambda _, depth: setattr(depth, "frame_id", "depth_optical"))
    assert "camera_info" in explained(rig, "depth is not registered", unregistered).message
    assert not any(rig.stamps("detections"))  # a recording may begin at zero, so the first such pair passes
    rig.set(assume_registered=True)
    rig.diagnosis("primary is visible", unregistered)


@pytest.mark.parametrize("buffers", [1, 3])
def test_a_driver_that_repeats_old_frames_gets_no_answers_and_an_error(rig, buffers):
    rig.listen("pose")
    rig.plug_in().start(target=START).connected().play(range(5))
    status = rig.diagnosis("repeat", lambda index: rig.publish(*messages_for(walk(4 - index % buffers))))
    assert status.level == DiagnosticStatus.ERROR and len(rig.heard["pose"]) == len(rig.heard["detections"]) == 5
    assert on(rig.play([5])["primary"], walker(5))


def test_a_transport_whose_messages_are_not_installed_is_named(rig):
    if find_spec("foxglove_msgs"):
        pytest.skip("this machine has that package")
    assert "foxglove-msgs" in explained(rig.start(color_transport="foxglove"), "needs foxglove_msgs").message


def test_frames_that_go_missing_name_the_drivers_profile(rig):
    rig.plug_in().start(target=START).connected()
    status = explained(rig, "frames go missing", lambda index: index % 3 and rig.show(walk(index)))
    assert "driver" in status.message and "FASTRTPS_DEFAULT_PROFILES_FILE" in status.message


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_end_both_nodes_quietly_in_mid_stream(rig, number):
    rig.start()
    player = rig.launch("player", loop=True, speed=0, answers="rgbd_tracker/detections")
    rig.until(lambda: len(rig.heard["detections"]) > 10)
    for name, process in (("tracker", rig.process), ("player", player)):
        process.send_signal(number)
        process.send_signal(number)
        assert process.wait(20) == 0
        assert all(line.startswith(("[INFO]", "[WARN]")) for line in rig.log(name).splitlines())


HANGS_AS_IT_CLOSES = """
import atexit, ctypes, os, signal
from rclpy.node import Node
from rgbd_tracker_ros.ros import process

def hang(*_):
    while True:
        ctypes.PyDLL(None).pause()  # keeps the GIL

def work():
    node = Node("stuck")
    node.create_timer(0.1, lambda: os.kill(os.getpid(), signal.SIGTERM))
    %s

process.EXIT_TIMEOUT = 1
process.run(work)
"""


@pytest.mark.parametrize("work", ["node.destroy_node = hang; process.spin(node)", "atexit.register(hang)"])
def test_a_node_ends_even_if_the_middleware_hangs_as_it_closes(ros_environment, spawn, work):
    assert spawn([sys.executable, "-c", HANGS_AS_IT_CLOSES % work]).wait(30) == -signal.SIGALRM


@pytest.mark.parametrize("node", ["tracker", "player", "follower", "demo"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_the_first_slow_import_ends_a_node_quietly(ros_environment, spawn, node, number):
    process = spawn([sys.executable, "-X", "importtime", "-m", f"rgbd_tracker_ros.ros.{node}"], stderr=subprocess.PIPE)
    next(line for line in process.stderr if re.search("numpy|rclpy", line))
    process.send_signal(number)
    assert "Traceback" not in process.stderr.read()
    assert process.wait(20) == 0


@pytest.mark.parametrize(
    ("node", "parameters", "cause"),
    [
        ("tracker", {"tracker": "guess"}, "tracker must be one of"),
        ("tracker", {"target": "1,2,0,4"}, "is empty"),
        ("tracker", {"frame_id": "map"}, "fixed_frame:=map"),
        ("player", {"source": "no/such/place"}, "no/such/place"),
    ],
)
def test_bad_parameters_end_a_node_with_the_cause(rig, node, parameters, cause):
    assert rig.launch(node, **parameters).wait(60) == 2
    assert cause in rig.log(node) and "Traceback" not in rig.log(node)


def test_the_shipped_parameters_are_the_defaults_and_the_manual_has_them_all(rig):
    path = ROOT / "config" / "tracker.yaml"
    defaults = {name: default for name, (default, *_) in declarations().items() if "." not in name}
    assert yaml.safe_load(path.read_text())["/**"]["ros__parameters"] == defaults
    assert [name for name in defaults if f"| `{name}` |" not in (ROOT / "docs" / "node.md").read_text()] == []
    assert on(rig.plug_in().start("--params-file", str(path), target=START).connected().play([0])["primary"], walker(0))
