"""`track --pick`, with real mouse events."""

import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from desktop import desktop
from sample_recordings import camera, shots, write_bag

from rgbd_tracker_ros.cli.main import main
from rgbd_tracker_ros.drawing.overlay import target_color

ZOOM = 4  # of a 160-pixel frame


@pytest.fixture
def screen():
    with desktop() as opened:
        yield opened


@pytest.fixture
def picking(screen, spawn, tmp_path):
    """The command, once its window shows frame 2."""
    command = [sys.executable, "-m", "rgbd_tracker_ros.cli", "track", write_bag(tmp_path / "bag", camera())]
    process = spawn(
        [*command, "--pick", "--start", 2, "--out", tmp_path / "picked.csv"],
        env=screen.environment,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
    )
    screen.until(lambda image: np.array_equal(image[:480:ZOOM, :640:ZOOM], shots()[2].frame.color), process)
    return process


def shows(label):
    return lambda image: (image == target_color(label)).all(-1).any()


def test_a_click_and_a_drag_are_shown_then_tracked_and_can_be_repeated(screen, picking, tmp_path):
    x, y = map(int, shots()[2].box.centre)
    screen.send(f"mousemove {x * ZOOM} {y * ZOOM} mousedown 1 mousemove_relative 2 1 mouseup 1")
    image = screen.until(shows(1), picking)[:480:ZOOM, :640:ZOOM]
    assert (image != shots()[2].frame.color).any(-1)[shots()[2].mask].mean() > 0.5
    drag = "mousemove 559 199 keydown shift mousedown 1 mousemove 500 150 mousemove 400 {} mouseup 1 keyup shift"
    screen.send(drag.format(40))
    screen.until(shows(2), picking)
    screen.send(f"key BackSpace {drag.format(80)} key Return")
    options = re.search("To repeat this choice: (.*)", picking.communicate()[1])[1]
    assert (picking.returncode, options) == (0, f"--start 2 --point {x},{y} --box 100,20,40,30")
    assert main(["track", str(tmp_path / "bag"), *options.split(), "--out", str(tmp_path / "typed.csv")]) == 0
    assert (tmp_path / "typed.csv").read_text() == (tmp_path / "picked.csv").read_text()


@pytest.mark.parametrize(("stop", "code"), [("Escape", 2), ("Ctrl-C", 130)])
def test_quitting_writes_nothing(screen, picking, tmp_path, stop, code):
    screen.send("mousemove 9 9 key Return key Escape") if stop == "Escape" else picking.send_signal(signal.SIGINT)
    assert "Traceback" not in picking.communicate()[1]
    assert (picking.returncode, (tmp_path / "picked.csv").exists()) == (code, False)


def test_without_a_display_it_says_what_to_use(monkeypatch, capsys):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert main(["track", "demo", "--pick"]) == 2
    assert "use --box X,Y,W,H, --point X,Y" in capsys.readouterr().err
