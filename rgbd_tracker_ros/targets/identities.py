"""Tracking by detection: giving each object of some classes an id, finding it again, and dropping it."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Frame, State, Vector, Window
from rgbd_tracker_ros.targets.candidates import Candidate, greedy_matching
from rgbd_tracker_ros.targets.target import Target
from rgbd_tracker_ros.vision.sampling import sample_color, sample_depth

MAX_AGE = 5.0  # seconds for which an object keeps its id while it is unseen, or while the detector denies it
MAX_MISSES = 3  # of the detector's messages, before its silence about an object counts as denial
REACH, SPEED = 0.6, 1.5  # metres, and m/s: how far from its last place an unseen object may come back
MAX_COLOR_DISTANCE = 0.6  # Hellinger distance between colour histograms
SLIVER = 0.25  # of the image's width: a narrower box at its side shows too little of an object to learn it
_BINS = 6  # a channel


class _Signature(NamedTuple):
    """What an object is recognised by."""

    position: Vector | None  # metres
    histogram: NDArray[Any]  # square roots of the colours' shares

    @classmethod
    def of(cls, frame: Frame, box: Box) -> _Signature:
        window = Window.over(Box.around(*box.centre, 0.6 * box.w, 0.8 * box.h), 16, 24)
        depth, pixels = sample_depth(frame, window), cv2.merge(list(sample_color(frame, window)))
        position, mask = None, np.ones(depth.shape, np.uint8)
        if len(readings := np.sort(depth[depth > 0])):
            z = float(readings[len(readings) // 3])  # a box holds more background than occluder
            ((x, y),) = frame.camera.rays(np.array([box.centre]), frame.distortion).tolist()
            position, mask = frame.viewpoint.apply((x * z, y * z, z)), (abs(depth - z) < 0.1 * z).view(np.uint8)
        counts = cv2.calcHist([pixels], [0, 1, 2], mask, [_BINS] * 3, [0, 256] * 3).ravel()
        return cls(position, np.sqrt(counts / max(counts.sum(), 1)))


@dataclass
class _Identity:
    signature: _Signature
    confirmed: float  # when a candidate last matched it, in seconds
    missing_at_birth: frozenset[str]  # the ids that were unseen when it began; it may turn out to be one of them
    misses: int = 0


class Identities:
    """The ids that were given to candidates, such as `person_1`. No id is given twice."""

    def __init__(self) -> None:
        self._known: dict[str, _Identity] = {}
        self._counts: Counter[str] = Counter()

    def __contains__(self, id: str) -> bool:
        return id in self._known

    def forget(self, id: str) -> None:
        self._known.pop(id, None)

    def confirm(
        self, matches: Mapping[str, Candidate], targets: Mapping[str, Target], frame: Frame, now: float
    ) -> None:
        """Note which objects one message of the detector has matched."""
        for id, identity in self._known.items():
            identity.misses += 1
            if id in matches:
                identity.confirmed, identity.misses = now, 0
                latest = _Signature.of(frame, matches[id].box)
                clear = targets[id].estimate.state is State.VISIBLE and not _is_sliver(matches[id].box, frame)
                identity.signature = latest if clear else identity.signature._replace(position=latest.position)

    def assign(
        self, candidates: Sequence[Candidate], targets: Mapping[str, Target], frame: Frame, now: float, room: int
    ) -> dict[str, Candidate]:
        """Ids for candidates that match no target: a missing object's if place and colour fit, or else new ones."""
        signatures = {each: _Signature.of(frame, each.box) for each in candidates if not _is_sliver(each.box, frame)}
        missing = {id: self._known[id] for id in targets if id in self._known and self._known[id].misses}
        costs = [
            (cost, id, candidate)
            for id, identity in missing.items()
            for candidate, signature in signatures.items()
            if candidate.is_a(targets[id].class_name)
            and (cost := _cost(identity.signature, signature, now - identity.confirmed)) < math.inf
        ]
        assigned = greedy_matching(costs)
        for id in assigned:
            missing[id].confirmed, missing[id].misses = now, 0
        unseen = frozenset(id for id, target in targets.items() if not target.estimate.box)
        for candidate in [each for each in signatures if each not in assigned.values()][:room]:
            id = self._new_id(candidate.class_name, targets)
            self._known[id], assigned[id] = _Identity(signatures[candidate], now, unseen), candidate
        return assigned

    def is_alias(self, id: str, other: str) -> bool:
        """Whether, given that both are on one object, `id` is only a second name for `other`."""
        return id in self._known and other in self._known[id].missing_at_birth

    def expired(self, targets: Mapping[str, Target], now: float) -> list[str]:
        return [
            id
            for id, identity in self._known.items()
            if id in targets
            and now - identity.confirmed > MAX_AGE
            and (identity.misses >= MAX_MISSES or targets[id].seconds_unseen > MAX_AGE)
        ]

    def _new_id(self, class_name: str, targets: Mapping[str, Target]) -> str:
        stem = re.sub(r"\W", "_", class_name[:64].casefold(), flags=re.ASCII)  # ids become TF frames
        while True:
            self._counts[stem] += 1
            if (id := f"{stem}_{self._counts[stem]}") not in targets:
                return id


def _is_sliver(box: Box, frame: Frame) -> bool:
    columns = frame.shape[1]
    return box.w < SLIVER * columns and min(box.x, columns - box.x - box.w) < 0.01 * columns


def _cost(known: _Signature, found: _Signature, elapsed: float) -> float:
    """The distances in place and in colour, as shares of their limits; infinite beyond either."""
    place = math.dist(known.position, found.position) if known.position and found.position else 0.0
    color = math.sqrt(max(1 - float(known.histogram @ found.histogram), 0))
    shares = place / (REACH + SPEED * elapsed), color / MAX_COLOR_DISTANCE
    return sum(shares) if max(shares) < 1 else math.inf
