"""Where a replay departs from a stored result."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.recordings.replay import Step
from rgbd_tracker_ros.recordings.results.tables import Entry

ROUNDING = 0.0101, 0.0001  # by how much storing can move a box's edge, and a position


class Tolerances(NamedTuple):
    pixels: float  # by which any edge of a box may move
    metres: float


class Difference(NamedTuple):
    frame: int
    description: str


def differences(steps: Iterable[Step], stored: Iterable[Entry], tolerances: Tolerances) -> Iterator[Difference]:
    """At most one for each frame, in order."""
    frames = groupby(stored, lambda entry: entry.frame)
    upcoming = next(frames, None)
    for step in steps:
        expected: list[Entry] = []
        if upcoming and upcoming[0] == step.number:
            expected, upcoming = list(upcoming[1]), next(frames, None)
        got = {
            sighting.id: Entry(step.number, sighting.id, estimate.state, estimate.box, estimate.position)
            for sighting in step.sightings
            for estimate in [sighting.estimate]
        }
        faults = {entry.id: _fault(entry, got.get(entry.id), tolerances) for entry in expected}
        faults |= {id: "is not in the stored result" for id in got if id not in faults}
        if any(faults.values()):
            yield Difference(step.number, "; ".join(f"{id} {fault}" for id, fault in faults.items() if fault))
    while upcoming:
        yield Difference(upcoming[0], "is in the stored result, but the recording ends before it")
        upcoming = next(frames, None)


def _fault(expected: Entry, got: Entry | None, tolerances: Tolerances) -> str | None:
    if got is None:
        return "is not being tracked"
    if got.state is not expected.state:
        return f"is {got.state}, but was {expected.state}"
    if got.box and expected.box:
        moved = max(abs(one - other) for one, other in zip(_edges(got.box), _edges(expected.box), strict=True))
        if moved > tolerances.pixels + ROUNDING[0]:
            return f"has the box {_text(got.box)}, but had {_text(expected.box)}: an edge moved {moved:.2f} px"
    if expected.position and not got.position:
        return "has no position, but had one"
    if expected.position and got.position:
        moved = math.dist(got.position, expected.position)
        if moved > tolerances.metres + ROUNDING[1]:
            return f"is {moved:.3f} m from where it was"
    return None


def _edges(box: Box) -> tuple[float, float, float, float]:
    return box.x, box.y, box.x + box.w, box.y + box.h


def _text(box: Box) -> str:
    return ",".join(f"{round(value, 2):g}" for value in box)
