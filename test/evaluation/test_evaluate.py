"""`rgbd-tracker evaluate`, on small data sets made from the built-in scenes."""

import json
import shutil
import subprocess
import sys
import time
from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path

import cv2
import numpy as np
import pytest
from sample_recordings import ROS1, camera, shots, write_bag

from rgbd_tracker_ros import Box, Frame, create_tracker
from rgbd_tracker_ros.cli.main import main
from rgbd_tracker_ros.evaluation.configs import TrackerConfig, tracker_configs
from rgbd_tracker_ros.evaluation.experiment import list_sources
from rgbd_tracker_ros.evaluation.failures import FailureFinder, ScoredFrame
from rgbd_tracker_ros.evaluation.results import Result, write_submission
from rgbd_tracker_ros.evaluation.runs import Run
from rgbd_tracker_ros.evaluation.scores import Outcome
from rgbd_tracker_ros.simulation import SITUATIONS, Scene

HOSTILE = '<img src=x onerror=alert(1)> & "caf\u00e9"'
TRACKER = "depth_context"


def write_sequence(folder, situation, spoil=lambda number, box: box):
    film = list(Scene(situation, size=(160, 120), rate=8))
    for number, shot in enumerate(film, 1):
        for name, pixels in (
            ("color", shot.frame.color),
            ("depth", shot.frame.depth),
            ("mask", shot.mask * np.uint8(255)),
        ):
            (folder / name).mkdir(parents=True, exist_ok=True)
            cv2.imencode(".png", pixels)[1].tofile(folder / name / f"{number:08d}.png")
    boxes = [spoil(number, shot.box) or [np.nan] * 4 for number, shot in enumerate(film)]
    np.savetxt(folder / "groundtruth.txt", boxes, "%g", ",")
    (folder / "sequence").write_text("fps=8\nfx={}\nfy={}\ncx={}\ncy={}\n".format(*film[0].frame.intrinsics))


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("data set")
    write_sequence(root / "hidden", "occlusion")
    write_sequence(root / HOSTILE, "look_alike", lambda number, box: None if 3 <= number < 7 else box)
    shutil.copytree(root / "hidden", root / "unlabelled")
    (root / "unlabelled" / "groundtruth.txt").write_text((root / "hidden" / "groundtruth.txt").read_text().split()[0])
    return root


@pytest.fixture(scope="module")
def outputs(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    options = "--report", folder / "r.html", "--json", folder / "r.json", "--submission", folder / "boxes"
    sweep = "--sweep", "growth-tolerance=0.001:0.028:0.027"
    assert main(list(map(str, ["evaluate", dataset, "--tracker", TRACKER, "--jobs", 2, *sweep, *options]))) == 0
    return folder


def results(outputs):
    return {entry["name"]: entry for entry in json.loads((outputs / "r.json").read_text())["results"]}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def test_the_submission_holds_the_corners_of_the_trackers_boxes(outputs):
    first, *film = Scene(size=(160, 120), rate=8)
    tracker = create_tracker(TRACKER)
    tracker.start(first.frame, first.box)
    boxes = np.array([first.box, *(tracker.update(shot.frame).box or [np.nan] * 4 for shot in film)])
    boxes[:, 2:] += boxes[:, :2]
    for name in ("hidden", "unlabelled"):
        path = outputs / "boxes" / TRACKER / f"{name}.txt"
        np.testing.assert_allclose(np.loadtxt(path, delimiter=","), boxes, atol=0.006)


def test_a_frame_without_a_box_is_submitted_as_nan(tmp_path):
    write_submission(
        tmp_path, [Result(TrackerConfig(TRACKER, {}), {"cup": Run(range(2), {0: Box(1, 2, 3, 4.5), 1: None})})]
    )
    assert (tmp_path / TRACKER / "cup.txt").read_text() == "1.00,2.00,4.00,6.50\nNaN,NaN,NaN,NaN\n"


def test_only_labelled_sequences_are_scored(outputs):
    entry = results(outputs)[TRACKER]
    overall, sequences = entry["overall"], entry["sequences"]
    assert sequences["unlabelled"]["success"] is None and sequences["unlabelled"]["mean_ms"] > 0
    assert overall["success"] == pytest.approx((sequences["hidden"]["success"] + sequences[HOSTILE]["success"]) / 2)
    assert sum(overall[name] for name in ("success", "type_1", "type_2", "type_3")) == pytest.approx(1)
    assert sequences[HOSTILE]["type_2"] == pytest.approx(4 / 39)


def test_a_sweep_changes_its_parameter_alone(outputs):
    plain, narrow, default = results(outputs).values()
    assert narrow["parameters"] == {**plain["parameters"], "growth_tolerance": 0.001}
    assert narrow["overall"]["area"] != plain["overall"]["area"] == default["overall"]["area"]


def test_success_is_the_share_of_frames_whose_submitted_box_is_right(dataset, outputs):
    corners = np.loadtxt(outputs / "boxes" / TRACKER / "hidden.txt", delimiter=",")[1:]
    truth = np.loadtxt(dataset / "hidden" / "groundtruth.txt", delimiter=",")[1:]
    low, high = np.maximum(corners[:, :2], truth[:, :2]), np.minimum(corners[:, 2:], truth[:, :2] + truth[:, 2:])
    common = (high - low).clip(0).prod(1)
    overlaps = common / ((corners[:, 2:] - corners[:, :2]).prod(1) + truth[:, 2:].prod(1) - common)
    right = (overlaps >= 0.5) | (np.isnan(corners[:, 0]) & np.isnan(truth[:, 0]))
    assert results(outputs)[TRACKER]["sequences"]["hidden"]["success"] == pytest.approx(right.mean())


def figures_of(tmp_path, *arguments):
    assert main(list(map(str, ["evaluate", *arguments, "--tracker", TRACKER, "--json", tmp_path / "r.json"]))) == 0
    return results(tmp_path)[TRACKER]["sequences"]


def test_bags_are_scored_on_their_labelled_frames_from_the_first_visible_one(tmp_path):
    lines = ["0", "nan", *(",".join(map(str, shot.box)) for shot in shots()[2:4]), *"0" * 7, "nan"]
    (tmp_path / "data").mkdir()
    (write_bag(tmp_path / "data/folder", camera()) / "groundtruth.txt").write_text("\n".join(lines))
    write_bag(tmp_path / "data/unlabelled", camera())
    write_bag(tmp_path / "data/file.bag", camera(store=ROS1), "ROS1")
    (tmp_path / "data/file.groundtruth.txt").write_text("\n".join(lines))
    options = "--jobs", 1, "--report", tmp_path / "r.html", "--submission", tmp_path / "boxes"
    figures = figures_of(tmp_path, tmp_path / "data", *options)
    assert {name: (one["success"], one["type_2"]) for name, one in figures.items()} == dict.fromkeys(
        ("file.bag", "folder"), (0.5, 0.5)
    )
    submitted = np.loadtxt(tmp_path / "boxes" / TRACKER / "folder.txt", delimiter=",")
    assert np.isnan(submitted[:, 0]).tolist() == [True] * 2 + [False] * 10
    truth = "--truth", tmp_path / "data/file.groundtruth.txt"
    assert figures_of(tmp_path, tmp_path / "data/unlabelled", *truth, "--end", 10)["unlabelled"]["success"] == 1


def test_workers_end_when_evaluate_is_killed(spawn):
    command = [sys.executable, "-m", "rgbd_tracker_ros.cli", "evaluate", "scene:all", "--tracker", TRACKER, "--jobs", 1]
    process = spawn(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while not any(b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes() for pid in children.read_text().split()):
        time.sleep(0.05)
    time.sleep(1)  # for it to be sent its work
    process.kill()
    assert process.communicate(timeout=120)[0] == ""  # the pipe closes only when every child has gone


def test_the_report_is_complete_and_self_contained_and_names_stay_text(outputs):
    page = Page(outputs / "r.html")
    assert HOSTILE in page.texts and "Success against growth_tolerance" in page.texts
    assert f"{results(outputs)[TRACKER]['overall']['success']:.3f}" in page.texts
    assert sum(tag == "polyline" for tag, _ in page.tags) == 4
    assert sum(attributes.get("class") == "timeline" for _, attributes in page.tags) == 3
    links = [value for _, attributes in page.tags for key, value in attributes.items() if key in ("src", "href")]
    assert all(link.startswith("data:") for link in links)
    assert cv2.imdecode(np.frombuffer(b64decode(links[-1].partition(",")[2]), np.uint8), -1).shape == (270, 720, 3)


def test_a_data_set_without_truth_still_gives_a_report_and_speed(dataset, tmp_path, capsys, caplog):
    assert (
        main(["evaluate", str(dataset / "unlabelled"), "--tracker", TRACKER, "--report", str(tmp_path / "r.html")]) == 0
    )
    assert "mean_ms" in capsys.readouterr().out and "not scored" in caplog.text
    assert "States against the truth" in Page(tmp_path / "r.html").texts


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sweep", "nonsense=1,2"], "no chosen tracker has a parameter 'nonsense'"),
        (["--sweep", "beta=1,99"], "beta must be a number from"),
        *(
            (["--sweep", f"beta{values}"], "a sweep is")
            for values in ("", "=1:2:0", "=2:1:1", "=1:2:1e-12", "=nan:1:1")
        ),
        (["--jobs", "0"], "--jobs must be"),
        (["--report", "list.txt"], "must end in .html"),
    ],
)
def test_bad_options_are_named(dataset, options, cause, capsys):
    assert main(["evaluate", str(dataset), "--tracker", TRACKER, *options]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [("groundtruth.txt", "1,2,3,4\n1,2,x,4", "groundtruth.txt, line 2"), ("sequence", "fps=fast", "sequence, line 1")],
)
def test_a_bad_file_is_named_and_leaves_no_output(dataset, tmp_path, capsys, name, contents, cause):
    shutil.copytree(dataset / "hidden", tmp_path / "data")
    (tmp_path / "data" / name).write_text(contents)
    assert main(["evaluate", str(tmp_path / "data"), "--tracker", TRACKER, "--report", str(tmp_path / "r.html")]) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_sequences_of_one_name_stay_apart(dataset, tmp_path):
    for group in ("a", "b"):
        shutil.copytree(dataset / "hidden", tmp_path / group / "hidden")
    assert list(list_sources(str(tmp_path))) == ["a/hidden", "b/hidden"]
    assert tuple(list_sources("scene:all")) == SITUATIONS


def test_each_tracker_takes_the_parameters_that_it_has():
    configs = tracker_configs([TRACKER, "constrained", TRACKER], {"beta": 2}, {"alpha": [3, 2, 3]})
    assert [config.name for config in configs] == [
        TRACKER,
        "constrained",
        f"{TRACKER} alpha=2",
        f"{TRACKER} alpha=3",
    ]
    assert [config.parameters for config in configs[:3]] == [{"beta": 2}, {}, {"beta": 2, "alpha": 2}]


def test_the_longest_failure_is_pictured_from_its_later_half():
    frame, finder = Frame(np.zeros((4, 4), np.uint8), np.zeros((4, 4), np.uint16)), FailureFinder()
    for number, letter in enumerate("xx.xxxxxx..xxx"):
        finder.add(ScoredFrame(number, frame, None, None, Outcome.MISSED if letter == "x" else Outcome.SUCCESS))
    assert finder.longest()[:5] == (3, 8, 6, 6, Outcome.MISSED)
    assert FailureFinder().longest() is None
