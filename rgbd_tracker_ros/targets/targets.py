"""All the targets of one camera."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

from rgbd_tracker_ros.core import Box, Frame, Tracker
from rgbd_tracker_ros.targets.history import History
from rgbd_tracker_ros.targets.opening import Opening
from rgbd_tracker_ros.targets.rivals import same_object
from rgbd_tracker_ros.targets.selection import NEAREST, Point, Selection, box_of
from rgbd_tracker_ros.targets.target import Sighting, Target
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, create_tracker

PRIMARY = "primary"
MAX_TARGETS = 16
MAX_ID_LENGTH = 128


class Report(NamedTuple):
    sightings: list[Sighting]  # one a target, in the order of their labels
    refusals: list[str]  # a sentence for each selection that could not be honoured in this frame


class _Request(NamedTuple):
    selection: Selection
    stamp: float | None
    tracker: Tracker  # made beforehand, so that no frame waits for its plans
    configured: Box | Point | None  # the selection, if it is of a place and came before any frame
    joined: Opening | None = None  # where a configured point found nothing, perhaps in the middle of a loop


class Targets:
    """Follows each selected object under its id. Selections may be up to `history` seconds old.

    When a recording starts over, each target starts again on the frame where it was selected, or on the
    recording's first if it was selected before any frame.
    """

    def __init__(
        self, tracker: str = DEFAULT_TRACKER, parameters: Mapping[str, float] | None = None, history: float = 0.0
    ) -> None:
        self.history = History(history)
        self._targets: dict[str, Target] = {}
        self._labels: dict[str, int] = {}
        self._requests: dict[str, _Request] = {}
        self.use(tracker, parameters or {})

    def use(self, tracker: str, parameters: Mapping[str, float]) -> None:
        """Change tracker. A target keeps its old one until it is in plain view, where the new one can learn it."""
        create_tracker(tracker, **parameters)  # refuses bad values, and compiles
        self._name, self._parameters = tracker, dict(parameters)
        for target in self._targets.values():
            target.successor = self._new_tracker()
        for id, request in self._requests.items():
            self._requests[id] = request._replace(tracker=self._new_tracker())

    def select(self, id: str, selection: Selection, stamp: float | None = None) -> None:
        """Start or replace a target: on the next frame, or on the one with this stamp, from which it catches up.

        If the selection is refused, the id keeps what it had. NEAREST for a new id waits until something is there.
        """
        if len(id) > MAX_ID_LENGTH:
            raise ValueError(f"an id has at most {MAX_ID_LENGTH} characters; got {len(id)}")
        if len({id, *self._targets, *self._requests}) > MAX_TARGETS:
            raise ValueError(f"cannot add {id!r}: {MAX_TARGETS} targets is the limit; remove one first")
        configured = None if selection is NEAREST or stamp is not None or self.history.latest else selection
        self._requests[id] = _Request(selection, stamp, self._new_tracker(), configured)

    def select_nearest(self, id: str) -> Box:
        """Select in the last frame, for a caller who must hear now whether anything is there."""
        frame = self.history.latest
        if frame is None:
            raise ValueError("no frame has arrived yet")
        box = box_of(NEAREST, frame)
        self.select(id, box, frame.stamp)
        return box

    def remove(self, id: str) -> None:
        for table in (self._targets, self._labels, self._requests):
            table.pop(id, None)

    def reset(self) -> None:
        for id in [*self._targets, *self._requests]:
            self.remove(id)

    def update(self, frame: Frame) -> Report:
        self.history.add(frame)
        for target in self._targets.values():
            target.advance(frame, self._boxes_of(target.rivals))
        refusals = self._admit_requests(frame)
        self._keep_apart()
        sightings = []
        for id, target in self._targets.items():
            target.settle(frame)
            sightings.append(Sighting(id, self._labels[id], target.estimate, target.seconds_unseen))
        return Report(sorted(sightings, key=lambda sighting: sighting.label), refusals)

    def _new_tracker(self) -> Tracker:
        return create_tracker(self._name, **self._parameters)

    def _boxes_of(self, ids: set[str]) -> list[Box]:
        return [box for id in ids if id in self._targets and (box := self._targets[id].estimate.box)]

    def _admit_requests(self, frame: Frame) -> list[str]:
        refusals = []
        for id, request in list(self._requests.items()):
            first = request.joined.loop_start(frame) if request.joined else None
            if request.joined and not first:
                continue
            del self._requests[id]
            try:
                frames = [first, frame] if first else self.history.since(request.stamp)
                refusals += self._admit(id, _caught_up(request, *frames))
            except ValueError as error:
                refusals.append(f"cannot start {id!r}: {error}")
                if request.selection is NEAREST and id not in self._targets:
                    self._requests[id] = request._replace(stamp=None)
                elif isinstance(request.configured, Point) and not request.joined:
                    joined = Opening(None)
                    joined.note(frame, Box(0, 0, *reversed(frame.shape)))
                    self._requests[id] = request._replace(joined=joined)
        return refusals

    def _admit(self, id: str, newcomer: Target) -> list[str]:
        """An object keeps the id that it has, unless it is made the primary target."""
        holders = [
            other
            for other, target in self._targets.items()
            if other != id and other not in self._requests and same_object(target.estimate, newcomer.estimate)
        ]
        if holders and id != PRIMARY:
            raise ValueError(f"that object is already followed as {holders[0]!r}")
        for holder in holders:
            self.remove(holder)
        self._targets[id] = newcomer
        if id not in self._labels:
            self._labels[id] = min(set(range(1, MAX_TARGETS + 1)) - set(self._labels.values()))
        return [f"{holder!r} is removed: its object is now {PRIMARY!r}" for holder in holders]

    def _keep_apart(self) -> None:
        if len(self._targets) > 1:
            strongest_first = sorted(self._targets.items(), key=lambda item: -item[1].claim)
            for (id, stronger), (_, weaker) in combinations(strongest_first, 2):
                if same_object(stronger.estimate, weaker.estimate, suspected=id in weaker.rivals):
                    weaker.give_way(id)


def _caught_up(request: _Request, frame: Frame, *later_frames: Frame) -> Target:
    target = Target(request.tracker, frame, box_of(request.selection, frame), request.configured)
    for later in later_frames:
        target.settle(frame)
        target.advance(frame := later)
    return target
