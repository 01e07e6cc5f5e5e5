"""Times the running node over DDS, beside an empty one: ./run python -m tools.benchmark.node"""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import rclpy

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, TRACKERS, create_tracker
from tools.benchmark.node_clips import TRANSPORTS
from tools.benchmark.node_trial import EMPTY, Case, Timing, Trial
from tools.benchmark.tables import row, table

SMALL_OUTPUTS = ("state", "pose", "odometry", "detections_3d")
COLUMNS = "Case", "Answered", "Hz", "Boxes", "Median, ms", "p99, ms", "CPU, ms", "CPU ratio", "First answer, s"
WARM_UP = 1000  # frames before memory is first read


def delivery(usual: Case, options: argparse.Namespace) -> None:
    table("Delivery at 640x480 and 30 Hz, one target through an occlusion (the empty node in brackets)", *COLUMNS)
    for reliability in ("reliable", "best_effort"):
        case = replace(usual, reliability=reliability)
        _compare(reliability, case, options.frames, min(options.frames, 600))


def variants(usual: Case, options: argparse.Namespace) -> None:
    table("One thing changed at a time, at 30 Hz (the empty node in brackets)", *COLUMNS)
    cases = {name: replace(usual, tracker=name) for name in TRACKERS}
    for outputs in (SMALL_OUTPUTS, ("mask",), ("overlay",), (*SMALL_OUTPUTS, "mask", "labels", "overlay")):
        cases[f"with {', '.join(outputs)}"] = replace(usual, outputs=outputs)
    cases |= {name: replace(usual, transport=name) for name in list(TRANSPORTS)[1:]}
    cases |= {f"{w}x{h}": replace(usual, size=(w, h)) for w, h in ((320, 240), (1280, 720), (1920, 1080))}
    cases["1920x1080 with mask, overlay"] = replace(usual, size=(1920, 1080), outputs=("mask", "overlay"))
    cases |= {f"{count} targets": replace(usual, situation="sixteen", targets=count) for count in (1, 4, 8, 16)}
    for name, case in cases.items():
        _compare(name, case, options.variant_frames, options.variant_frames)


def memory(usual: Case, options: argparse.Namespace) -> None:
    """The primary target keeps passing behind the occluder, while a second is added and removed."""
    trial = Trial(replace(usual, outputs=SMALL_OUTPUTS))
    with trial.running():
        trial.start_targets()
        began, sizes, boxes = time.perf_counter(), [], []
        for index in range(WARM_UP + options.memory_frames):
            if index % 100 == 0:
                trial.select("extra", Box(400, 330, 80, 80) if index % 200 else Box(0, 0, 0, 0))
            boxes.append(trial.exchange(index))
            if index >= WARM_UP - 1 and index % 100 == 99:
                sizes.append(trial.megabytes())
        rate = len(boxes) / (time.perf_counter() - began)
    boxes = boxes[WARM_UP:]
    table(
        "Memory, with each frame sent once the last is answered",
        "Answered",
        "With no box",
        "Hz",
        "MB at first",
        "MB at most",
        "MB at last",
        "Growth, MB",
    )
    megabytes = (f"{size:.1f}" for size in (sizes[0], max(sizes), sizes[-1], sizes[-1] - sizes[0]))
    row(f"{len(boxes) - boxes.count(None)} of {len(boxes)}", boxes.count(0), f"{rate:.0f}", *megabytes)


PARTS = {part.__name__: part for part in (delivery, variants, memory)}


@cache
def _measure(case: Case, frames: int) -> tuple[float, Timing]:
    trial = Trial(case)
    with trial.running() as first_answer:
        trial.start_targets()
        return first_answer, trial.at_30_hz(frames)


def _compare(name: str, case: Case, frames: int, empty_frames: int) -> None:
    first_answer, timing = _measure(case, frames)
    _, empty = _measure(Case(EMPTY, case.reliability, case.size, transport=case.transport), empty_frames)
    row(
        name,
        f"{timing.answered} of {timing.sent}",
        f"{timing.rate:.1f}",
        f"{timing.boxes:.1f}",
        f"{timing.median:.2f} ({empty.median:.2f})",
        f"{timing.p99:.1f} ({empty.p99:.1f})",
        f"{timing.cpu:.2f} ({empty.cpu:.2f})",
        f"{timing.cpu / empty.cpu:.2f}",
        f"{first_answer:.1f}",
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="the tables to make")
    parser.add_argument("--tracker", choices=TRACKERS, default=DEFAULT_TRACKER, help="wherever a row names none")
    parser.add_argument("--frames", type=int, default=9000, help="for each reliability")
    parser.add_argument("--variant-frames", type=int, default=120, help="for each variant")
    parser.add_argument("--memory-frames", type=int, default=100_000, help="after the warm-up")
    options = parser.parse_args(arguments)
    # A benchmark's images have no business on the network.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop("ROS_STATIC_PEERS", None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in TRACKERS if "variants" in options.parts else [options.tracker]:
        create_tracker(name)  # compiles, so that no node has to
    rclpy.init(args=["--ros-args", "--log-level", "error"])
    try:
        for part in options.parts:
            PARTS[part](Case(options.tracker), options)
    finally:
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()
