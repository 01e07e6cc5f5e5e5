"""Trackers' passes over one sequence."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rgbd_tracker_ros.core import Box, Frame, State
from rgbd_tracker_ros.evaluation.configs import TrackerConfig
from rgbd_tracker_ros.evaluation.failures import Failure, FailureFinder, ScoredFrame
from rgbd_tracker_ros.evaluation.scores import FrameScore
from rgbd_tracker_ros.recordings import SourceOptions, open_recording
from rgbd_tracker_ros.targets import PRIMARY, Targets

_BATCH = 16  # frames that each tracker takes in a row, so that the others do not empty its caches


class Clip(NamedTuple):
    """A sequence of a data set."""

    name: str
    source: str | Path
    options: SourceOptions
    length: int
    start: Box
    truth: list[Box | None] | None

    @classmethod
    def read(cls, name: str, source: str | Path, options: SourceOptions) -> Clip:
        recording = open_recording(source, **vars(options))
        if recording.start is None:
            raise ValueError(f"{source} does not say what to follow: it needs a groundtruth.txt or an init.txt")
        return cls(name, source, options, recording.length or 0, recording.start, recording.truth)


@dataclass
class Run:
    """One tracker's output on one sequence. The first frame has a box and a state, but is not timed or scored."""

    boxes: list[Box | None] = field(default_factory=list)
    states: list[State] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    frame_scores: list[FrameScore] = field(default_factory=list)  # none without truth
    failure: Failure | None = None


def run_all(clip: Clip, configs: Sequence[TrackerConfig]) -> list[Run]:
    """Decoding costs more than tracking, so the configs share it."""
    runners = [_Runner(clip, config) for config in configs]
    frames = iter(open_recording(clip.source, **vars(clip.options)))
    while batch := list(islice(frames, _BATCH)):
        for runner in runners:
            for frame in batch:
                runner.take(frame)
    return [runner.finish() for runner in runners]


class _Runner:
    def __init__(self, clip: Clip, config: TrackerConfig) -> None:
        self._clip, self._run, self._failures = clip, Run(), FailureFinder()
        self._targets = Targets(config.tracker, config.parameters)
        self._targets.select(PRIMARY, clip.start)

    def take(self, frame: Frame) -> None:
        began = time.thread_time()  # unlike the clock, it does not count waiting for a busy core
        sightings, refusals = self._targets.update(frame)
        seconds = time.thread_time() - began
        if refusals:
            raise ValueError(f"{self._clip.source}: {refusals[0]}")
        run, number, estimate = self._run, len(self._run.boxes), sightings[0].estimate
        run.boxes.append(estimate.box if number else self._clip.start)
        run.states.append(estimate.state)
        if number:
            run.seconds.append(seconds)
        if number and self._clip.truth:
            truth = self._clip.truth[number]
            run.frame_scores.append(FrameScore.of(estimate.box, estimate.confidence, truth, frame.shape))
            self._failures.add(ScoredFrame(number, frame, estimate.box, truth, run.frame_scores[-1].outcome))

    def finish(self) -> Run:
        self._run.failure = self._failures.longest()
        return self._run
