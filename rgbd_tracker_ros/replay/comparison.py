"""Where a replay departs from a stored result."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import cv2
import numba
import numpy as np
import pyfftw
from numba.core.registry import cpu_target

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.replay.entries import Entry, StoredResult
from rgbd_tracker_ros.replay.run import Step

# By how much storing can change a box's edge in pixels, a vector in metres, a fraction, and a stamp in seconds.
_PIXEL_ROUNDING, _METRE_ROUNDING, _FRACTION_ROUNDING, _STAMP_ROUNDING = 0.0101, 0.0001, 0.00101, 1e-5
MAX_DESCRIBED = 5  # frames


class Tolerances(NamedTuple):
    """How far a replay may be from a stored result."""

    pixels: float = 2.0  # for each edge of a box
    metres: float = 0.02  # for positions and sizes, and in each second for velocities
    fraction: float = 0.02  # for confidence, the occluded fraction, and the share of a mask that differs
    loose: bool = False  # compare only whether a target is seen, its box and its position

    def __str__(self) -> str:
        if self.loose:
            return f"an overlap of {LOOSE_OVERLAP:g} and {self.metres:g} m in {1 - LOOSE_SHARE:.0%} of frames"
        return f"{self.pixels:g} px, {self.metres:g} m and {self.fraction:g} in fractions"


STRICT, LOOSE = Tolerances(), Tolerances(metres=0.2, loose=True)
LOOSE_OVERLAP = 0.5  # the IoU that excuses a box whose edges have moved further
LOOSE_SHARE = 0.1  # of the frames, which may differ


class FrameComparison(NamedTuple):
    """One frame of the replay beside the stored one."""

    number: int
    step: Step | None  # None if the replay has no such frame
    stored: list[Entry]
    same_ids: bool
    differences: str  # empty if they agree


class Verdict(NamedTuple):
    """Whether a replay matches, how many frames differ, and a description of the first few."""

    matches: bool
    differing: int
    first: list[str]


def this_machine() -> str:
    """A hash of what decides how numbers round: the processor that Numba compiles for, and the libraries."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    versions = [library.__version__ for library in (np, cv2, numba, pyfftw)]
    return hashlib.sha256(repr((processor, versions)).encode()).hexdigest()[:8]


def compare(steps: Iterable[Step], stored: StoredResult, tolerances: Tolerances) -> Iterator[FrameComparison]:
    first = next(iter(stored))
    # `convert` moves stamps that start at zero on by a second.
    shifts = (0.0, 1.0) if first.stamp == 0 else (0.0,)
    for number, step, entries in _side_by_side(steps, stored):
        expected, got = ({one.id: one for one in side} for side in (entries, stored.entries_of(step) if step else []))
        found = []
        for id in expected | got:
            if differences := list(_differences(expected.get(id), got.get(id), tolerances, shifts)):
                found.append(f"{id} {differences[0]}" + f" (and {len(differences) - 1} more)" * (len(differences) > 1))
        if len(expected) < len(entries):
            found.append("the stored result has a target twice")
        yield FrameComparison(number, step, entries, expected.keys() == got.keys(), "; ".join(found))


def verdict(comparisons: Iterable[FrameComparison], tolerances: Tolerances) -> Verdict:
    frames, differing, same_ids = 0, 0, True
    first: list[str] = []
    for one in comparisons:
        frames, differing, same_ids = frames + 1, differing + bool(one.differences), same_ids and one.same_ids
        if one.differences and differing <= MAX_DESCRIBED:
            first.append(f"frame {one.number}: {one.differences}")
    return Verdict(same_ids and differing <= LOOSE_SHARE * tolerances.loose * frames, differing, first)


def _side_by_side(steps: Iterable[Step], stored: StoredResult) -> Iterator[tuple[int, Step | None, list[Entry]]]:
    """Each frame that either side has: its number, its step and its stored entries."""
    frames = ((frame, list(group)) for frame, group in groupby(stored, lambda entry: entry.frame))
    upcoming, offset = next(frames, None), 0
    for count, step in enumerate(steps):
        key = step.capture.number if stored.numbered else count
        offset, entries = step.capture.number - key, []
        while upcoming and upcoming[0] <= key:
            if upcoming[0] == key:
                entries = upcoming[1]
            else:
                yield upcoming[0], None, upcoming[1]
            upcoming = next(frames, None)
        yield step.capture.number, step, entries
    while upcoming:
        yield upcoming[0] + offset, None, upcoming[1]
        upcoming = next(frames, None)


def _differences(
    expected: Entry | None, got: Entry | None, tolerances: Tolerances, shifts: tuple[float, ...]
) -> Iterator[str]:
    if expected is None or got is None:
        yield "is not in the stored result" if got else "is in the stored result, but not in the replay"
        return
    if got.state is not expected.state and not (tolerances.loose and bool(got.box) == bool(expected.box)):
        yield f"is {got.state}, but was {expected.state}"
        return
    if got.box and expected.box:
        moved = max(abs(one - other) for one, other in zip(_edges(got.box), _edges(expected.box), strict=True))
        excused = tolerances.loose and got.box.overlap(expected.box) >= LOOSE_OVERLAP
        if moved > tolerances.pixels + _PIXEL_ROUNDING and not excused:
            yield f"has the box {_text(got.box)}, but had {_text(expected.box)}: an edge moved {moved:.2f} px"
    for name, value in expected.values.items():
        compared = not tolerances.loose or (name == "position" and value)
        if compared and (difference := _value_difference(name, value, got.values.get(name), tolerances)):
            yield difference
    if expected.stamp is not None and got.stamp is not None and not tolerances.loose:
        apart = min(abs(got.stamp - expected.stamp - shift) for shift in shifts)
        if apart > expected.stamp_resolution / 2 + _STAMP_ROUNDING:
            yield f"has the stamp {got.stamp:.6f}, but had {expected.stamp:.6f}"


def _value_difference(name: str, expected: Any, got: Any, tolerances: Tolerances) -> str:
    name = name.replace("_", " ").replace("predicted", "prediction")
    if expected is None or got is None:
        return (
            "" if expected is got else f"has no {name}, but had one" if got is None else f"has a {name}, but had none"
        )
    if isinstance(expected, np.ndarray):
        share = np.sum(expected ^ got) / max(np.sum(expected | got), 1) if expected.shape == got.shape else 1
        return f"has a {name} that differs by {share:.0%}" if share > tolerances.fraction else ""
    apart = math.dist(expected, got)
    if apart <= (tolerances.fraction + _FRACTION_ROUNDING if len(got) == 1 else tolerances.metres + _METRE_ROUNDING):
        return ""
    if name == "position":
        return f"is {apart:.3f} m from where it was"
    return f"has the {name} {_text(got, 3)}, but had {_text(expected, 3)}"


def _edges(box: Box) -> tuple[float, float, float, float]:
    return box.x, box.y, box.x + box.w, box.y + box.h


def _text(values: Iterable[float], decimals: int = 2) -> str:
    return ",".join(f"{round(value, decimals):g}" for value in values)
