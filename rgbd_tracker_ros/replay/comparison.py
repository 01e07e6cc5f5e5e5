"""Where a replay departs from a stored result.

Another processor or library rounds differently, a pixel near a threshold then falls on its other side, and a tracker
learns from that. So only the machine that stored a result can be held to it in every detail.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import cv2
import numba
import numpy as np
import pyfftw
from numba.core.registry import cpu_target

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.replay.run import Step
from rgbd_tracker_ros.replay.tables import Entry

ROUNDING = 0.0101, 0.0001  # by how much storing can move a box's edge, and a position
SHOWN = 5  # frames


class Tolerances(NamedTuple):
    pixels: float  # by which any edge of a box may move
    metres: float
    overlap: float = 0.0  # if set, it excuses a box that has moved further
    exact_states: bool = True  # or else only whether the target is seen
    share: float = 0.0  # of the frames, which may be outside the above

    def __str__(self) -> str:
        box = f"an overlap of {self.overlap:g}" if self.overlap else f"{self.pixels:g} px"
        return f"{box} and {self.metres:g} m" + (f" in {1 - self.share:.0%} of frames" if self.share else "")


SAME_MACHINE = Tolerances(pixels=2.0, metres=0.02)
OTHER_MACHINE = Tolerances(pixels=2.0, metres=0.2, overlap=0.5, exact_states=False, share=0.1)


class Verdict(NamedTuple):
    matches: bool
    differing: int  # frames
    first: list[str]


def this_machine() -> str:
    """A short name for all that decides how numbers round: the processor that kernels are made for, and libraries."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    versions = [library.__version__ for library in (np, cv2, numba, pyfftw)]
    return hashlib.sha256(repr((processor, versions)).encode()).hexdigest()[:8]


def compare(steps: Iterable[Step], stored: Iterable[Entry], tolerances: Tolerances) -> Verdict:
    frames, count, same_rows = 0, 0, True
    first: list[str] = []
    for frame, expected, got in _side_by_side(steps, stored):
        faults = {id: _fault(expected.get(id), got.get(id), tolerances) for id in expected | got}
        frames, same_rows = frames + 1, same_rows and expected.keys() == got.keys()
        if description := "; ".join(f"{id} {fault}" for id, fault in faults.items() if fault):
            count += 1
            if count <= SHOWN:
                first.append(f"frame {frame}: {description}")
    return Verdict(same_rows and count <= tolerances.share * frames, count, first)


def _side_by_side(
    steps: Iterable[Step], stored: Iterable[Entry]
) -> Iterator[tuple[int, dict[str, Entry], dict[str, Entry]]]:
    """Each frame's number, and its stored and replayed entries by id."""
    frames = ((frame, {one.id: one for one in group}) for frame, group in groupby(stored, lambda entry: entry.frame))
    upcoming = next(frames, None)
    for number, _, sightings in steps:
        expected: dict[str, Entry] = {}
        if upcoming and upcoming[0] == number:
            expected, upcoming = upcoming[1], next(frames, None)
        yield (
            number,
            expected,
            {id: Entry(number, id, got.state, got.box, got.position) for id, _, got, *_ in sightings},
        )
    while upcoming:
        yield *upcoming, {}
        upcoming = next(frames, None)


def _fault(expected: Entry | None, got: Entry | None, tolerances: Tolerances) -> str | None:
    if expected is None or got is None:
        return "is not in the stored result" if got else "is in the stored result, but not in the replay"
    if got.state is not expected.state and (tolerances.exact_states or bool(got.box) != bool(expected.box)):
        return f"is {got.state}, but was {expected.state}"
    if got.box and expected.box:
        moved = max(abs(one - other) for one, other in zip(_edges(got.box), _edges(expected.box), strict=True))
        if moved > tolerances.pixels + ROUNDING[0] and not 0 < tolerances.overlap <= got.box.overlap(expected.box):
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
