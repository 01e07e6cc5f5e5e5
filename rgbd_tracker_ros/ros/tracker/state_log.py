"""Each change of a target's state, as a line for the log."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rgbd_tracker_ros.targets import Sighting

BURST = 12  # lines about one target that may come at once
INTERVAL = 2.0  # seconds between its lines after that


@dataclass
class _Slot:
    """What the log has yet to say of the target with one label. Ids come and go, but there are only 16 labels."""

    id: str = ""  # empty while no target has the label
    state: str = ""
    line: str = ""  # of the latest change
    changes: int = 0  # since the last line
    rested: float = -math.inf  # when a whole burst is allowed again


class StateLog:
    """Limits each target's lines by a leaky bucket. Changes that come faster are counted, and the last one is told."""

    def __init__(self) -> None:
        self._slots: defaultdict[int, _Slot] = defaultdict(_Slot)

    def record(self, sightings: Sequence[Sighting], frame_id: str, now: float) -> Iterator[str]:
        """Gives the lines that are due after a frame. Positions are in `frame_id`, and `now` is in seconds."""
        ids = {one.label: one.id for one in sightings}
        for label, slot in self._slots.items():
            if slot.id and slot.id != ids.get(label):
                slot.id, slot.state, slot.line, slot.changes = "", "", f"{slot.id} is removed", slot.changes + 1
        yield from self.due(now)
        for one in sightings:
            if (slot := self._slots[one.label]).state != one.estimate.state:
                slot.id, slot.state, slot.line = one.id, one.estimate.state, _describe(one, frame_id)
                slot.changes += 1
        yield from self.due(now)

    def due(self, now: float) -> Iterator[str]:
        for slot in self._slots.values():
            if slot.changes and slot.rested - now <= (BURST - 1) * INTERVAL:
                line = slot.line + f" (the last of {slot.changes} changes)" * (slot.changes > 1)
                slot.changes, slot.rested = 0, max(slot.rested, now) + INTERVAL
                yield line


def _describe(sighting: Sighting, frame_id: str) -> str:
    line, estimate = f"{sighting.id} is {sighting.estimate.state}", sighting.estimate
    if estimate.box:
        line += " in the box {:.0f},{:.0f},{:.0f},{:.0f}".format(*estimate.box)
    if estimate.position and frame_id:
        line += ", at ({:.2f}, {:.2f}, {:.2f})".format(*estimate.position) + f" m in {frame_id}"
    return line
