"""`rgbd-tracker track`."""

from __future__ import annotations

import argparse
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from rgbd_tracker_ros.cli.options import add_source, add_tracking, replay_settings

if TYPE_CHECKING:
    from rgbd_tracker_ros.replay.run import Settings, Step


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    group = parser.add_argument_group("outputs", "With none of these, CSV is printed at the end.")
    group.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help=".csv, .jsonl, or a ROS 2 bag of the node's topics: .mcap, .db3, or a folder if there is no suffix",
    )
    group.add_argument("--masks", type=Path, metavar="FOLDER", help="a PNG file for each frame and target")
    group.add_argument("--video", type=Path, metavar="FILE", help="the overlay, as .mp4 or .webm")
    add_tracking(parser, default="the recording's own start box, if it has one").add_argument(
        "--pick", action="store_true", help="drag a box or click an object, in a window"
    )


def run(args: argparse.Namespace) -> int:
    from rgbd_tracker_ros.cli.outputs import check_outputs
    from rgbd_tracker_ros.cli.running import picked, with_progress, with_start
    from rgbd_tracker_ros.recordings import open_recording
    from rgbd_tracker_ros.replay.comparison import this_machine
    from rgbd_tracker_ros.replay.masks import mask_writer
    from rgbd_tracker_ros.replay.run import Settings, replay

    check_outputs([args.out, args.masks, args.video], args.source)
    settings = replay_settings(args, Settings(machine=this_machine()))
    recording = open_recording(args.source, **vars(settings.options))
    settings = picked(settings, recording) if args.pick else with_start(settings, recording)
    frames, states = 0, Counter[str]()
    with ExitStack() as outputs:
        writers = []
        # The result is entered first, so that it appears last, once all else is complete.
        if args.out or not (args.masks or args.video):
            writers.append(outputs.enter_context(_result_writer(args.out, settings)))
        if args.masks:
            writers.append(outputs.enter_context(mask_writer(args.masks)))
        if args.video:
            writers.append(outputs.enter_context(_overlay_writer(args.video, recording.rate)))
        steps, began = replay(with_progress(recording), settings), time.perf_counter()
        for step in steps:
            frames += 1
            for write in writers:
                write(step)
            states.update(sighting.estimate.state.value for sighting in step.sightings)
    summary = ", ".join(f"{count} {state}" for state, count in states.most_common())
    print(f"{frames} frames in {time.perf_counter() - began:.1f} s: {summary}", file=sys.stderr)
    return 0


def _result_writer(path: Path | None, settings: Settings) -> AbstractContextManager[Callable[[Step], None]]:
    from rgbd_tracker_ros.replay.tables import JSON_LINES, table_writer

    if path is None:
        return _printed_at_the_end(settings)
    if path.suffix.lower() in (".csv", *JSON_LINES):
        return table_writer(path, settings)
    if path.suffix.lower() not in ("", ".mcap", ".db3"):
        raise ValueError(f"--out must end in .csv, .jsonl, .mcap or .db3, or name a bag's folder; got {path.name}")
    from rgbd_tracker_ros.replay.bags import result_bag_writer

    return result_bag_writer(path, settings)


@contextmanager
def _printed_at_the_end(settings: Settings) -> Iterator[Callable[[Step], None]]:
    """So that a run that is interrupted prints no rows."""
    with TemporaryDirectory() as folder:
        with _result_writer(path := Path(folder, "result.csv"), settings) as write:
            yield write
        with path.open(encoding="utf-8") as result:
            shutil.copyfileobj(result, sys.stdout)


@contextmanager
def _overlay_writer(path: Path, rate: float) -> Iterator[Callable[[Step], None]]:
    from rgbd_tracker_ros.drawing.overlay import draw_overlay
    from rgbd_tracker_ros.drawing.video import VideoWriter

    with VideoWriter(path, rate) as video:
        yield lambda step: video.write(draw_overlay(step.capture.frame, step.sightings, step.capture.number))
