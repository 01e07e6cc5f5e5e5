"""Times the running node over DDS, beside an empty one."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial

import rclpy

from rgbd_tracker_ros.ros.tracker.outputs import NODE_OUTPUTS
from rgbd_tracker_ros.trackers import TRACKERS, create_tracker
from tools.benchmark.clips import FORMATS, Camera
from tools.benchmark.inputs import LARGEST, SIZES, SMALLEST, TF_RATE, USUAL, named
from tools.benchmark.node_trial import EMPTY, Case, Timing, Trial, at_30_hz
from tools.benchmark.tables import row, table

EVERY_OUTPUT = tuple(name for name in NODE_OUTPUTS if name != "detections")  # which always has a subscriber
SMALL_OUTPUTS = ("state", "pose", "prediction", "odometry", "detections_3d")
COLUMNS = "Case", "Answered", "Boxes", "Median ms", "p99 ms", "Last output, ms", "CPU ms", "Start, s", "Stolen"
WARM_UP = 1000  # frames before memory is first read
DETECTOR_CYCLE, DETECTOR_ON = 1000, 30  # frames; the pause is long enough for its objects to be dropped
# By default glibc hands a freed image back to the system, and the next one faults its pages in again. That depends on
# what else a process holds, and would count against the empty node.
ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}


def loaded(options: argparse.Namespace) -> None:
    table(f"With a fixed frame, TF at {TF_RATE} Hz and every output subscribed (the empty node in brackets)", *COLUMNS)
    case = Case(options.tracker, camera=Camera(odometry=True), outputs=EVERY_OUTPUT)
    trial = _side_by_side(f"{named(USUAL)}, one target through an occlusion", case, options.loaded_frames)
    print("\nMessages received:", ", ".join(f"{count} {name}" for name, count in sorted(trial.received.items())))


def delivery(options: argparse.Namespace) -> None:
    table("Delivery at 640x480, with only the detections subscribed (the empty node in brackets)", *COLUMNS)
    for reliability in ("reliable", "best_effort"):
        _side_by_side(f"`{reliability}`", Case(options.tracker, reliability), options.delivery_frames)


def variants(options: argparse.Namespace) -> None:
    table("One thing changed at a time (the empty node in brackets)", *COLUMNS)
    usual = partial(Case, options.tracker)
    cases = {f"`{name}`": Case(name) for name in TRACKERS}
    cases["With the small outputs"] = usual(outputs=SMALL_OUTPUTS)
    cases |= {f"With `{name}`": usual(outputs=(name,)) for name in ("points", "markers", "overlay")}
    cases[f"A fixed frame, with TF at {TF_RATE} Hz"] = usual(camera=Camera(odometry=True))
    cases["Unregistered depth"] = usual(camera=Camera(registered=False))
    cases["A rational_polynomial lens, with `points`"] = usual(
        camera=Camera(lens="rational_polynomial"), outputs=("points",)
    )
    cases["Waiting for `person`"] = usual(camera=Camera("table"), targets=0, target="person")
    cases["Five people, from candidates in each frame"] = usual(camera=Camera("people"), targets=0, detector=True)
    cases |= {name: usual(camera=Camera(format=name)) for name in list(FORMATS)[1:]}
    _each_alone(cases, options)


def scaling(options: argparse.Namespace) -> None:
    table("By size and targets (the empty node in brackets)", *COLUMNS)
    cases = {}
    for size in SIZES:
        case = Case(options.tracker, camera=Camera("sixteen", size))
        cases[f"{named(size)}, 1 target"] = case
        cases[f"{named(size)}, 16 targets"] = replace(case, targets=16)
        if size in (USUAL, LARGEST):
            count = 16 if size == USUAL else 1
            cases[f"{named(size)}, {count} with every output"] = replace(case, targets=count, outputs=EVERY_OUTPUT)
    _each_alone(cases, options)


def memory(options: argparse.Namespace) -> None:
    """The primary target keeps passing behind the occluder, while a detector's objects get ids and lose them."""
    case = Case(options.tracker, camera=Camera(size=SMALLEST), detector=True, outputs=("state",))
    with Trial(case).running({}) as trial:
        began, sizes, boxes = time.perf_counter(), [], []
        for index in range(WARM_UP + options.memory_frames):
            trial.detecting = index % DETECTOR_CYCLE < DETECTOR_ON
            boxes.append(trial.exchange(index))
            if index >= WARM_UP - 1 and index % 100 == 99:
                sizes.append(trial.megabytes())
        rate = len(boxes) / (time.perf_counter() - began)
    boxes = boxes[WARM_UP:]
    table(
        f"Memory at {named(SMALLEST)}, with candidates coming and going, and each frame sent once the last is answered",
        "Answered",
        "Ids given",
        "Hz",
        "MB at first",
        "MB at most",
        "MB at last",
        "Growth, MB",
    )
    megabytes = (f"{size:.1f}" for size in (sizes[0], max(sizes), sizes[-1], sizes[-1] - sizes[0]))
    row(f"{len(boxes) - boxes.count(None)} of {len(boxes)}", len(trial.ids), f"{rate:.0f}", *megabytes)


PARTS = {part.__name__: part for part in (loaded, delivery, variants, scaling, memory)}


def add_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument("--loaded-frames", type=int, default=3000, help="with a fixed frame and every output")
    group.add_argument("--delivery-frames", type=int, default=300, help="for each reliability")
    group.add_argument("--node-variant-frames", type=int, default=60, help="for each variant and size")
    group.add_argument("--memory-frames", type=int, default=100_000, help="after the warm-up")


@contextmanager
def prepared(options: argparse.Namespace) -> Iterator[None]:
    settings = " ".join(f"{name}={value}" for name, value in ALLOCATOR.items())
    print(f"\nFrames come at 30 Hz. Wherever they are compared, both nodes run with `{settings}`.")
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
    return Case(EMPTY, case.reliability, Camera(size=case.camera.size, format=case.camera.format))


def _side_by_side(name: str, case: Case, frames: int) -> Trial:
    """The two nodes get their frames half a period apart."""
    with Trial(case).running(ALLOCATOR) as ours, Trial(_for_empty_node(case)).running(ALLOCATOR) as empty:
        _compare(name, *at_30_hz([ours, empty], frames))
    return ours


def _each_alone(cases: dict[str, Case], options: argparse.Namespace) -> None:
    for name, case in cases.items():
        _compare(name, *(_alone(one, options.node_variant_frames) for one in (case, _for_empty_node(case))))


@cache
def _alone(case: Case, frames: int) -> Timing:
    with Trial(case).running(ALLOCATOR) as trial:
        return at_30_hz([trial], frames)[0]


def _compare(name: str, timing: Timing, empty: Timing) -> None:
    row(
        name,
        f"{timing.answered} of {timing.sent}",
        f"{timing.boxes:.1f}",
        f"{timing.median:.2f} ({empty.median:.2f})",
        f"{timing.p99:.1f} ({empty.p99:.1f})",
        timing.last,
        f"{timing.cpu:.2f} ({empty.cpu:.2f})",
        f"{timing.first_answer:.1f}",
        f"{timing.stolen:.1%}",
    )
