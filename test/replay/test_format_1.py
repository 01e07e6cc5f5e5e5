"""Results that release 0.1.0 stored open whole.

It wrote format_1/ with `track BAG --box 20,46,19,32 --box 0,0,30,25 --tracker depth_context --beta 2 --out NAME`,
where BAG held `sample_recordings.camera(range(3))`.
"""

import csv
import math
from dataclasses import replace
from pathlib import Path

import pytest
from sample_recordings import camera, write_bag

from rgbd_tracker_ros.cli.check import open_result
from rgbd_tracker_ros.cli.main import main
from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.recordings import open_recording
from rgbd_tracker_ros.replay.bags import result_bag_writer
from rgbd_tracker_ros.replay.run import Settings, replay

FOLDER = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("name", ["result.csv", "result.jsonl", "result.mcap"])
def test_every_value_and_setting_is_read(name):
    stored = open_result(FOLDER / name)
    settings = stored.settings
    assert settings.starts == [(20, 46, 19, 32), (0, 0, 30, 25)]
    assert (settings.tracker, settings.parameters, len(settings.machine)) == ("depth_context", {"beta": 2}, 8)
    rows = list(csv.DictReader((FOLDER / "result.csv").read_text().splitlines()))
    assert len(rows) == 6
    for entry, row in zip(stored, rows, strict=True):
        assert (entry.frame, entry.id, entry.state) == (int(row["frame"]), row["id"], row["state"])
        assert entry.stamp == pytest.approx(float(row["stamp"]), abs=1e-6)
        assert entry.box == pytest.approx([float(row[side]) for side in "xywh"], abs=0.006)
        for fraction in ("confidence", "occluded_fraction"):
            assert entry.values[fraction] == pytest.approx([float(row[fraction])], abs=0.001)
        for vector in ("position", "size"):
            assert entry.values[vector] == pytest.approx([float(row[f"{vector}_{axis}"]) for axis in "xyz"], abs=1e-4)
        if entry.frame and entry.id == "primary":  # a bag has it along the target's own axes
            speed = math.hypot(*(float(row[f"velocity_{axis}"]) for axis in "xyz"))
            assert math.hypot(*entry.values["velocity"]) == pytest.approx(speed, abs=1e-3)
        assert "predicted" not in entry.values
        assert name != "result.mcap" or entry.values["mask"].any()


@pytest.mark.parametrize(("size", "status"), [({}, 0), ({"size": (1, 1, 1)}, 1)])
def test_a_bag_whose_boxes_lie_along_the_cameras_axes_is_compared_with_such_boxes(tmp_path, size, status):
    bag, settings = write_bag(tmp_path / "bag", camera(range(3))), Settings([Box(20, 46, 19, 32)])
    with result_bag_writer(tmp_path / "result.mcap", settings) as write:
        for step in replay(open_recording(bag).captures(), settings):
            (one,) = step.sightings
            unturned = replace(one.estimate, surface=None, motion=one.estimate.motion._replace(**size))
            write(step._replace(sightings=[one._replace(estimate=unturned)]))
    assert main(["check", str(bag), "--against", str(tmp_path / "result.mcap")]) == status
