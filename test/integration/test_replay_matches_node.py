"""What `track` stores is what the running node publishes."""

import csv
import sys
import time

import pytest
from rosbags.rosbag2 import Reader

from rgbd_tracker_ros.cli.main import main
from rgbd_tracker_ros.recordings.bags.writer import camera_bag_writer
from rgbd_tracker_ros.recordings.scene import SceneRecording
from rgbd_tracker_ros.simulation import Scene


def test_track_gives_the_running_nodes_messages(ros, spawn, tmp_path):
    from diagnostic_msgs.msg import DiagnosticArray
    from rclpy.serialization import deserialize_message
    from vision_msgs.msg import Detection2DArray

    recording, bag = SceneRecording(Scene("occlusion", size=(320, 240)), "occlusion"), tmp_path / "bag"
    with camera_bag_writer(bag) as write:
        for capture in recording.captures():
            write(capture._replace(stamp=capture.stamp + 1_700_000_000 * 10**9))
    box = ",".join(map(str, recording.start))
    for name in ("result.csv", "result.mcap"):
        assert main(["track", str(bag), "--box", box, "--out", str(tmp_path / name)]) == 0

    node, types = ros.create_node("listener"), {"detections": Detection2DArray, "state": DiagnosticArray}
    heard = {name: [] for name in types}
    subscriptions = [
        node.create_subscription(types[name], f"/rgbd_tracker/{name}", heard[name].append, 200) for name in types
    ]

    def spin_until(done):
        deadline = time.monotonic() + 120
        while not done():
            assert time.monotonic() < deadline, {name: len(messages) for name, messages in heard.items()}
            ros.spin_once(node, timeout_sec=0.05)

    def start(name, *parameters):
        options = [word for parameter in parameters for word in ("-p", parameter)]
        spawn([sys.executable, "-m", f"rgbd_tracker_ros.ros.{name}", "--ros-args", *options])

    start("tracker", f"target:={box}")
    spin_until(lambda: all(node.count_publishers(subscription.topic_name) for subscription in subscriptions))
    start("player", f"source:={bag}", "speed:=0.0", "answers:=rgbd_tracker/detections")
    spin_until(lambda: all(len(messages) == recording.length for messages in heard.values()))

    with Reader(tmp_path / "result.mcap") as reader:
        for name, type_ in types.items():
            messages = reader.messages(reader.topics[f"/rgbd_tracker/{name}"].connections)
            assert [deserialize_message(data, type_) for _, _, data in messages] == heard[name]
    rows = list(csv.DictReader((tmp_path / "result.csv").read_text().splitlines()))
    assert [row["state"] for row in rows] == [report.status[0].message for report in heard["state"]]
    assert {"visible", "occluded"} <= {row["state"] for row in rows}
    widths = [detection.bbox.size_x for message in heard["detections"] for detection in message.detections]
    assert [float(row["w"]) for row in rows if row["w"] != "nan"] == pytest.approx(widths, abs=0.0051)
