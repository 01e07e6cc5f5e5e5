"""Trackers' passes over one sequence."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rgbd_tracker_ros.core import Box, Frame, State
from rgbd_tracker_ros.evaluation.configs import TrackerConfig
from rgbd_tracker_ros.evaluation.failures import Failure, FailureFinder, ScoredFrame
from rgbd_tracker_ros.evaluation.scores import FrameScore
from rgbd_tracker_ros.recordings import SourceOptions, open_recording
from rgbd_tracker_ros.recordings.truth import Truth
from rgbd_tracker_ros.targets import PRIMARY, Targets

_BATCH = 16  # frames that each tracker takes in a row, so that the others do not empty its caches


class Clip(NamedTuple):
    """A sequence of a data set. `options` start it on the first frame in which the target is labelled and visible."""

    name: str
    source: str | Path
    options: SourceOptions
    numbers: range  # of the frames that were asked for
    start: Box
    truth: Truth

    @classmethod
    def read(cls, name: str, source: str | Path, options: SourceOptions) -> Clip:
        recording = open_recording(source, **vars(options))
        numbers = recording.numbers
        truth = {number: box for number, box in recording.truth.items() if number in numbers}
        if recording.start is None and any(truth.values()):
            options = replace(options, start=min(number for number, box in truth.items() if box))
            recording = open_recording(source, **vars(options))
        if recording.start is None:
            raise ValueError(
                f"{source} does not say what to follow: it needs a groundtruth.txt, an init.txt or --truth"
            )
        return cls(name, source, options, numbers, recording.start, truth)

    @property
    def length(self) -> int:
        return len(self.numbers)

    @property
    def is_scored(self) -> bool:
        """Whether it has more than a start box."""
        return len(self.truth) > 1


@dataclass
class Run:
    """One tracker's output on one sequence, by frame number. The first frame is neither timed nor scored."""

    numbers: range
    boxes: dict[int, Box | None] = field(default_factory=dict)
    states: dict[int, State] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)
    frame_scores: dict[int, FrameScore] = field(default_factory=dict)  # of the labelled frames
    failure: Failure | None = None


def run_all(clip: Clip, configs: Sequence[TrackerConfig]) -> list[Run]:
    """Decoding costs more than tracking, so the configs share it."""
    runners = [_Runner(clip, config) for config in configs]
    captures = open_recording(clip.source, **vars(clip.options)).captures()
    while batch := list(islice(captures, _BATCH)):
        for runner in runners:
            for capture in batch:
                runner.take(capture.number, capture.frame)
    return [runner.finish() for runner in runners]


class _Runner:
    def __init__(self, clip: Clip, config: TrackerConfig) -> None:
        self._clip, self._run, self._failures = clip, Run(clip.numbers), FailureFinder()
        self._targets = Targets(config.tracker, config.parameters)
        self._targets.select(PRIMARY, clip.start)

    def take(self, number: int, frame: Frame) -> None:
        began = time.thread_time()  # unlike the clock, it does not count waiting for a busy core
        sightings, refusals = self._targets.update(frame)
        seconds = time.thread_time() - began
        if refusals:
            raise ValueError(f"{self._clip.source}: {refusals[0]}")
        run, estimate, is_first = self._run, sightings[0].estimate, not self._run.boxes
        run.boxes[number], run.states[number] = self._clip.start if is_first else estimate.box, estimate.state
        if is_first:
            return
        run.seconds.append(seconds)
        if number in self._clip.truth:
            truth = self._clip.truth[number]
            score = run.frame_scores[number] = FrameScore.of(estimate.box, estimate.confidence, truth, frame.shape)
            self._failures.add(ScoredFrame(number, frame, estimate.box, truth, score.outcome))

    def finish(self) -> Run:
        self._run.failure = self._failures.longest()
        return self._run
