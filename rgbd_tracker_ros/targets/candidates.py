"""A detector's boxes, and their association with targets."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.targets.target import Target

MAX_CANDIDATES = 100  # of one message, by score
MIN_IOU = 0.3  # for a candidate to be a target of its class, as in SORT (Bewley et al. 2016)
SAME_OBJECT = 0.5  # the IoU for a box to be a target that has no class

First = TypeVar("First")
Second = TypeVar("Second")


class Candidate(NamedTuple):
    """An object that a detector found. The box is in pixels of the colour image."""

    box: Box
    class_name: str = ""
    score: float = 1.0

    def is_a(self, class_name: str) -> bool:
        return self.class_name.casefold() == class_name.casefold()


def usable(candidates: Iterable[Candidate], frame: Frame) -> list[Candidate]:
    """Those with a box in the image, cut to it, best first."""
    kept = [
        candidate._replace(box=Box.checked(candidate.box, frame.shape))
        for candidate in candidates
        if all(map(math.isfinite, candidate.box)) and Box(*candidate.box).clipped(frame.shape)
    ]
    return sorted(kept, key=lambda candidate: -candidate.score)[:MAX_CANDIDATES]


def most_in_front(candidates: Iterable[Candidate], frame: Frame) -> Candidate | None:
    """The one nearest to the optical axis; of several that lie across it, the largest."""

    def rank(candidate: Candidate) -> tuple[float, float]:
        (x, y, w, h), (_, _, cx, cy) = candidate.box, frame.camera
        return math.hypot(max(x - cx, 0, cx - x - w), max(y - cy, 0, cy - y - h)), -w * h

    return min(candidates, key=rank, default=None)


def associate(candidates: Sequence[Candidate], targets: Mapping[str, Target], frame: Frame) -> dict[str, Candidate]:
    """Each target's candidate, by IoU with the target's box in the detector's own frame."""
    costs = []
    for id, target in targets.items():
        if box := target.box_in(frame):
            costs += [
                (-iou, id, candidate)
                for candidate in candidates
                if (iou := box.overlap(candidate.box)) > (MIN_IOU if target.class_name else SAME_OBJECT)
                and (not target.class_name or candidate.is_a(target.class_name))
            ]
    return greedy_matching(costs)


def greedy_matching(costs: Iterable[tuple[float, First, Second]]) -> dict[First, Second]:
    """One-to-one pairs, cheapest first."""
    pairs: dict[First, Second] = {}
    for _, first, second in sorted(costs, key=lambda entry: entry[0]):
        if first not in pairs and second not in pairs.values():
            pairs[first] = second
    return pairs
