"""Times the Python interface on built-in scenes, beside OpenCV's trackers."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import cycle, takewhile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_tracker_ros import Box, Frame, create_tracker
from rgbd_tracker_ros.core import Tracker
from rgbd_tracker_ros.drawing.overlay import draw_overlay
from rgbd_tracker_ros.targets import Targets
from rgbd_tracker_ros.trackers import TRACKERS
from rgbd_tracker_ros.vision.picking import box_at
from tools.benchmark.inputs import LARGEST, RATE, SIZES, USUAL, Size, named, scene, there_and_back
from tools.benchmark.peers import NANO_FILES, peers
from tools.benchmark.tables import row, table

FRAMES = 30  # that a clip loops over
LEAST_CALLS = 5
OURS = {name: partial(create_tracker, name) for name in TRACKERS}

Maker = Callable[[], Tracker]
# Each call is timed, and says whether the tracker did as its row claims. What happens between calls is not timed.
Calls = Iterator[Callable[[], bool]]


class Clip(NamedTuple):
    boxes: list[Box]  # of every object in the first frame
    lead_in: list[Frame]  # not timed
    loop: list[Frame]

    def played(self) -> Iterator[Frame]:
        for number, frame in enumerate(cycle(there_and_back(self.loop))):
            yield Frame(frame.color, frame.depth, (self.loop[0].stamp or 0.0) + number / RATE, frame.intrinsics)


class Cost(NamedTuple):
    mean: float  # milliseconds
    p99: float
    as_claimed: bool

    def __str__(self) -> str:
        return f"{self.mean:.2f} / {self.p99:.2f}{'' if self.as_claimed else ' †'}" if self.mean else "fails"


def tracking(options: argparse.Namespace) -> None:
    makers, costs = _everyone("Tracking, by resolution", "Image", options), {}
    for size in SIZES:
        clip = _visible("occlusion", size)
        costs[size] = _row(named(size), (_following(make, clip, clip.boxes[0]) for make in makers), options)
    ratios = (large.mean / usual.mean for large, usual in zip(costs[LARGEST], costs[USUAL], strict=True))
    row(f"{named(LARGEST)} over {named(USUAL)}", *(f"{ratio:.2f}" for ratio in ratios))


def searching(options: argparse.Namespace) -> None:
    makers = _everyone("Searching, after the target has left the view", "Image", options)
    for size in SIZES:
        clip = _absent(size)
        _row(named(size), (_following(make, clip, clip.boxes[0], visible=False) for make in makers), options)


def sizes(options: argparse.Namespace) -> None:
    makers = _everyone("Tracking, by the target's size", "Box", options)
    for size, sides in ((USUAL, (8, 32, 128)), (LARGEST, (8,))):
        clip = _visible("occlusion", size)
        boxes = {f"{side} px in": Box.around(*clip.boxes[0].centre, side, side) for side in sides}
        for name, box in (boxes | {"all of": Box(0, 0, *size)}).items():
            _row(f"{name} {named(size)}", (_following(make, clip, box) for make in makers), options)


def starting(options: argparse.Namespace) -> None:
    makers = _everyone("Starting (from a point, `box_at` comes first)", "From", options)
    for size in (USUAL, LARGEST):
        for name in ("box", "point"):
            calls = (_starting(make, _visible("occlusion", size), name == "point") for make in makers)
            _row(f"a {name} in {named(size)}", calls, options)


def targets(options: argparse.Namespace) -> None:
    table(f"Several targets, through `Targets`, at {named(USUAL)}", "Targets", *OURS)
    for count in (1, 2, 4, 8, 16):
        _row(str(count), (_reporting(name, _visible("sixteen", USUAL), count) for name in OURS), options)


def outputs(options: argparse.Namespace) -> None:
    table("Mask and overlay, through `Targets`", "Outputs", *OURS)
    for size in (USUAL, LARGEST):
        for wanted in ((), ("mask",), ("overlay",), ("mask", "overlay")):
            calls = (_reporting(name, _visible("occlusion", size), 1, wanted) for name in OURS)
            _row(f"{' and '.join(wanted) or 'neither'} at {named(size)}", calls, options)


PARTS = {part.__name__: part for part in (tracking, searching, sizes, starting, targets, outputs)}


def add_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument("--seconds", type=float, default=0.25, help="for each cell")
    group.add_argument("--nano", type=Path, metavar="FOLDER", help=f"adds Nano; holds {' and '.join(NANO_FILES)}")


@contextmanager
def prepared(options: argparse.Namespace) -> Iterator[None]:
    print(
        f"\nMean / 99th percentile in ms, on one thread, over {options.seconds} s or {LEAST_CALLS} calls a cell. "
        f"Clips loop over {FRAMES} frames, each in buffers of its own. A † marks a tracker that mostly gave no box "
        "for a visible target, or a box for an absent one."
    )
    if "KCF" not in peers(options.nano):
        print("This OpenCV lacks the contrib modules, and so KCF, CSRT and MOSSE.")
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    yield
    cv2.setNumThreads(threads)
    _visible.cache_clear()


@cache
def _visible(situation: str, size: Size) -> Clip:
    film = scene(situation, size)
    first, *frames = (film[index].frame for index in range(1 + FRAMES))
    return Clip([truth.box for truth in film[0].objects if truth.box], [first], frames)


def _absent(size: Size) -> Clip:
    film, stride = scene("returns_elsewhere", size), 3
    leaving = list(takewhile(lambda shot: shot.box, (film[index] for index in range(0, len(film), stride))))
    frames = [film[stride * len(leaving) + index].frame for index in range(FRAMES)]
    return Clip([truth.box for truth in leaving[0].objects if truth.box], [shot.frame for shot in leaving], frames)


def _following(make: Maker, clip: Clip, box: Box, visible: bool = True) -> Calls:
    def update(frame: Frame) -> bool:
        return (tracker.update(frame).box is not None) == visible

    tracker = make()
    tracker.start(clip.lead_in[0], box)
    for frame in clip.lead_in[1:]:
        tracker.update(frame)
    yield from (partial(update, frame) for frame in clip.played())


def _starting(make: Maker, clip: Clip, from_point: bool) -> Calls:
    def start(tracker: Tracker, frame: Frame) -> bool:
        return tracker.start(frame, box_at(frame, *box.centre) if from_point else box).box is not None

    box, first = clip.boxes[0], clip.lead_in[0]
    while True:
        yield partial(start, make(), Frame(first.color.copy(), first.depth.copy(), first.stamp, first.intrinsics))


def _reporting(tracker: str, clip: Clip, count: int, wanted: Sequence[str] = ()) -> Calls:
    def update(frame: Frame) -> bool:
        sightings = followed.update(frame).sightings
        if "overlay" in wanted:
            draw_overlay(frame, sightings)
        found = [sighting.estimate.mask if "mask" in wanted else sighting.estimate.box for sighting in sightings]
        return sum(one is not None for one in found) == count

    followed = Targets(tracker)
    for number, box in enumerate(clip.boxes[:count]):
        followed.select(str(number), box)
    followed.update(clip.lead_in[0])
    yield from (partial(update, frame) for frame in clip.played())


def _everyone(title: str, heading: str, options: argparse.Namespace) -> list[Maker]:
    """Start a table with a column for each of our trackers and each peer."""
    makers: dict[str, Maker] = {**OURS, **peers(options.nano)}
    table(title, heading, *makers)
    return list(makers.values())


def _row(name: str, cells: Iterable[Calls], options: argparse.Namespace) -> list[Cost]:
    costs = [_cost(calls, options.seconds) for calls in cells]
    row(name, *costs)
    return costs


def _cost(calls: Calls, seconds: float) -> Cost:
    milliseconds: list[float] = []
    as_claimed = []
    try:
        next(calls)()  # may compile or load
        deadline = time.perf_counter() + seconds
        while len(milliseconds) < LEAST_CALLS or time.perf_counter() < deadline:
            call, began = next(calls), time.perf_counter()
            as_claimed.append(call())
            milliseconds.append(1000 * (time.perf_counter() - began))
    except cv2.error:  # the peers refuse some boxes
        return Cost(0.0, 0.0, False)
    return Cost(float(np.mean(milliseconds)), float(np.percentile(milliseconds, 99)), bool(np.mean(as_claimed) > 0.5))
