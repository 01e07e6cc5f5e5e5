"""Labelled RGB-D video, in the one form that every source of training data gives."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Frame, Intrinsics, Pose
from tools.accuracy.sequences import Sequence as LabelledSequence
from tools.accuracy.sequences import is_as_recorded, rooms_by_folder

Array = NDArray[Any]
Random = np.random.Generator
SIZE = 400, 300  # of the clips that are trained on
SLIVER = 0.03  # of its first area, under which a target counts as absent
COPY, PASTED = 199, 200  # the label of a target's copy, and the first of pasted targets


class Shot(NamedTuple):
    """BGR colour, depth in millimetres, each pixel's object from 1, and the stamp in seconds."""

    color: Array
    depth: Array
    labels: Array
    stamp: float

    def map(self, change: Callable[[Array], Array]) -> Shot:
        """With a changed copy of each image."""
        color, depth, labels = (change(image).copy() for image in self[:3])
        return Shot(color, depth, labels, self.stamp)


class Clip(NamedTuple):
    """`targets` are the labels that a user might draw a box around, and `parts` those of them that no click means."""

    shots: Sequence[Shot]
    camera: Intrinsics
    targets: Sequence[int]
    room: str = ""
    parts: Sequence[int] = ()
    poses: Sequence[Pose] = ()

    def frame(self, index: int) -> Frame:
        color, depth, _, stamp = self.shots[index]
        return Frame(color, depth, stamp, self.camera, self.poses[index] if self.poses else None)


def read_clips(data: Path, rooms: Collection[str], with_effects: bool = False) -> Iterator[Clip]:
    """The labelled frames of these rooms' sequences. A copy of the target is wherever its effect changed the depth."""
    for folder, room in rooms_by_folder(data).items():
        if room in rooms and (with_effects or is_as_recorded(folder)):
            _, _, period, frames, masks = LabelledSequence.read(folder)
            if folder.name.endswith("-twin"):
                plain = LabelledSequence.read(folder.with_name(folder.name.removesuffix("-twin"))).frames
                for index, mask in masks.items():
                    mask[(frames[index].depth != plain[index].depth) & (mask == 0)] = COPY
            shots = [Shot(frames[i].color, frames[i].depth, mask, i * period) for i, mask in masks.items()]
            yield Clip(shots, frames[0].camera, [1], room)


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def wander(random: Random, times: Array, period: float, count: int) -> Array:
    """(times, count) smooth noise with a deviation near 1, which starts at 0 and turns about once in `period`."""
    rates, phases = random.uniform(0.3, 2, (3, count)) * np.pi / period, random.uniform(0, 2 * np.pi, (3, count))
    waves: Array = 0.7 * np.sin((times - times[0])[:, None, None] * rates + phases).sum(1)
    return waves - waves[0]
