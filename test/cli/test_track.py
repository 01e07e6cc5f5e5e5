"""`track`: what it stores, from each kind of start."""

import csv
import json
import re
import subprocess
from dataclasses import fields

import cv2
import numpy as np
import pytest
from commands import BOX, COMMAND, contents, rows_of, run
from rosbags.highlevel import AnyReader
from sample_recordings import EPOCH, PERIOD, camera, shots, tf_message, write_bag

from rgbd_tracker_ros import Box, create_tracker
from rgbd_tracker_ros.core import Pose
from rgbd_tracker_ros.recordings import open_recording
from rgbd_tracker_ros.simulation import Scene
from rgbd_tracker_ros.trackers import TRACKERS


@pytest.mark.parametrize("tracker", TRACKERS)
def test_track_stores_what_the_tracker_says(bag, tmp_path, tracker):
    setting = fields(TRACKERS[tracker])[0]
    value = type(setting.default)((setting.default + setting.metadata["low"]) / 2)
    options = "--box", BOX, "--tracker", tracker, f"--{setting.name.replace('_', '-')}", value
    assert run("track", bag, *options, "--out", tmp_path / "a.csv", "--masks", tmp_path / "masks") == 0
    assert run("track", bag, *options, "--out", tmp_path / "a.jsonl") == 0
    assert (tmp_path / "a.csv").read_text().startswith("frame,stamp,id,state,x,y,w,h,confidence,")
    rows, lines = rows_of(tmp_path / "a.csv"), map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert (rows[1]["stamp"], rows[1]["id"]) == ("1700000000.033333333", "primary")
    direct = create_tracker(tracker, **{setting.name: value})
    for number, (frame, row, line) in enumerate(zip(open_recording(bag), rows, lines, strict=True)):
        estimate = direct.update(frame) if number else direct.start(frame, shots()[0].box)
        for record in (row, line):
            assert (int(record["frame"]), record["state"]) == (number, estimate.state)
            assert [float(record[name]) for name in "xywh"] == pytest.approx(estimate.box, abs=0.0051)
            assert float(record["position_z"]) == pytest.approx(estimate.position[2], abs=1e-4)
        mask = cv2.imread(str(tmp_path / f"masks/{number:06d}.png"), cv2.IMREAD_UNCHANGED)
        np.testing.assert_array_equal(mask, estimate.mask * 255)
    assert run("check", bag, "--against", tmp_path / "a.csv", "--pixels", 0, "--metres", 0) == 0
    assert run("check", bag, "--against", tmp_path / "a.jsonl", "--pixels", 0, "--metres", 0) == 0


@pytest.mark.parametrize(("out", "video"), [("a.csv", "a.mp4"), ("a.mcap", "a.webm"), ("a", "a.mp4")])
def test_results_are_byte_identical_from_process_to_process(bag, tmp_path, out, video):
    def arguments(folder):
        return ["track", bag, "--box", BOX, "--out", folder / out, "--video", folder / video, "--masks", folder / "m"]

    assert run(*arguments(tmp_path / "one")) == 0
    subprocess.run([*COMMAND, *arguments(tmp_path / "other")], check=True)
    assert len(contents(tmp_path / "one")) >= 14
    assert contents(tmp_path / "one") == contents(tmp_path / "other")


def test_a_result_bag_holds_the_nodes_topics(bag, stored, tmp_path):
    assert run("track", bag, "--box", BOX, "--out", tmp_path / "result") == 0
    with AnyReader([tmp_path / "result"]) as reader:
        topics = {name.removeprefix("/rgbd_tracker/"): info for name, info in reader.topics.items()}
        detections = [
            reader.deserialize(data, link.msgtype) for link, _, data in reader.messages(topics["detections"][3])
        ]
    assert {"detections", "detections_3d", "state", "pose", "odometry", "mask"} <= set(topics)
    assert {info.msgcount for name, info in topics.items() if name not in ("/diagnostics", "prediction")} == {12}
    for message, row in zip(detections, csv.DictReader(stored.splitlines()), strict=True):
        assert f"{message.header.stamp.sec}.{message.header.stamp.nanosec:09d}" == row["stamp"]
        assert message.detections[0].bbox.size_x == pytest.approx(float(row["w"]), abs=0.0051)


def test_several_targets_a_box_over_the_edge_and_a_point(bag, tmp_path, capsys):
    x, y = shots()[0].box.centre
    assert run("track", bag, "--point", f"{x},{y}", "--box", "-5,0,30,25") == 0
    (path := tmp_path / "printed.csv").write_text(capsys.readouterr().out)
    rows = rows_of(path)
    assert [row["id"] for row in rows] == ["primary", "2"] * 12
    assert Box(*(float(rows[0][name]) for name in "xywh")).overlap(shots()[0].box) > 0.5
    assert run("check", bag, "--against", path) == 0


@pytest.mark.parametrize("out", ["a.csv", "a.mcap"])
def test_a_range_of_frames_is_stored_with_the_result(bag, tmp_path, out):
    box = ",".join(map(str, shots()[4].box))
    assert run("track", bag, "--box", box, "--start", 4, "--end", 6, "--out", tmp_path / out) == 0
    assert run("check", bag, "--against", tmp_path / out) == 0
    assert run("check", bag, "--against", tmp_path / out, "--end", 7) == 1
    assert out != "a.csv" or [row["frame"] for row in rows_of(tmp_path / out)] == ["4", "5", "6"]


def test_positions_are_in_the_fixed_frame_or_not_given(stored, tmp_path):
    pose = Pose(1, 2, 3, 0, 0.6, 0, 0.8)
    tf = [("/tf", tf_message("odom", "optical", pose, EPOCH + number * PERIOD)) for number in (0, 9)]
    source = write_bag(tmp_path / "moving", [*camera(), *tf])
    for out in ("a.csv", "a.mcap"):
        assert run("track", source, "--box", BOX, "--fixed-frame", "odom", "--out", tmp_path / out) == 0
        assert run("check", source, "--against", tmp_path / out) == 0
    fixed, optical = (
        [[float(row[f"position_{axis}"]) for axis in "xyz"] for row in rows]
        for rows in (rows_of(tmp_path / "a.csv"), csv.DictReader(stored.splitlines()))
    )
    np.testing.assert_allclose(fixed[:10], list(map(pose.apply, optical[:10])), atol=0.03)
    assert np.isnan(fixed[10:]).all()
    with AnyReader([tmp_path / "a.mcap"]) as reader:
        ids = {
            link.topic: reader.deserialize(data, link.msgtype).header.frame_id for link, _, data in reader.messages()
        }
    assert (ids["/rgbd_tracker/pose"], ids["/rgbd_tracker/detections"]) == ("odom", "optical")
    assert run("convert", source, tmp_path / "copy", "--fixed-frame", "odom") == 0
    assert run("check", tmp_path / "copy", "--against", tmp_path / "a.csv") == 0


def test_person_starts_on_a_person(tmp_path):
    assert run("track", "scene:people", "--person", "--end", 1, "--out", tmp_path / "a.csv") == 0
    box = Box(*(float(rows_of(tmp_path / "a.csv")[0][name]) for name in "xywh"))
    assert max(box.overlap(one.box) for one in Scene("people")[0].objects if one.box) > 0.5
    assert run("check", "scene:people", "--against", tmp_path / "a.csv") == 0


@pytest.mark.parametrize("command", ["track", "check", "convert"])
def test_help_loads_nothing_slow(command):
    process = subprocess.run(
        [COMMAND[0], "-X", "importtime", *COMMAND[1:], command, "--help"], capture_output=True, text=True, check=True
    )
    assert "SOURCE" in process.stdout
    assert not re.search(r"\| +(numba|pyfftw|rosbags|av|PIL|tqdm|rclpy)$", process.stderr, re.MULTILINE)
