"""Times `rgbd-tracker` on recordings of the built-in scenes."""

from __future__ import annotations

import argparse
import io
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rosbags.highlevel import AnyReader
from rosbags.image import image_to_cvimage

from rgbd_tracker_ros import Box, Frame, create_tracker
from rgbd_tracker_ros.cli.main import main as command
from rgbd_tracker_ros.trackers import TRACKERS
from tools.benchmark.clips import FIXED_FRAME, FORMATS, PLAIN, Camera
from tools.benchmark.inputs import LARGEST, LENSES, RATE, SIZES, SMALLEST, TF_RATE, USUAL, footage, named
from tools.benchmark.sources import STORAGES
from tools.benchmark.tables import row, table

TO_CSV = ["--out={}/a.csv"]
COMMAND = [sys.executable, "-m", "rgbd_tracker_ros.cli"]
# A child's own high-water mark: the one that wait4 reports starts from its parent's.
PEAK_MEMORY = (
    "import pathlib, sys; from rgbd_tracker_ros.cli.main import main; status = main(); "
    "print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]); sys.exit(status)"
)


class Source(NamedTuple):
    path: Path
    frames: int
    boxes: list[Box]

    def starts(self, count: int = 1) -> list[str]:
        return [f"--box={_listed(box)}" for box in self.boxes[:count]]


def overhead(options: argparse.Namespace) -> None:
    table("`track` on a raw 640x480 bag", "Storage", "`track`, ms", "Times real time", "Plain loop, ms", "Ratio")
    for storage in ("MCAP", "SQLite"):
        with _bag(options.bag_frames, storage=storage) as bag:
            rounds = [(_track(bag, options.tracker), _plain_loop(bag, options.tracker)) for _ in range(3)]
        ours, plain = (median(times) for times in zip(*rounds, strict=True))
        row(storage, f"{ours:.2f}", f"{1000 / RATE / ours:.1f}", f"{plain:.2f}", f"{ours / plain:.2f}")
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


def sources(options: argparse.Namespace) -> None:
    cases = {name: (PLAIN, name) for name in STORAGES}
    cameras = {name: Camera(format=name) for name in FORMATS if name != PLAIN.format}
    cameras["unregistered depth"] = Camera(registered=False)
    cases |= {f"MCAP, {name}": (camera, "MCAP") for name, camera in cameras.items()}
    sizes = SMALLEST, USUAL, LARGEST
    table("`track` from a box to CSV, in ms a frame, by source", "Source", *map(named, sizes))
    for name, (camera, storage) in cases.items():
        row(name, *(_case(options, camera._replace(size=size), storage) for size in sizes))


def variants(options: argparse.Namespace) -> None:
    tracker, frames = options.tracker, options.bag_variant_frames
    table("One thing changed at a time, from a raw 640x480 MCAP bag and a box to CSV", "Case", "ms a frame")
    with _bag(frames) as bag:
        for name in TRACKERS:
            row(f"`{name}`", _track(bag, name))
        row("From a point", _track(bag, tracker, starts=[f"--point={_listed(bag.boxes[0].centre)}"]))
        for name in ("a.jsonl", "a.mcap", "a.db3"):
            row(f"To {Path(name).suffix}", _track(bag, tracker, [f"--out={{}}/{name}"]))
        for name, output in (("masks", "--masks={}/m"), ("MP4", "--video={}/a.mp4"), ("WebM", "--video={}/a.webm")):
            row(f"With {name}", _track(bag, tracker, [*TO_CSV, output]))
        _track(bag, tracker, [f"--out={bag.path}.csv"])
        row("`check`", _command(bag, ["check", str(bag.path), f"--against={bag.path}.csv"]))
        row("`convert`", _command(bag, ["convert", str(bag.path), "{}/bag"]))
    with _bag(frames, Camera("people")) as bag:
        row("From `--person`", _track(bag, tracker, starts=["--person"]))
    row(f"A fixed frame, with TF at {TF_RATE} Hz", _case(options, Camera(odometry=True)))
    for name in LENSES:
        row(f"With `{name}` distortion", _case(options, Camera(lens=name)))


def scaling(options: argparse.Namespace) -> None:
    table("`track` on a raw MCAP bag, in ms a frame, by targets", "Targets", *map(named, SIZES))
    everything = [*TO_CSV, "--masks={}/masks", "--video={}/a.mp4"]
    for count, outputs in ((1, TO_CSV), (4, TO_CSV), (16, TO_CSV), (1, everything), (16, everything)):
        costs = (_case(options, Camera("sixteen", size), "MCAP", count, outputs) for size in SIZES)
        row(count if outputs is TO_CSV else f"{count}, with masks and MP4", *costs)


PARTS = {part.__name__.strip("_"): part for part in (overhead, length, help_, sources, variants, scaling)}


def add_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument("--bag-frames", type=int, default=150, help="the longest bag has ten times this, at 1.5 MB each")
    group.add_argument("--bag-variant-frames", type=int, default=60, help="for each source and variant")


@contextmanager
def prepared(options: argparse.Namespace) -> Iterator[None]:
    with _bag(2) as bag:  # compiles and imports, so that no row has to
        for name in TRACKERS if "variants" in options.parts else [options.tracker]:
            _track(bag, name, ["--out={}/a.mcap", "--video={}/a.mp4"], [f"--point={_listed(bag.boxes[0].centre)}"])
    yield


@contextmanager
def _bag(frames: int, camera: Camera = PLAIN, storage: str = "MCAP") -> Iterator[Source]:
    with TemporaryDirectory() as folder:
        boxes = footage(camera.situation, camera.size).boxes[0]
        yield Source(STORAGES[storage](Path(folder), camera, frames), frames, boxes)


def _case(
    options: argparse.Namespace, camera: Camera, storage: str = "MCAP", count: int = 1, outputs: Sequence[str] = TO_CSV
) -> float:
    fixed_frame = [f"--fixed-frame={FIXED_FRAME}"] if camera.odometry else []
    with _bag(options.bag_variant_frames, camera, storage) as bag:
        return _track(bag, options.tracker, [*outputs, *fixed_frame], bag.starts(count))


def _track(bag: Source, tracker: str, outputs: Sequence[str] = TO_CSV, starts: Sequence[str] = ()) -> float:
    return _command(bag, ["track", str(bag.path), "--tracker", tracker, *(starts or bag.starts()), *outputs])


def _command(bag: Source, arguments: list[str]) -> float:
    """Milliseconds a frame, in this process, and so without its start-up. {} stands for a scratch folder."""
    with TemporaryDirectory() as folder, redirect_stdout(said := io.StringIO()), redirect_stderr(said):
        seconds, status = _timed(lambda: command([argument.format(folder) for argument in arguments]))
    if status:
        raise RuntimeError(said.getvalue())
    return 1000 * seconds / bag.frames


def _plain_loop(bag: Source, name: str) -> float:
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
