"""`check`: telling a match from a difference, in tables and in bags."""

import csv
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from commands import BOX, rows_of, run
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader
from sample_recordings import camera, write_bag

from rgbd_tracker_ros import Box
from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.recordings import SourceOptions
from rgbd_tracker_ros.replay.run import Settings
from rgbd_tracker_ros.replay.settings import read_settings, write_settings
from rgbd_tracker_ros.replay.tables import StoredTable
from rgbd_tracker_ros.targets import NEAREST, Point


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


@pytest.mark.skipif(not shutil.which("rgbd-tracker"), reason="needs the command on the path")
def test_the_manuals_pytest_recipe(bag, stored, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "replay-testing.md").read_text("utf-8")
    (tmp_path / "test_replay.py").write_text(re.search(r"```python\n(import subprocess.*?)```", manual, re.DOTALL)[1])
    for name, result in (("same", stored), ("changed", edited(stored, 5, x=9))):
        shutil.copytree(bag, tmp_path / "bags" / name)
        (tmp_path / "bags" / f"{name}.csv").write_text(result)
    command = [sys.executable, "-m", "pytest", "-p", "no:launch_testing", "-p", "no:launch_ros"]  # as in setup.cfg
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in printed
    assert "frame 5: primary has the box" in printed
