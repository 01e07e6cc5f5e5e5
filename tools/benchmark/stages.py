"""What happens to a frame before and after the tracker, timed in Python."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count, cycle, repeat

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.frames import Rig, make_frame
from rgbd_tracker_ros.camera.transforms import TransformTree
from rgbd_tracker_ros.core import IDENTITY, Box, Distortion, Frame
from rgbd_tracker_ros.vision.picking import nearest_box, person_box
from rgbd_tracker_ros.vision.segmentation.network import WEIGHTS_FILE, Network, read_weights
from tools.benchmark.inputs import DEPTH_TO_COLOR, LENSES, RATE, SIZES, TF_RATE, Size, footage, named
from tools.benchmark.tables import table
from tools.benchmark.timing import Calls, timed_row

DEPTH_SIZE = 848, 480  # a RealSense's


def stages(options: argparse.Namespace) -> None:
    rows: dict[str, Callable[[Size], Calls]] = {
        f"Registering {named(DEPTH_SIZE)} depth": partial(_registering, None),
        **{f"The same, with `{name}` distortion": partial(_registering, lens) for name, lens in LENSES.items()},
        "`nearest`": partial(_searching, nearest_box, "people", True),
        "`person`, among five": partial(_searching, person_box, "people", True),
        "`person`, with nobody there": partial(_searching, person_box, "table", False),
    }
    table("Stages, by the colour image's size", "Stage", *map(named, SIZES))
    for name, calls in rows.items():
        timed_row(name, map(calls, SIZES), options.seconds)
    table("Stages that take no image", "Stage", "Cost")
    network = Network(read_weights(WEIGHTS_FILE))
    timed_row("The network, one pass", [repeat(lambda: bool(network.run()))], options.seconds)
    timed_row(f"A frame's share of TF at {TF_RATE} Hz, and its pose", [_looking_up()], options.seconds)


def _registering(lens: Distortion | None, size: Size) -> Calls:
    def register(frame: Frame) -> bool:
        return not make_frame(colored.color, frame.depth, frame.stamp, rig).warning

    colored, frames = footage("people", size).frames[0], footage("people", DEPTH_SIZE).frames
    rig = Rig(Calibration(colored.camera, *size, lens), Calibration(frames[0].camera, *DEPTH_SIZE), DEPTH_TO_COLOR)
    return _over(frames, register)


def _searching(search: Callable[[Frame], Box], situation: str, present: bool, size: Size) -> Calls:
    def finds(frame: Frame) -> bool:
        try:
            search(frame)
        except ValueError:
            return not present
        return present

    return _over(footage(situation, size).frames[:RATE], finds)


def _over(frames: Iterable[Frame], call: Callable[[Frame], bool]) -> Calls:
    return (partial(call, frame) for frame in cycle(frames))


def _looking_up() -> Calls:
    def look_up(index: int) -> bool:
        for tick in range(index * TF_RATE // RATE, (index + 1) * TF_RATE // RATE):
            tree.add("odom", "base_link", IDENTITY._replace(x=tick / TF_RATE), tick * 10**9 // TF_RATE)
        return tree.lookup("odom", "optical", index * 10**9 // RATE + 10**6).x > 0

    tree = TransformTree()
    tree.add("base_link", "camera_link", DEPTH_TO_COLOR)
    tree.add("camera_link", "optical", DEPTH_TO_COLOR)
    return (partial(look_up, index) for index in count())
