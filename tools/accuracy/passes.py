"""One pass through each sequence, and the figures from all passes."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Box, Tracker
from rgbd_tracker_ros.evaluation.scores import FrameScore
from tools.accuracy.sequences import Sequence

SUCCESS, ON_TARGET, SURE = 0.5, 0.1, 0.9  # two overlaps and a confidence
COLUMNS = "By room", "Ghost", "Wrong", "Missed", "Misled", "Mask", "Mean ms", "p99 ms"


class Answer(NamedTuple):
    """A labelled frame. `overlap` is 1 when there is rightly no box, and `confidence` is NaN without a box."""

    room: str
    sequence: str
    is_present: bool
    overlap: float
    confidence: float
    mask_overlap: float

    @property
    def has_box(self) -> bool:
        return not np.isnan(self.confidence)

    def from_confidence(self, least: float) -> Answer:
        """As if a box with less meant that the target is absent."""
        is_dropped = self.confidence < least
        return self._replace(overlap=float(not self.is_present), confidence=np.nan) if is_dropped else self


class Passes:
    def __init__(self) -> None:
        self.answers: list[Answer] = []
        self._seconds: list[float] = []

    def run(self, tracker: Tracker, sequence: Sequence, seed: int) -> None:
        """Seed 0 starts from the exact box, and any other moves each side by up to 4%."""
        x, y, w, h = sequence.box(0) or Box(0, 0, 0, 0)
        left, top, right, bottom = np.random.default_rng(seed).uniform(-0.04, 0.04, 4) * (w, h, w, h) * (seed > 0)
        tracker.start(sequence.frames[0], (x + left, y + top, w + right - left, h + bottom - top))
        for index, frame in enumerate(sequence.frames[1:], 1):
            began = time.perf_counter()
            estimate = tracker.update(frame)
            self._seconds.append(time.perf_counter() - began)
            if index in sequence.masks:
                truth, wanted = sequence.box(index), sequence.masks[index] > 0
                score, mask = FrameScore.of(estimate.box, estimate.confidence, truth, frame.shape), estimate.mask
                shared = 0.0 if mask is None or truth is None else (mask & wanted).sum() / (mask | wanted).sum()
                self.answers.append(
                    Answer(sequence.room, sequence.name, bool(truth), score.overlap, score.confidence, shared)
                )

    def figures(self, least_confidence: float = 0.0) -> list[str]:
        """One for each of COLUMNS."""
        answers = [answer.from_confidence(least_confidence) for answer in self.answers]
        present = [answer for answer in answers if answer.is_present]
        shares = (
            by_room(answers),
            _share(answer.has_box for answer in answers if not answer.is_present),
            _share(answer.has_box and answer.overlap < ON_TARGET for answer in present),
            _share(not answer.has_box for answer in present),
            _share(answer.overlap < ON_TARGET for answer in answers if answer.confidence >= SURE),
            fmean(_means((answer.sequence, answer.mask_overlap) for answer in present).values()),
        )
        times = 1000 * fmean(self._seconds), 1000 * np.percentile(self._seconds, 99)
        return [*(f"{share:.3f}" for share in shares), *(f"{ms:.2f}" for ms in times)]


def room_successes(answers: list[Answer]) -> dict[str, float]:
    """The mean, over each room's sequences, of the share of frames that are right."""
    rooms = {answer.sequence: answer.room for answer in answers}
    successes = _means((answer.sequence, answer.overlap >= SUCCESS) for answer in answers)
    return _means((rooms[sequence], success) for sequence, success in successes.items())


def by_room(answers: list[Answer]) -> float:
    return fmean(room_successes(answers).values())


def _means(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return {key: fmean(values) for key, values in sorted(groups.items())}


def _share(flags: Iterable[bool]) -> float:
    return fmean([*flags] or [np.nan])
