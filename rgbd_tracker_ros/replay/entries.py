"""What a stored result holds, whatever its format."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from rgbd_tracker_ros.core import Box, State
from rgbd_tracker_ros.replay.run import Settings, Step


class Entry(NamedTuple):
    """One target in one frame.

    `values` has the quantities that the result's format holds, by name: tuples of numbers in metres and seconds or
    from 0 to 1, and (rows, columns) boolean masks. One that was unknown in this frame is None.
    """

    frame: int
    id: str
    state: State
    box: Box | None
    values: Mapping[str, Any]
    stamp: float | None = None  # seconds
    stamp_resolution: float = 0.0  # seconds; a spreadsheet keeps only some of a stamp's digits


class StoredResult(Protocol):
    """A result that was opened for comparison. Iterating streams its entries, in order of frame."""

    path: Path
    settings: Settings | None
    numbered: bool  # or else its frames simply count from 0

    def __iter__(self) -> Iterator[Entry]: ...

    def entries_of(self, step: Step) -> list[Entry]:
        """What this format would store of a step."""
