"""Times the Python interface on built-in scenes, beside OpenCV's trackers."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import cycle, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from rgbd_tracker_ros import Box, Frame, create_tracker
from rgbd_tracker_ros.core import Tracker
from rgbd_tracker_ros.drawing.overlay import draw_overlay
from rgbd_tracker_ros.targets import Candidate, Targets
from rgbd_tracker_ros.trackers import TRACKERS
from rgbd_tracker_ros.vision.picking import box_at
from tools.benchmark.inputs import LARGEST, LENSES, RATE, SIZES, USUAL, Size, footage, named, scene, there_and_back
from tools.benchmark.peers import NANO_FILES, peers
from tools.benchmark.stages import stages
from tools.benchmark.tables import table
from tools.benchmark.timing import LEAST_CALLS, Calls, ratio_row, timed_row

FRAMES = 30  # that a clip loops over
OURS = {name: partial(create_tracker, name) for name in TRACKERS}

Maker = Callable[[], Tracker]


class Clip(NamedTuple):
    boxes: list[Box]  # of every object in the first frame
    lead_in: list[Frame]  # not timed
    loop: list[Frame]

    def played(self, **camera: Any) -> Iterator[Frame]:
        for number, frame in enumerate(cycle(there_and_back(self.loop))):
            stamp = (self.loop[0].stamp or 0.0) + number / RATE
            yield Frame(frame.color, frame.depth, stamp, frame.intrinsics, **camera)


def tracking(options: argparse.Namespace) -> None:
    makers, costs = _everyone("Tracking, by resolution", "Image", options), {}
    for size in SIZES:
        clip = _visible(size)
        costs[size] = timed_row(
            named(size), (_following(make, clip, clip.boxes[0]) for make in makers), options.seconds
        )
    ratio_row(f"{named(LARGEST)} over {named(USUAL)}", costs[LARGEST], costs[USUAL])


def searching(options: argparse.Namespace) -> None:
    makers = _everyone("Searching, after the target has left the view", "Image", options)
    for size in SIZES:
        clip = _absent(size)
        timed_row(
            named(size), (_following(make, clip, clip.boxes[0], visible=False) for make in makers), options.seconds
        )


def sizes(options: argparse.Namespace) -> None:
    makers = _everyone("Tracking, by the target's size", "Box", options)
    for size, sides in ((USUAL, (8, 32, 128)), (LARGEST, (8,))):
        clip = _visible(size)
        boxes = {f"{side} px in": Box.around(*clip.boxes[0].centre, side, side) for side in sides}
        for name, box in (boxes | {"all of": Box(0, 0, *size)}).items():
            timed_row(f"{name} {named(size)}", (_following(make, clip, box) for make in makers), options.seconds)


def starting(options: argparse.Namespace) -> None:
    makers = _everyone("Starting (from a point, `box_at` comes first)", "From", options)
    for size in (USUAL, LARGEST):
        for name in ("box", "point"):
            calls = (_starting(make, _visible(size), name == "point") for make in makers)
            timed_row(f"a {name} in {named(size)}", calls, options.seconds)


def targets(options: argparse.Namespace) -> None:
    for tracker in TRACKERS:
        sizes, costs = SIZES if tracker == options.tracker else [USUAL], {}
        table(f"Several targets, through `Targets` and `{tracker}`", "Targets", *map(named, sizes))
        for count in (1, 2, 4, 8, 16):
            calls = (_reporting(tracker, size, count) for size in sizes)
            costs[count] = timed_row(str(count), calls, options.seconds)
        ratio_row("16 over 1", costs[16], costs[1])


def outputs(options: argparse.Namespace) -> None:
    table(f"Inputs and outputs, through `Targets` and `{options.tracker}`", "Case", *map(named, SIZES))
    cases: dict[str, dict[str, Any]] = {
        "Boxes and positions": {},
        "With a pose": {"pose": footage("sixteen", USUAL).camera},
        "With candidates in each frame": {"detector": True},
        "With the overlay": {"overlay": True},
        "With `mask`": {"wanted": ["mask"]},
        "With `cloud`": {"wanted": ["cloud"]},
        "With `oriented_box`": {"wanted": ["oriented_box"]},
    }
    lenses = {
        f"With `cloud`, `{name}` lens": {"wanted": ["cloud"], "distortion": lens} for name, lens in LENSES.items()
    }
    for count, rows in ((1, cases | lenses), (16, cases)):
        for name, case in rows.items():
            calls = (_reporting(options.tracker, size, count, **case) for size in SIZES)
            timed_row(name if count == 1 else f"{count} targets: {name[0].lower()}{name[1:]}", calls, options.seconds)


PARTS = {part.__name__: part for part in (tracking, searching, sizes, starting, targets, outputs, stages)}


def add_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument("--seconds", type=float, default=0.25, help="for each cell")
    group.add_argument("--nano", type=Path, metavar="FOLDER", help=f"adds Nano; holds {' and '.join(NANO_FILES)}")


@contextmanager
def prepared(options: argparse.Namespace) -> Iterator[None]:
    print(
        f"\nMean / 99th percentile of CPU time in ms, on one thread, over {options.seconds} s or {LEAST_CALLS} calls "
        f"a cell. Clips loop over {FRAMES} frames, each in buffers of its own. A † marks calls that mostly gave no box "
        "for a visible target, or a box for an absent one."
    )
    if "KCF" not in peers(options.nano):
        print("This OpenCV lacks the contrib modules, and so KCF, CSRT and MOSSE.")
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    yield
    cv2.setNumThreads(threads)


def _visible(size: Size) -> Clip:
    frames, boxes, _ = footage("occlusion", size)
    return Clip(boxes[0], frames[:1], frames[1:FRAMES])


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


def _reporting(
    tracker: str,
    size: Size,
    count: int,
    wanted: Sequence[str] = (),
    overlay: bool = False,
    detector: bool = False,
    **camera: Any,
) -> Calls:
    """`wanted` are the attributes that are read of each Estimate, and `camera` are keywords of Frame."""

    def update(frame: Frame, boxes: list[Box]) -> bool:
        if detector:
            followed.offer(Candidate(box, "thing") for box in boxes[:count])
        sightings = followed.update(frame).sightings
        if overlay:
            draw_overlay(frame, sightings)
        found = [getattr(sighting.estimate, name) for sighting in sightings for name in ("box", *wanted)]
        return len(sightings) == count and all(one is not None for one in found)

    followed, (frames, boxes, _) = Targets(tracker), footage("sixteen", size)
    for number, box in enumerate(boxes[0][:count]):
        followed.select(str(number), box)
    played = Clip(boxes[0], [], frames[:FRAMES]).played(**camera)
    yield from (partial(update, *step) for step in zip(played, cycle(there_and_back(boxes[:FRAMES]))))


def _everyone(title: str, heading: str, options: argparse.Namespace) -> list[Maker]:
    """Start a table with a column for each of our trackers and each peer."""
    makers: dict[str, Maker] = {**OURS, **peers(options.nano)}
    table(title, heading, *makers)
    return list(makers.values())
