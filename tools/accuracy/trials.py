"""Long absences, long runs and clicks, all made from the sequences as recorded."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from itertools import groupby
from statistics import fmean

import cv2
import numpy as np

from rgbd_tracker_ros.core import Box, Tracker
from rgbd_tracker_ros.evaluation.scores import FrameScore, Outcome
from rgbd_tracker_ros.vision.picking import box_at
from tools.accuracy.contenders import FusionFor
from tools.accuracy.passes import SUCCESS
from tools.accuracy.sequences import Sequence

Figures = Iterator[tuple[str, float]]


class Screening:
    """Shows a tracker any frames, one period apart."""

    def __init__(self, tracker: Tracker, sequence: Sequence) -> None:
        self._tracker, self.stamp = tracker, 0.0
        tracker.start(sequence.frames[0], sequence.box(0) or ())

    def show(self, sequence: Sequence, indices: Iterable[int]) -> tuple[float, float]:
        """The share of frames that got a box, and the share of labelled ones that were right."""
        boxes, right = [], []
        for index in indices:
            frame = copy(sequence.frames[index])
            frame.stamp = self.stamp = self.stamp + sequence.period
            boxes.append(self._tracker.update(frame).box)
            if index in sequence.masks:
                right.append(FrameScore.of(boxes[-1], 1, sequence.box(index), frame.shape).outcome is Outcome.SUCCESS)
        return fmean([box is not None for box in boxes] or [0]), fmean(right or [0])


def trials(fusion: FusionFor, sequence: Sequence, rooms: list[Sequence]) -> Figures:
    """`rooms` has one sequence from each room."""
    yield from _other_rooms(Screening(fusion(sequence.room), sequence), sequence, rooms)
    yield from _long_absence(Screening(fusion(sequence.room), sequence), sequence)
    yield from _drift(Screening(fusion(sequence.room), sequence), sequence)
    yield from _clicks(fusion, sequence)


def _other_rooms(screening: Screening, sequence: Sequence, rooms: list[Sequence]) -> Figures:
    cut, others = len(sequence.frames) // 5, [room for room in rooms if room.room != sequence.room]
    screening.show(sequence, range(1, cut))
    for choice in np.random.default_rng(list(sequence.name.encode())).permutation(len(others))[:3]:
        screening.stamp += 1
        yield (
            "A box in another room",
            screening.show(others[choice], _bounce(0, len(others[choice].frames) - 1, 200))[0],
        )
    screening.stamp += 1
    yield "Success once back", screening.show(sequence, range(cut, len(sequence.frames)))[1]


def _long_absence(screening: Screening, sequence: Sequence) -> Figures:
    runs = [list(run) for is_absent, run in groupby(sequence.masks, lambda i: not sequence.box(i)) if is_absent]
    if len(absence := max(runs, key=len, default=[])) >= 8:
        screening.show(sequence, range(1, absence[1]))
        yield "A box during a long absence", screening.show(sequence, _bounce(absence[1], absence[-2], 900))[0]


def _drift(screening: Screening, sequence: Sequence) -> Figures:
    last = len(sequence.frames) - 1
    first, *_, fifth = (screening.show(sequence, _bounce(0, last, 2 * last + 1)[1:])[1] for _ in range(5))
    yield from {"Success on the first pass to and fro": first, "Success on the fifth": fifth}.items()


def _clicks(fusion: FusionFor, sequence: Sequence) -> Figures:
    random, segmenter = np.random.default_rng(0), fusion.segmenter(sequence.room)
    clear = [index for index, mask in sequence.masks.items() if 2 * mask.sum() >= sequence.masks[0].sum()]
    for index in random.choice(clear, 12).tolist():
        inset = cv2.distanceTransform(np.pad(sequence.masks[index], 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        inside = np.argwhere(2 * inset >= inset.max())
        (y, x), box = inside[random.integers(len(inside))].tolist(), Box(0, 0, 0, 0)
        with suppress(ValueError):
            box = box_at(sequence.frames[index], x, y, segmenter)
        yield "Clicks that select the target", box.overlap(sequence.box(index) or box) >= SUCCESS


def _bounce(first: int, last: int, count: int) -> list[int]:
    span = last - first
    return [last - abs(step % (2 * span) - span) for step in range(count)]
