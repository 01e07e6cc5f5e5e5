"""`track`, `check` and `convert`, as users run them."""

import csv
import json
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from xml.etree import ElementTree

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader
from sample_recordings import EPOCH, PERIOD, assert_same_pixels, camera, shots, tf_message, write_bag, write_pictures

from rgbd_tracker_ros import Box, create_tracker
from rgbd_tracker_ros.cli.main import main
from rgbd_tracker_ros.core import Intrinsics, Pose
from rgbd_tracker_ros.recordings import SourceOptions, open_recording
from rgbd_tracker_ros.replay.run import Settings
from rgbd_tracker_ros.replay.settings import read_settings, write_settings
from rgbd_tracker_ros.replay.tables import StoredTable
from rgbd_tracker_ros.simulation import Scene
from rgbd_tracker_ros.targets import NEAREST, Point
from rgbd_tracker_ros.trackers import TRACKERS

COMMAND = [sys.executable, "-m", "rgbd_tracker_ros.cli"]
BOX = ",".join(map(str, shots()[0].box))


def run(*arguments):
    return main([str(argument) for argument in arguments])


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("source") / "bag", camera())


@pytest.fixture(scope="module")
def stored(bag):
    assert run("track", bag, "--box", BOX, "--out", bag.parent / "stored.csv") == 0
    return (bag.parent / "stored.csv").read_text()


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


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "h264"), ("a.webm", "vp8")])
def test_video_is_in_a_browsers_format_whatever_the_sizes(tmp_path, name, codec):
    from rgbd_tracker_ros.drawing.video import VideoWriter

    with VideoWriter(tmp_path / name, 7.5) as video:
        for size in ((45, 61), (45, 61), (90, 120)):
            video.write(np.full((*size, 3), (200, 100, 30), np.uint8))
    with av.open(str(tmp_path / name)) as file:
        frames = list(file.decode(video=0))
        assert (file.streams[0].codec_context.name, frames[0].format.name) == (codec, "yuv420p")
    assert [frame.time for frame in frames] == pytest.approx([0, 1 / 7.5, 2 / 7.5], abs=1e-3)
    np.testing.assert_allclose(frames[2].to_ndarray(format="bgr24").mean((0, 1)), (200, 100, 30), atol=6)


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


@pytest.mark.parametrize("name", ["result", "result.mcap", "result.db3"])
def test_check_reads_a_result_bag_and_its_settings(bag, tmp_path, capsys, name):
    options = "--box", BOX, "--box", "0,0,30,25", "--tracker", "constrained"
    assert run("track", bag, *options, "--out", tmp_path / name) == 0
    assert run("check", bag, "--against", tmp_path / name, "--pixels", 0, "--metres", 0) == 0
    assert run("check", bag, "--against", tmp_path / name, "--box", "90,60,30,25") == 1
    assert re.search("frame 0: primary has the box 90,60,30,25.*; 2 is in the stored result", capsys.readouterr().out)
    assert run("check", write_bag(tmp_path / "shorter", camera(range(10))), "--against", tmp_path / name) == 1
    assert "frame 10: primary is in the stored result" in capsys.readouterr().out


def test_a_result_bag_that_was_cut_short_differs_and_says_so_once(bag, tmp_path, caplog):
    path = tmp_path / "result.db3"
    assert run("track", bag, "--box", BOX, "--out", path) == 0
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 // 4096 * 4096])
    assert run("check", bag, "--against", path) == 1
    assert caplog.text.count("cut short") == 1


def test_check_refuses_a_bag_or_a_folder_without_results(bag, tmp_path, capsys):
    for against, cause in ((bag, "holds no result"), (tmp_path, "holds no bag"), ("absent.mcap", "does not exist")):
        assert run("check", bag, "--against", against) == 2
        assert cause in capsys.readouterr().err


def test_several_targets_a_box_over_the_edge_and_a_point(bag, tmp_path, capsys):
    x, y = shots()[0].box.centre
    assert run("track", bag, "--point", f"{x},{y}", "--box", "-5,0,30,25") == 0
    (path := tmp_path / "printed.csv").write_text(capsys.readouterr().out)
    rows = rows_of(path)
    assert [row["id"] for row in rows] == ["primary", "2"] * 12
    assert Box(*(float(rows[0][name]) for name in "xywh")).overlap(shots()[0].box) > 0.5
    assert run("check", bag, "--against", path) == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give --box"),
        (["--box", "1,2"], "expected X,Y,W,H"),
        (["--box", "nearest"], "expected X,Y,W,H"),
        (["--point", "1,2,3,4"], "expected X,Y;"),
        (["--box", "500,0,9,9"], "outside the 160x120 image"),
        (["--box", BOX, "--tracker", "constrained", "--learning-rate", "7"], "learning_rate must be"),
        (["--box", BOX, "--rate", "0"], "rate must be"),
        (["--box", BOX, "--depth-scale", "1000"], "metres in one unit"),
        (["--box", BOX, "--start", "12"], "frames 0 to 11"),
        (["--box", BOX, "--start", "5", "--end", "4"], "comes before"),
        (["--box", BOX, "--fixed-frame", "odom"], "TF has no frame 'odom'"),
        (["--box", BOX, "--out", "a.xlsx"], "must end in .csv"),
        (["--box", BOX, "--out", "a.csv", "--video", "a.avi"], "must end in .mp4"),
        (["--box", BOX, "--out", "a/b.csv", "--masks", "a"], "overlap"),
        (["--box", BOX, *["--point", "1,1"] * 16], "16 targets is the limit"),
    ],
)
def test_bad_input_exits_2_names_the_cause_and_writes_nothing(bag, tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert run("track", bag, *arguments) == 2
    printed = capsys.readouterr()
    assert cause in printed.err
    assert not printed.out
    assert not list(tmp_path.iterdir())


def test_no_command_overwrites_an_input_or_a_bag(bag, stored, tmp_path):
    pictures, file = write_pictures(tmp_path / "pictures"), bag / "bag.mcap"
    (pictures / "groundtruth.csv").write_text(BOX)
    (tmp_path / "link.csv").symlink_to(file)
    (tmp_path / "other.mcap").write_text("somebody's recording")
    (pictures / "intrinsics.json").write_text('{"fx": 130, "fy": 130, "cx": 80, "cy": 60}')
    shutil.copy(file, tmp_path / "renamed.xml")
    before = contents(tmp_path), contents(bag.parent)
    for arguments in (
        ("track", bag, "--box", BOX, "--out", bag),
        ("track", bag, "--box", BOX, "--out", file),
        ("track", file, "--box", BOX, "--out", tmp_path / "link.csv"),
        ("track", bag, "--box", BOX, "--out", tmp_path / "other.mcap"),
        ("track", pictures, "--masks", pictures / "depth"),
        ("track", pictures, "--out", pictures / "groundtruth.csv"),
        ("check", bag, "--against", bag.parent / "stored.csv", "--junit", bag.parent / "stored.csv"),
        *(
            ("check", bag, "--against", bag.parent / "stored.csv", "--junit", path)
            for path in (
                tmp_path / "other.mcap",
                tmp_path / "renamed.xml",
                pictures / "depth/1.png",
                bag / "metadata.yaml",
            )
        ),
        ("track", bag, "--box", BOX, "--out", pictures / "groundtruth.csv"),
        ("evaluate", "scene:occlusion", "--json", pictures / "intrinsics.json"),
        ("convert", file, bag),
        ("convert", bag, pictures),
    ):
        assert run(*arguments) == 2, arguments
    assert (contents(tmp_path), contents(bag.parent)) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_result(tmp_path, stop):
    source, outputs = write_pictures(tmp_path / "source"), tmp_path / "outputs"
    for number in range(13, 3000):
        for channel in ("color", "depth"):
            (source / f"{channel}/{number}.png").symlink_to("12.png")
    options = ["--box", BOX, "--out", outputs / "a.csv", "--video", outputs / "a.mp4", "--masks", outputs / "masks"]
    with subprocess.Popen(
        [*COMMAND, "track", source, *options],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
    ) as process:
        while process.poll() is None and not list(outputs.glob(".*/masks/000003.png")):
            time.sleep(0.01)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode not in (0, 1, 2)
    left = [path.name for path in outputs.iterdir()]
    assert all(name.startswith(".unfinished") for name in left) if stop == signal.SIGKILL else not left


def elsewhere(text):
    return re.sub(r"machine=\w+", "machine=0123abcd", text)


def edited(text, frame, **cells):
    rows = list(csv.reader(text.splitlines()))
    for name, change in cells.items():
        column = rows[0].index(name)
        rows[frame + 1][column] = str(change if isinstance(change, str) else float(rows[frame + 1][column]) + change)
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        (lambda text: edited(text, 5, x=1.5), 0, "matches"),
        (lambda text: edited(text, 5, x=9), 1, "in 1 frame,.*\n  frame 5: primary has the box .* moved 9.0"),
        (lambda text: edited(text, 7, state="lost"), 1, "frame 7: primary is visible, but was lost"),
        (lambda text: edited(text, 3, position_z=0.5), 1, "frame 3: primary is 0.500 m from"),
        (
            lambda text: "".join(text.splitlines(True)[:-2]),
            1,
            "in 2 frames.*\n  frame 10: primary is not in the stored",
        ),
        (lambda text: text + "12" + text.splitlines()[-1][2:], 1, "frame 12: .* not in the replay"),
        (lambda text: elsewhere(text), 0, "matches"),
        (lambda text: elsewhere(edited(text, 5, position_z=0.19)), 1, "0.190 m from.*\n.*another processor"),
        *(
            (lambda text, name=name: edited(text, 5, **{name: -0.05}), 1, f"frame 5: primary has the {name[:4]}")
            for name in ("confidence", "occluded_fraction", "velocity_y", "size_x", "stamp")
        ),
        (lambda text: edited(text, 5, position_x="nan"), 1, "has a position, but had none"),
        (lambda text: edited(text, 5, predicted_x="1", predicted_y="1", predicted_z="1"), 1, "has no prediction"),
        (lambda text: text + text.splitlines()[-1], 1, "frame 11: .* twice"),
        (lambda text: edited(text, 4, y="1O"), 2, "result.csv, line 6: '1O' is not a number"),
        (lambda text: edited(text, 4, y="nan"), 2, "line 6: .* needs all of x, y, w and h"),
        (lambda text: edited(text, 4, state="gone"), 2, "line 6: the state must be one of"),
        (lambda text: text.replace("format=1", "format=3"), 2, "line 2: .* format 2, not 3"),
        (lambda text: "", 2, "holds no result"),
    ],
)
def test_check_tells_a_match_from_a_difference_from_bad_input(bag, stored, tmp_path, capsys, change, code, message):
    (tmp_path / "result.csv").write_text(change(stored))
    assert run("check", bag, "--against", tmp_path / "result.csv", "--junit", tmp_path / "junit.xml") == code
    assert re.search(message, "".join(capsys.readouterr()))
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert (suite.get("failures"), suite.get("errors")) == (str(int(code == 1)), str(int(code == 2)))
    assert [bool(re.search(message, fault.text)) for fault in suite.find("testcase")] == [True] * (code > 0)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(",", "\t").replace("nan", "#N/A"),
        lambda text: text.replace(",", " "),
        lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";")).replace("nan", ""),
        lambda text: "Run of 3 May,,\n,,\n" + text.replace("frame,stamp,id,state", "Frame, Stamp, ID, State") + ",,,\n",
        lambda text: re.sub(r"1700000000\.\d+", "1.7E+09", text),
        lambda text: "\n".join(text.splitlines()[:1] + text.splitlines()[:0:-1]),
        lambda text: "\n".join(",".join(f'"{cell}"' for cell in line.split(",")[::-1]) for line in text.splitlines()),
    ],
)
def test_a_result_survives_a_spreadsheet(bag, stored, tmp_path, save):
    (tmp_path / "clean.csv").write_text(stored)
    (tmp_path / "saved.csv").write_bytes(save(stored).encode())
    clean, saved = StoredTable(tmp_path / "clean.csv"), StoredTable(tmp_path / "saved.csv")
    assert ([entry[:5] for entry in saved], saved.settings) == ([entry[:5] for entry in clean], clean.settings)
    assert run("check", bag, "--against", tmp_path / "saved.csv") == 0


@given(st.lists(st.tuples(st.integers(0, 600), st.text(',;\t "\n\r-.0e{}=&/%', max_size=3)), max_size=4))
def test_a_damaged_result_is_read_or_refused(stored, tmp_path_factory, changes):
    for place, text in changes:
        stored = stored[:place] + text + stored[place + 1 :]
    (path := tmp_path_factory.getbasetemp() / "damaged.csv").write_text(stored)
    with suppress(ValueError):
        assert all(entry.frame >= 0 for entry in StoredTable(path))


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda text: edited(text, 5, x=3, state="partly_occluded", velocity_x=1), 0),
        (lambda text: edited(text, 5, x=50), 0),
        (lambda text: edited(edited(text, 5, x=50), 6, state="lost"), 1),
        (lambda text: "".join(text.splitlines(True)[:-1]), 1),
    ],
)
def test_the_loose_comparison_is_there_when_asked_for(bag, stored, tmp_path, change, code):
    (tmp_path / "result.csv").write_text(change(stored))
    assert run("check", bag, "--against", tmp_path / "result.csv", "--loose") == code


@pytest.mark.parametrize(
    ("topic", "change", "message"),
    [
        ("odometry", lambda one: setattr(one.twist.twist.linear, "x", 9.0), "velocity"),
        ("detections_3d", lambda one: setattr(one.detections[0].bbox.size, "x", 9.0), "oriented size"),
        ("state", lambda one: setattr(one.status[0].values[0], "value", "0.1"), "confidence"),
        ("pose", lambda one: setattr(one.pose.position, "z", 9.0), "pose"),
        ("labels", lambda one: setattr(one, "data", np.roll(one.data, 4)), "mask that differs"),
    ],
)
def test_check_compares_all_that_a_result_bag_holds(bag, tmp_path, capsys, topic, change, message):
    assert run("track", bag, "--box", BOX, "--end", 2, "--out", tmp_path / "result") == 0
    with AnyReader([tmp_path / "result"]) as reader:
        messages = [(link.topic, reader.deserialize(data, link.msgtype)) for link, _, data in reader.messages()]
    change([one for name, one in messages if name == f"/rgbd_tracker/{topic}"][1])
    assert run("check", bag, "--against", write_bag(tmp_path / "changed", messages)) == 1
    assert re.search(f"in 1 frame.*\n  frame 1: primary has (the|a) {message}", capsys.readouterr().out)


def test_checks_video_shows_the_stored_box_and_marks_the_frame_that_differs(bag, stored, tmp_path):
    (tmp_path / "result.csv").write_text(edited(stored, 5, x=70))
    assert run("check", bag, "--against", tmp_path / "result.csv", "--video", tmp_path / "a.mp4") == 1
    with av.open(str(tmp_path / "a.mp4")) as file:
        images = [frame.to_ndarray(format="bgr24").astype(int) for frame in file.decode(video=0)]
    assert [np.mean(image[:, 0, 2] - image[:, 0, 0]) > 80 for image in images] == [n == 5 for n in range(12)]
    box = Box(*(float(rows_of(tmp_path / "result.csv")[5][name]) for name in "xywh"))
    edge = box.slices()[0], round(box.x)
    assert images[5][edge].mean() > images[4][edge].mean() + 30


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


@pytest.mark.parametrize("out", ["a.db3", "a.mcap"])
def test_a_disk_that_takes_no_more_gives_a_message_and_leaves_nothing(bag, tmp_path, out):
    process = subprocess.run(
        [*COMMAND, "convert", bag, tmp_path / out],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
    )
    assert (process.returncode, process.stderr.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])


def test_settings_of_format_1_stay_readable():
    text = (
        "format=1&tracker=constrained&start=1.5/2/30/40&start=7/8&start=nearest&constrained.padding=2.5"
        "&color_topic=/a%2C+b&assume_registered=True&rate=7.5&intrinsics=500/501/320/240.5&machine=0123abcd"
    )
    options = SourceOptions(
        color_topic="/a, b", assume_registered=True, rate=7.5, intrinsics=Intrinsics(500, 501, 320, 240.5)
    )
    settings = Settings(
        [Box(1.5, 2, 30, 40), Point(7, 8), NEAREST], "constrained", {"padding": 2.5}, options, "0123abcd"
    )
    assert (read_settings(text), write_settings(settings)) == (settings, text)


@pytest.mark.parametrize("name", ["bag", "bag.v2", "bare.mcap", "BARE.DB3"])
def test_convert_keeps_every_pixel_and_the_result(tmp_path, name):
    source, bag = write_pictures(tmp_path / "pictures"), tmp_path / "l'été #1?" / name
    assert run("convert", source, bag, "--intrinsics", "130,130,80,60") == 0
    assert_same_pixels(open_recording(bag))
    first = next(open_recording(bag).captures())
    assert (first.stamp, first.frame.intrinsics) == (10**9, (130, 130, 80, 60))
    assert run("track", source, "--box", BOX, "--intrinsics", "130,130,80,60", "--out", tmp_path / "a.csv") == 0
    assert run("check", bag, "--against", tmp_path / "a.csv") == 0


def test_convert_keeps_the_order_of_a_recording_that_starts_over(tmp_path):
    frames = [*range(9), *range(9)]
    assert run("convert", write_bag(tmp_path / "looped", camera(frames)), tmp_path / "copy") == 0
    assert_same_pixels(open_recording(tmp_path / "copy"), frames)


@pytest.mark.parametrize("command", ["track", "check", "convert"])
def test_help_loads_nothing_slow(command):
    process = subprocess.run(
        [COMMAND[0], "-X", "importtime", *COMMAND[1:], command, "--help"], capture_output=True, text=True, check=True
    )
    assert "SOURCE" in process.stdout
    assert not re.search(r"\| +(numba|pyfftw|rosbags|av|PIL|tqdm|rclpy)$", process.stderr, re.MULTILINE)


@pytest.mark.skipif(not shutil.which("rgbd-tracker"), reason="needs the command on the path")
def test_the_manuals_pytest_recipe(bag, stored, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "replay-testing.md").read_text("utf-8")
    (tmp_path / "test_replay.py").write_text(re.search(r"```python\n(import subprocess.*?)```", manual, re.DOTALL)[1])
    for name, result in (("same", stored), ("changed", edited(stored, 5, x=9))):
        shutil.copytree(bag, tmp_path / "bags" / name)
        (tmp_path / "bags" / f"{name}.csv").write_text(result)
    printed = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in printed
    assert "frame 5: primary has the box" in printed
