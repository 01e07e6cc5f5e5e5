"""All the targets of one camera."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from rgbd_tracker_ros.core import Box, Frame, State, Tracker
from rgbd_tracker_ros.targets.candidates import SAME_OBJECT, Candidate, associate, most_in_front, usable
from rgbd_tracker_ros.targets.duplicates import same_object
from rgbd_tracker_ros.targets.history import History
from rgbd_tracker_ros.targets.identities import Identities
from rgbd_tracker_ros.targets.loops import LoopDetector
from rgbd_tracker_ros.targets.requests import CATCH_UP_STEPS, Request
from rgbd_tracker_ros.targets.selection import NEAREST, PERSON, ByClass, Point, Search, Selection, box_of, class_of
from rgbd_tracker_ros.targets.target import Sighting, Target
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, create_tracker
from rgbd_tracker_ros.vision.picking import SearchLimits

PRIMARY = "primary"
MAX_TARGETS = 16
MAX_ID_LENGTH = 128
MAX_OFFERS = 4  # detectors' messages that may wait for the next frame


class Report(NamedTuple):
    """What became of all targets and selections in one frame."""

    sightings: list[Sighting]  # one a target, in the order of their labels
    refusals: list[str]  # a sentence for each selection that could not be honoured in this frame


class Targets:
    """Follows each selected object under its id. Selections and candidates may be up to `history` seconds old.

    When a recording starts over, each target starts again on the frame where it was selected, or on the
    recording's first if it was selected before any frame.
    """

    def __init__(
        self, tracker: str = DEFAULT_TRACKER, parameters: Mapping[str, float] | None = None, history: float = 0.0
    ) -> None:
        self.history = History(history)
        self.limits = SearchLimits()  # of NEAREST and PERSON
        self.track_classes: Sequence[str] = ()  # every candidate of these becomes a target
        self._targets: dict[str, Target] = {}
        self._labels: dict[str, int] = {}
        self._requests: dict[str, Request] = {}
        self._offers: deque[tuple[list[Candidate], float | None]] = deque(maxlen=MAX_OFFERS)
        self._identities = Identities()
        self.use(tracker, parameters or {})

    def use(self, tracker: str, parameters: Mapping[str, float]) -> None:
        """Change tracker. A target keeps its old one until it is in plain view, where the new one can learn it."""
        create_tracker(tracker, **parameters)  # refuses bad values, and compiles
        self._name, self._parameters = tracker, dict(parameters)
        for target in self._targets.values():
            target.successor = self._new_tracker()
        for request in self._requests.values():
            request.tracker = self._new_tracker()

    def select(self, id: str, selection: Selection, stamp: float | None = None) -> None:
        """Start or replace a target: on the next frame, or on the one with this stamp, from which it catches up.

        A box on the object that the id already follows corrects it. If the selection is refused, the id keeps what it
        had. A class waits until something is there, and so do NEAREST and PERSON for a new id.
        """
        if len(id) > MAX_ID_LENGTH:
            raise ValueError(f"an id has at most {MAX_ID_LENGTH} characters; got {len(id)}")
        if len({id, *self._targets, *self._requests}) > MAX_TARGETS:
            raise ValueError(f"cannot add {id!r}: {MAX_TARGETS} targets is the limit; remove one first")
        first = stamp is None and not self.history.latest
        configured = selection if first and isinstance(selection, Box | Point) else None
        self._requests[id] = Request(selection, stamp, self._new_tracker(), configured, class_of(selection))

    def select_nearest(self, id: str) -> Box:
        """Select in the last frame, for a caller who must hear now whether anything is there."""
        frame = self.history.latest
        if frame is None:
            raise ValueError("no frame has arrived yet")
        box = box_of(NEAREST, frame, self.limits)
        self.select(id, box, frame.stamp)
        return box

    def offer(self, candidates: Iterable[Candidate], stamp: float | None = None) -> None:
        """Everything that a detector found in the frame with this stamp, or in the next frame."""
        self._offers.append((list(candidates), stamp))

    def remove(self, id: str) -> None:
        for table in (self._targets, self._labels, self._requests):
            table.pop(id, None)
        self._identities.forget(id)

    def reset(self) -> None:
        for id in [*self._targets, *self._requests]:
            self.remove(id)

    def update(self, frame: Frame) -> Report:
        self.history.add(frame)
        for target in self._targets.values():
            target.advance(frame, self._boxes_of(target.confused_with))
        refusals = self._take_offers() + self._admit_requests(frame)
        self._keep_apart()
        for id in self._identities.expired(self._targets, self.history.now):
            self.remove(id)
        sightings = []
        for id, target in self._targets.items():
            target.settle(frame)
            sightings.append(Sighting(id, self._labels[id], target.estimate, target.seconds_unseen, target.class_name))
        return Report(sorted(sightings, key=lambda sighting: sighting.label), refusals)

    def _new_tracker(self) -> Tracker:
        return create_tracker(self._name, **self._parameters)

    def _boxes_of(self, ids: set[str]) -> list[Box]:
        return [box for id in ids if id in self._targets and (box := self._targets[id].estimate.box)]

    def _take_offers(self) -> list[str]:
        refusals = []
        while self._offers:
            candidates, stamp = self._offers.popleft()
            try:
                frame = self.history.since(stamp)[0]
            except ValueError as error:
                refusals.append(f"cannot use a detector's message: {error}")
            else:
                self._take_candidates(usable(candidates, frame), frame)
        return refusals

    def _take_candidates(self, candidates: list[Candidate], frame: Frame) -> None:
        """They correct the targets that they match; the others may start a target, or be an unseen one."""
        matches = associate(candidates, self._targets, frame)
        free = [candidate for candidate in candidates if candidate not in matches.values()]
        self._identities.confirm(matches, self._targets, frame, self.history.now)
        for id, target in self._targets.items():
            if id not in matches:
                target.propose([each.box for each in free if not target.class_name or each.is_a(target.class_name)])
            elif not target.class_name:
                target.class_name = matches[id].class_name
            elif target.estimate.state is State.VISIBLE:  # a detector's box may include hidden parts
                target.correct(frame, matches[id].box)

        for id, request in self._requests.items():
            if request.selection is PERSON or isinstance(request.selection, ByClass):
                fitting = (each for each in (candidates if id == PRIMARY else free) if each.is_a(request.class_name))
                if chosen := most_in_front(fitting, frame):
                    request.selection, request.stamp = chosen.box, frame.stamp
                    free = [candidate for candidate in free if candidate != chosen]

        if not any(request.automatic for request in self._requests.values()):  # which these may be, seen again
            wanted = [candidate for candidate in free if any(map(candidate.is_a, self.track_classes))]
            room = MAX_TARGETS - len({PRIMARY, *self._targets, *self._requests})
            assigned = self._identities.assign(wanted, self._targets, frame, self.history.now, max(room, 0))
            for id, (box, class_name, _) in assigned.items():
                self._requests[id] = Request(box, frame.stamp, self._new_tracker(), None, class_name, automatic=True)

    def _admit_requests(self, frame: Frame) -> list[str]:
        refusals, budget = [], CATCH_UP_STEPS
        for id, request in list(self._requests.items()):
            if id not in self._requests:  # removed, since its object has just become the primary target
                continue
            try:
                if request.joined:
                    if (first := request.joined.loop_start(frame)) is None:
                        continue
                    request.frames = [first]
                request.frames = [*request.frames, frame] if request.frames else self.history.since(request.stamp)
                if self._corrects(id, request):
                    del self._requests[id]
                elif request.steps <= budget:
                    budget -= request.steps
                    newcomer = request.caught_up(box_of(request.selection, request.frames[0], self.limits))
                    refusals += self._admit(id, newcomer)
                    del self._requests[id]
            except ValueError as error:
                refusals += [] if request.automatic else [f"cannot start {id!r}: {error}"]
                self._after_refusal(id, request, frame)
        return refusals

    def _corrects(self, id: str, request: Request) -> bool:
        """Correct the id's target, if the request is a box on the object that it already follows."""
        target, box, frame = self._targets.get(id), request.selection, request.frames[0]
        if not (target and target.estimate.box and isinstance(box, Box)):
            return False
        if not ((then := target.box_in(frame)) and then.overlap(box) > SAME_OBJECT):
            return False
        target.correct(frame, box)
        target.class_name = request.class_name or target.class_name
        return True

    def _after_refusal(self, id: str, request: Request, frame: Frame) -> None:
        selection, request.stamp, request.frames = request.selection, None, []
        if isinstance(selection, ByClass) or (isinstance(selection, Search) and id not in self._targets):
            return
        if isinstance(request.configured, Point) and not request.joined:
            request.joined = LoopDetector(None)
            request.joined.note(frame, Box(0, 0, *reversed(frame.shape)))
        elif id in self._targets:
            del self._requests[id]
        else:
            self.remove(id)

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
            newcomer.class_name = newcomer.class_name or self._targets[holder].class_name
            self.remove(holder)
        self._targets[id] = newcomer
        if id not in self._labels:
            self._labels[id] = min(set(range(1, MAX_TARGETS + 1)) - set(self._labels.values()))
        return [f"{holder!r} is removed: its object is now {PRIMARY!r}" for holder in holders]

    def _keep_apart(self) -> None:
        """Of two trackers on one object, the one with less right to it reports it as occluded."""
        strongest_first = sorted(self._targets.items(), key=lambda item: -item[1].priority)
        for (id, stronger), (other, weaker) in combinations(strongest_first, 2):
            if id not in self._targets or other not in self._targets:
                continue
            if same_object(stronger.estimate, weaker.estimate, suspected=id in weaker.confused_with):
                if self._identities.is_alias(id, other):
                    self.remove(id)
                else:
                    weaker.give_way(id)
