"""Times `rgbd-tracker` on bags of the built-in scenes."""

from __future__ import annotations

import argparse
import io
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rclpy.serialization import serialize_message
from rosbags.highlevel import AnyReader
from rosbags.image import image_to_cvimage
from rosbags.rosbag2 import StoragePlugin, Writer

from rgbd_tracker_ros import Box, Frame, create_tracker
from rgbd_tracker_ros.cli.main import main as command
from rgbd_tracker_ros.recordings.bags.types import typestore
from rgbd_tracker_ros.recordings.bags.writer import CAMERA_TOPICS
from rgbd_tracker_ros.ros.interfaces import ros_messages
from rgbd_tracker_ros.trackers import TRACKERS
from tools.benchmark.inputs import LARGEST, RATE, SIZES, USUAL, Size, named
from tools.benchmark.node_clips import TRANSPORTS, render_clip
from tools.benchmark.tables import row, table

COMMAND = [sys.executable, "-m", "rgbd_tracker_ros.cli"]
# A child's own high-water mark: the one that wait4 reports starts from its parent's.
PEAK_MEMORY = (
    "import pathlib, sys; from rgbd_tracker_ros.cli.main import main; status = main(); "
    "print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]); sys.exit(status)"
)


class Bag(NamedTuple):
    path: Path
    frames: int
    boxes: list[Box]

    def starts(self, count: int = 1) -> list[str]:
        return [f"--box={_listed(box)}" for box in self.boxes[:count]]


def overhead(options: argparse.Namespace) -> None:
    table("`track` on a raw 640x480 bag", "Storage", "`track`, ms", "Times real time", "Plain loop, ms", "Ratio")
    for storage in StoragePlugin:
        with _bag(options.bag_frames, storage=storage) as bag:
            rounds = [(_track(bag, options.tracker), _plain_loop(bag, options.tracker)) for _ in range(5)]
        ours, plain = (median(times) for times in zip(*rounds, strict=True))
        row(storage.name, f"{ours:.2f}", f"{1000 / RATE / ours:.1f}", f"{plain:.2f}", f"{ours / plain:.2f}")
    print("\nThe plain loop reads with rosbags, decodes with rosbags-image and calls the tracker, and does no more.")


def length(options: argparse.Namespace) -> None:
    table(
        "The whole process, by length", "Frames", "Seconds", "After start-up, ms a frame", "Times real time", "Peak MB"
    )
    start_up = 0.0
    for frames in (1, options.bag_frames, 10 * options.bag_frames):
        with _bag(frames) as bag:
            arguments = [str(bag.path), "--tracker", options.tracker, *bag.starts(), f"--out={bag.path}.csv"]
            runs = sorted(_process([sys.executable, "-c", PEAK_MEMORY, "track", *arguments]) for _ in range(3))
        seconds, kilobytes = runs[1]
        start_up = start_up or seconds
        each = f"{1000 * (seconds - start_up) / (frames - 1):.2f}" if frames > 1 else ""
        row(frames, f"{seconds:.2f}", each, f"{frames / RATE / seconds:.1f}", f"{int(kilobytes) / 1024:.0f}")


def help_(_: argparse.Namespace) -> None:
    table("Help", "Command", "Seconds")
    for words in (["--help"], ["track", "--help"], ["evaluate", "--help"]):
        row(f"`{' '.join(words)}`", f"{median(_process([*COMMAND, *words])[0] for _ in range(5)):.2f}")


def variants(options: argparse.Namespace) -> None:
    def show(name: str, milliseconds: float) -> None:
        row(name, f"{milliseconds:.2f}", f"{1000 / RATE / milliseconds:.1f}")

    tracker, frames = options.tracker, options.bag_variant_frames
    everything = ["--out={}/a.csv", "--masks={}/masks", "--video={}/a.mp4"]
    table(
        "One thing changed at a time, from a raw 640x480 bag and a box to CSV", "Case", "ms a frame", "Times real time"
    )
    with _bag(frames) as bag:
        for name in TRACKERS:
            show(name, _track(bag, name))
        show("from a point", _track(bag, tracker, starts=[f"--point={_listed(bag.boxes[0].centre)}"]))
        for name in ("a.jsonl", "a.mcap", "a.db3"):
            show(f"to {Path(name).suffix}", _track(bag, tracker, [f"--out={{}}/{name}"]))
        for name, output in (("masks", "--masks={}/m"), ("MP4", "--video={}/a.mp4"), ("WebM", "--video={}/a.webm")):
            show(f"with {name}", _track(bag, tracker, ["--out={}/a.csv", output]))
        _track(bag, tracker, [f"--out={bag.path}.csv"])
        show("`check`", _command(bag, ["check", str(bag.path), f"--against={bag.path}.csv"]))
        show("`convert`", _command(bag, ["convert", str(bag.path), "{}/bag"]))
    with _bag(frames, situation="sixteen") as bag:
        for count in (4, 16):
            show(f"{count} targets", _track(bag, tracker, starts=bag.starts(count)))
    for size in SIZES:
        for transport in TRANSPORTS if size in (USUAL, LARGEST) else ["raw"]:
            with _bag(frames, size, transport) as bag:
                show(f"{named(size)}, {transport}", _track(bag, tracker))
                if transport == "raw":
                    show(f"{named(size)}, with masks and MP4", _track(bag, tracker, everything))


PARTS = {part.__name__.strip("_"): part for part in (overhead, length, help_, variants)}


def add_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument("--bag-frames", type=int, default=300, help="the longest bag has ten times this, at 1.5 MB each")
    group.add_argument("--bag-variant-frames", type=int, default=150, help="for each variant")


@contextmanager
def prepared(options: argparse.Namespace) -> Iterator[None]:
    with _bag(2) as bag:  # compiles and imports, so that no row has to
        for name in TRACKERS if "variants" in options.parts else [options.tracker]:
            _track(bag, name, ["--out={}/a.mcap", "--video={}/a.mp4"], [f"--point={_listed(bag.boxes[0].centre)}"])
    yield


@contextmanager
def _bag(
    frames: int,
    size: Size = USUAL,
    transport: str = "raw",
    storage: StoragePlugin = StoragePlugin.MCAP,
    situation: str = "occlusion",
) -> Iterator[Bag]:
    messages = ros_messages()
    clip = render_clip(messages, situation, size, transport)
    with TemporaryDirectory() as folder:
        with Writer(path := Path(folder, "bag"), version=9, storage_plugin=storage) as writer:
            connections = [
                writer.add_connection(topic, f"sensor_msgs/msg/{type(message).__name__}", typestore=typestore())
                for topic, message in zip(CAMERA_TOPICS, clip.frames[0], strict=True)
            ]
            for number, frame in enumerate(islice(cycle(clip.frames), frames), RATE):
                for connection, message in zip(connections, frame, strict=True):
                    message.header = messages.header(number * 10**9 // RATE, "optical")
                    writer.write(connection, number * 10**9 // RATE, serialize_message(message))
        yield Bag(path, frames, clip.boxes)


def _track(bag: Bag, tracker: str, outputs: Sequence[str] = ("--out={}/a.csv",), starts: Sequence[str] = ()) -> float:
    return _command(bag, ["track", str(bag.path), "--tracker", tracker, *(starts or bag.starts()), *outputs])


def _command(bag: Bag, arguments: list[str]) -> float:
    """Milliseconds a frame, in this process, and so without its start-up. {} stands for a scratch folder."""
    with TemporaryDirectory() as folder, redirect_stdout(said := io.StringIO()), redirect_stderr(said):
        seconds, status = _timed(lambda: command([argument.format(folder) for argument in arguments]))
    if status:
        raise RuntimeError(said.getvalue())
    return 1000 * seconds / bag.frames


def _plain_loop(bag: Bag, name: str) -> float:
    def loop() -> None:
        tracker = create_tracker(name)
        with AnyReader([bag.path]) as reader:
            stream: Iterator[Any] = (reader.deserialize(data, link.msgtype) for link, _, data in reader.messages())
            for number, (info, color, depth) in enumerate(zip(stream, stream, stream, strict=True)):
                pixels: list[Any] = [image_to_cvimage(color, "bgr8"), image_to_cvimage(depth)]
                frame = Frame(pixels[0], pixels[1], number / RATE, info.k[[0, 4, 2, 5]])
                tracker.update(frame) if number else tracker.start(frame, bag.boxes[0])

    return 1000 * _timed(loop)[0] / bag.frames


def _process(arguments: list[str]) -> tuple[float, str]:
    return _timed(lambda: subprocess.run(arguments, check=True, capture_output=True, text=True).stdout)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began, result = time.perf_counter(), work()
    return time.perf_counter() - began, result


def _listed(numbers: Sequence[float]) -> str:
    return ",".join(map(str, numbers))
