"""`picker_node` beside a running tracker, with real mouse events."""

import signal
from itertools import count

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from desktop import desktop
from node_rig import boxes_in, messages_for, open_rig
from sensor_msgs.msg import Image
from toys import BYSTANDER, on, toy_frame, walk, walker

from rgbd_tracker_ros.drawing.overlay import target_color

rig = pytest.fixture(open_rig)
ZOOM = 2  # of a 320-pixel frame


@pytest.fixture
def screen(monkeypatch):
    with desktop() as opened:
        monkeypatch.setenv("DISPLAY", opened.name)
        yield opened


class Live:
    """A camera that runs while the test waits for the window."""

    def __init__(self, rig, screen, picker):
        self.rig, self.screen, self.picker, self.ticks = rig, screen, picker, count()

    def send(self, index, scene=walk):
        frame = scene(index)
        frame.stamp = 100 + next(self.ticks) / 30
        info, color, depth = messages_for(frame)
        depth.header.frame_id = "named_otherwise"
        self.rig.publish(info, color, depth)
        self.rig.settle(1 / 30)

    def until(self, index, condition, scene=walk):
        return self.screen.until(lambda image: self.send(index, scene) or condition(image), self.picker)


def shows_frame(index):
    return lambda image: np.array_equal(image[:480:ZOOM, :640:ZOOM], walk(index).color)


def shows_mask(label):
    return lambda image: (image == target_color(label)).all(-1).any()


def dragging(box):
    return (
        f"mousemove {box.x * ZOOM} {box.y * ZOOM} mousedown 1 mousemove_relative {box.w * ZOOM - 1} {box.h * ZOOM - 1}"
    )


def test_choices_on_a_held_frame_reach_the_tracker_where_their_objects_are_by_then(rig, screen):
    """The picker is told neither the tracker's topics nor its `assume_registered`."""
    rig.plug_in(color=(Image, "eye/color"), depth=(Image, "eye/depth"))
    rig.start("-r", "rgb/image:=eye/color", "-r", "depth/image:=eye/depth", assume_registered=True, history=0.5)
    live = Live(rig, screen, picker := rig.launch("picker"))
    live.until(20, shows_frame(20))
    live.until(0, shows_frame(0))

    screen.send(dragging(walker(0)))
    held = live.until(0, lambda image: (image[:480, :640] == 255).all(-1).sum() > 400)
    for index in range(1, 40):
        live.send(index)
    assert np.array_equal(live.until(40, lambda _: True), held)
    x, y = (round(ZOOM * middle) for middle in BYSTANDER.centre)
    screen.send(f"mouseup 1 mousemove {x} {y} keydown shift click 1 keyup shift")
    live.until(40, lambda image: shows_mask(1)(image) and shows_mask(2)(image))
    assert not boxes_in(rig.heard["detections"][-1])

    screen.send("key Return")
    live.until(40, lambda image: shows_frame(40)(image) and len(boxes_in(rig.heard["detections"][-1])) == 2)
    boxes = boxes_in(rig.heard["detections"][-1])
    assert on(boxes["primary"], walker(40)) and on(boxes["2"], BYSTANDER)

    screen.send(f"{dragging(walker(40))} mouseup 1")
    live.until(40, shows_mask(1))
    for _ in range(10):
        live.send(0, lambda _: toy_frame())
    screen.send("key Return")
    live.until(0, lambda image: not shows_mask(1)(image), lambda _: toy_frame())
    screen.send("key Escape")
    assert picker.wait(20) == 0
    assert rig.log("picker").count("Selected") == 2 and "Traceback" not in rig.log("picker")  # not what has gone


def test_without_a_picture_it_says_why_and_ctrl_c_ends_it(rig, screen):
    rig.process = rig.launch("picker")
    rig.until(lambda: "No picture: no publisher on" in rig.log("picker"))
    assert "/rgbd_tracker: start it, or name yours" in rig.log("picker")
    rig.process.send_signal(signal.SIGINT)
    assert rig.process.wait(20) == 0 and "Traceback" not in rig.log("picker")


def test_without_a_display_it_says_what_to_use(rig, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert rig.launch("picker").wait(60) == 2
    assert "ros2 param set /rgbd_tracker target" in rig.log("picker") and "Traceback" not in rig.log("picker")


def test_a_name_that_no_node_can_have_is_refused(rig, screen):
    assert rig.launch("picker", tracker_node="front-left").wait(60) == 2
    assert "tracker_node must be a node's name" in rig.log("picker")
