"""Times the running node over DDS, beside an empty one."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import rclpy

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.trackers import TRACKERS, create_tracker
from tools.benchmark.inputs import LARGEST, SIZES, USUAL, named
from tools.benchmark.node_clips import TRANSPORTS
from tools.benchmark.node_trial import EMPTY, Case, Timing, Trial, at_30_hz
from tools.benchmark.tables import row, table

SMALL_OUTPUTS = ("state", "pose", "odometry", "detections_3d")
COLUMNS = "Case", "Answered", "Hz", "Boxes", "Median, ms", "p99, ms", "CPU, ms", "CPU ratio", "Start, s", "Stolen"
WARM_UP = 1000  # frames before memory is first read
# By default glibc hands a freed image back to the system, and the next one faults its pages in again. That depends on
# what else a process holds, and would count against the empty node.
ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}


def delivery(options: argparse.Namespace) -> None:
    table("Delivery at 640x480 and 30 Hz, one target through an occlusion (the empty node in brackets)", *COLUMNS)
    for reliability in ("reliable", "best_effort"):
        case = Case(options.tracker, reliability)
        with Trial(case).running(ALLOCATOR) as ours, Trial(_for_empty_node(case)).running(ALLOCATOR) as empty:
            _compare(reliability, *at_30_hz([ours, empty], options.delivery_frames))
    print("\nThe two nodes run side by side, and get their frames half a period apart.")


def variants(options: argparse.Namespace) -> None:
    table("One thing changed at a time, at 30 Hz (the empty node in brackets)", *COLUMNS)
    usual = Case(options.tracker)
    cases = {name: Case(name) for name in TRACKERS}
    for outputs in (SMALL_OUTPUTS, ("mask",), ("overlay",), (*SMALL_OUTPUTS, "mask", "labels", "overlay")):
        cases[f"with {', '.join(outputs)}"] = replace(usual, outputs=outputs)
    cases |= {name: replace(usual, transport=name) for name in list(TRANSPORTS)[1:]}
    cases |= {named(size): replace(usual, size=size) for size in SIZES if size != USUAL}
    cases[f"{named(LARGEST)} with mask, overlay"] = replace(usual, size=LARGEST, outputs=("mask", "overlay"))
    cases |= {f"{count} targets": replace(usual, situation="sixteen", targets=count) for count in (1, 4, 8, 16)}
    for name, case in cases.items():
        _compare(name, *(_alone(one, options.node_variant_frames) for one in (case, _for_empty_node(case))))


def memory(options: argparse.Namespace) -> None:
    """The primary target keeps passing behind the occluder, while a second is added and removed."""
    with Trial(Case(options.tracker, outputs=SMALL_OUTPUTS)).running({}) as trial:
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
        "Memory under the default allocator, with each frame sent once the last is answered",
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


def add_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument("--delivery-frames", type=int, default=9000, help="for each reliability")
    group.add_argument("--node-variant-frames", type=int, default=120, help="for each variant")
    group.add_argument("--memory-frames", type=int, default=100_000, help="after the warm-up")


@contextmanager
def prepared(options: argparse.Namespace) -> Iterator[None]:
    settings = " ".join(f"{name}={value}" for name, value in ALLOCATOR.items())
    print(f"\nWherever they are compared, both nodes run with `{settings}`, so that neither refaults freed images.")
    # A benchmark's images have no business on the network.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop("ROS_STATIC_PEERS", None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in TRACKERS if "variants" in options.parts else [options.tracker]:
        create_tracker(name)  # compiles, so that no node has to
    rclpy.init(args=["--ros-args", "--log-level", "error"])
    try:
        yield
    finally:
        rclpy.try_shutdown()


def _for_empty_node(case: Case) -> Case:
    return Case(EMPTY, case.reliability, case.size, transport=case.transport)


@cache
def _alone(case: Case, frames: int) -> Timing:
    with Trial(case).running(ALLOCATOR) as trial:
        return at_30_hz([trial], frames)[0]


def _compare(name: str, timing: Timing, empty: Timing) -> None:
    row(
        name,
        f"{timing.answered} of {timing.sent}",
        f"{timing.rate:.1f}",
        f"{timing.boxes:.1f}",
        f"{timing.median:.2f} ({empty.median:.2f})",
        f"{timing.p99:.1f} ({empty.p99:.1f})",
        f"{timing.cpu:.2f} ({empty.cpu:.2f})",
        f"{timing.cpu / empty.cpu:.2f}" if empty.cpu else "",  # a short run may not reach one clock tick
        f"{timing.first_answer:.1f}",
        f"{timing.stolen:.1%}",
    )
