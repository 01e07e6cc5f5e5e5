"""Every frame of a recording, through the same target management as the node's."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rgbd_tracker_ros.recordings.recording import Capture, SourceOptions
from rgbd_tracker_ros.targets import NEAREST, PRIMARY, Selection, Sighting, Targets
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER


@dataclass(frozen=True)
class Settings:
    """All that it takes to repeat a replay. `parameters` holds only those that were set."""

    starts: Sequence[Selection] = ()
    tracker: str = DEFAULT_TRACKER
    parameters: Mapping[str, float] = field(default_factory=dict)
    options: SourceOptions = field(default_factory=SourceOptions)
    machine: str = ""  # that stored the result, where known


class Step(NamedTuple):
    number: int  # of the frame, from 0
    capture: Capture
    sightings: list[Sighting]


def replay(captures: Iterable[Capture], settings: Settings) -> Iterator[Step]:
    """The targets start on the first frame, with the ids primary, 2, 3 and so on."""
    targets = Targets(settings.tracker, settings.parameters)
    for number, start in enumerate(settings.starts, 1):
        targets.select(PRIMARY if number == 1 else str(number), start)
    return _steps(captures, targets, may_wait=list(settings.starts) == [NEAREST])


def _steps(captures: Iterable[Capture], targets: Targets, may_wait: bool) -> Iterator[Step]:
    refusals: list[str] = []
    for number, capture in enumerate(captures):
        sightings, refused = targets.update(capture.frame)
        if refused and not may_wait:
            raise ValueError(refused[0])
        if refused and not refusals:
            logging.getLogger("rgbd_tracker").warning("%s; waiting for something to come near", refused[0])
        refusals = refused
        yield Step(number, capture, sightings)
    if refusals:
        raise ValueError(refusals[0])
