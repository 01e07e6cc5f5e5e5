"""Every frame of a recording, through the same target management as the node's."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.recordings import Capture, SourceOptions
from rgbd_tracker_ros.targets import PRIMARY, Point, Selection, Sighting, Targets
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
    """One frame of a replay, and what was found in it."""

    capture: Capture
    sightings: list[Sighting]


def replay(captures: Iterable[Capture], settings: Settings) -> Iterator[Step]:
    """The targets start on the first frame, with the ids primary, 2, 3 and so on."""
    targets = Targets(settings.tracker, settings.parameters)
    for number, start in enumerate(settings.starts, 1):
        targets.select(PRIMARY if number == 1 else str(number), start)
    return _steps(captures, targets, settings)


def _steps(captures: Iterable[Capture], targets: Targets, settings: Settings) -> Iterator[Step]:
    may_wait = len(settings.starts) == 1 and not isinstance(settings.starts[0], Box | Point)
    refusals: list[str] = []
    for capture in captures:
        sightings, refused = targets.update(capture.frame)
        if refused and not may_wait:
            raise ValueError(refused[0])
        if refused and not refusals:
            logging.getLogger("rgbd_tracker").warning("%s; waiting for it to appear", refused[0])
        refusals = refused
        if settings.options.fixed_frame and capture.frame.pose is None:  # positions would be in the camera's frame
            sightings = [one._replace(estimate=replace(one.estimate, motion=None, predicted=None)) for one in sightings]
        yield Step(capture, sightings)
    if refusals:
        raise ValueError(refusals[0])
