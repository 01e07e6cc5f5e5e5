"""Results as CSV or JSON Lines: a row for each frame and target, the first of which also holds the settings."""

from __future__ import annotations

import csv
import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rgbd_tracker_ros.core import Box, Estimate, State
from rgbd_tracker_ros.core.files import finished
from rgbd_tracker_ros.recordings.text import Row, Table, read_lines, spreadsheet_safe
from rgbd_tracker_ros.replay.entries import Entry
from rgbd_tracker_ros.replay.run import Settings, Step
from rgbd_tracker_ros.replay.settings import PREFIX, read_settings, write_settings
from rgbd_tracker_ros.targets import Sighting

JSON_LINES = (".jsonl", ".ndjson")
_QUANTITIES = {  # and their columns
    **{name: [name] for name in ("confidence", "occluded_fraction")},
    **{name: [f"{name}_{axis}" for axis in "xyz"] for name in ("position", "velocity", "size", "predicted")},
}
_DECIMALS = {**dict.fromkeys(Box._fields, 2), **{column: 4 for columns in _QUANTITIES.values() for column in columns}}
COLUMNS = ["frame", "stamp", "id", "state", *_DECIMALS, "settings"]
_NEEDED = ("frame", "id", "state", *Box._fields)


@contextmanager
def table_writer(path: Path, settings: Settings) -> Iterator[Callable[[Step], None]]:
    as_json, unwritten = path.suffix.lower() in JSON_LINES, {"settings": write_settings(settings)}
    with finished(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        if not as_json:
            table.writerow(COLUMNS)

        def write(step: Step) -> None:
            for sighting in step.sightings:
                row = _row(step, sighting) | unwritten
                unwritten.clear()
                if as_json:
                    file.write(json.dumps(row) + "\n")
                else:
                    table.writerow(_cells(row, step.capture.stamp))

        yield write


def _quantities(estimate: Estimate) -> dict[str, tuple[float, ...] | None]:
    return {
        "confidence": (estimate.confidence,),
        "occluded_fraction": (estimate.occluded_fraction,),
        "position": estimate.position,
        "velocity": estimate.velocity,
        "size": estimate.size,
        "predicted": estimate.predicted and estimate.predicted.position,
    }


def _row(step: Step, sighting: Sighting) -> dict[str, Any]:
    estimate = sighting.estimate
    numbers = [*(estimate.box or (None,) * 4)]
    numbers += [number for values in _quantities(estimate).values() for number in values or (None,) * 3]
    rounded = {
        name: None if number is None else round(float(number), decimals) + 0.0  # the sum is never -0.0
        for (name, decimals), number in zip(_DECIMALS.items(), numbers, strict=True)
    }
    return {
        "frame": step.capture.number,
        "stamp": step.capture.frame.stamp,
        "id": sighting.id,
        "state": estimate.state,
    } | rounded


def _cells(row: dict[str, Any], stamp: int) -> list[Any]:
    exact_stamp = f"{'-' * (stamp < 0)}{abs(stamp) // 10**9}.{abs(stamp) % 10**9:09d}"
    numbers = ("nan" if row[name] is None else f"{row[name]:.{decimals}f}" for name, decimals in _DECIMALS.items())
    return [row["frame"], exact_stamp, spreadsheet_safe(row["id"]), row["state"], *numbers, row.get("settings", "")]


class StoredTable:
    """A `StoredResult` in CSV or JSON Lines. It is checked from end to end when it is opened."""

    numbered = True

    def __init__(self, path: Path) -> None:
        self.path, self._table = path, Table(path)
        self.settings: Settings | None = None
        self.in_order = True
        last = -1
        for row, cells in self._rows():
            frame = self._entry(row, cells).frame
            self.in_order, last = self.in_order and frame >= last, frame
            if cells.get("settings", "").startswith(PREFIX):
                try:
                    self.settings = read_settings(cells["settings"])
                except ValueError as error:
                    raise self._table.error(row, str(error)) from None
        if last < 0:
            raise ValueError(f"{path} holds no result: it has no row with the columns {', '.join(_NEEDED)}")

    def __iter__(self) -> Iterator[Entry]:
        entries = (self._entry(row, cells) for row, cells in self._rows())
        return entries if self.in_order else iter(sorted(entries, key=lambda entry: entry.frame))

    def entries_of(self, step: Step) -> list[Entry]:
        number, stamp = step.capture.number, step.capture.frame.stamp
        return [
            Entry(number, one.id, one.estimate.state, one.estimate.box, _quantities(one.estimate), stamp)
            for one in step.sightings
        ]

    def _rows(self) -> Iterator[tuple[Row, dict[str, str]]]:
        first_line = next(read_lines(self.path), (0, ""))[1]
        is_json = self.path.suffix.lower() in JSON_LINES or first_line.lstrip().startswith("{")
        return self._json_rows() if is_json else self._csv_rows()

    def _json_rows(self) -> Iterator[tuple[Row, dict[str, str]]]:
        for number, line in read_lines(self.path):
            try:
                cells = {name: "" if value is None else str(value).strip() for name, value in json.loads(line).items()}
            except (ValueError, AttributeError, RecursionError):
                raise self._table.error(Row(number, []), "this is not one JSON object") from None
            yield Row(number, []), cells

    def _csv_rows(self) -> Iterator[tuple[Row, dict[str, str]]]:
        header: list[str] = []
        for row in self._table:
            names = [cell.lower().replace(" ", "_") for cell in row.cells]
            if set(_NEEDED) <= set(names):
                header = names
            elif header and any(row.cells):
                if any(row.cells[len(header) :]):
                    raise self._table.error(row, f"it has {len(row.cells)} cells, but the header has {len(header)}")
                yield row, dict(zip(header, row.cells, strict=False))

    def _entry(self, row: Row, cells: dict[str, str]) -> Entry:
        if missing := [name for name in _NEEDED if name not in cells or (name == "id" and not cells[name])]:
            raise self._table.error(row, f"it has no {missing[0]}")
        frame, stamp, x, y, w, h = (
            self._table.number(row, cells.get(name, "")) for name in ("frame", "stamp", *Box._fields)
        )
        if not (frame >= 0 and frame.is_integer()):
            raise self._table.error(row, f"the frame must be a whole number from 0; got {cells['frame']!r}")
        try:
            state = State(cells["state"].lower().replace(" ", "_"))
        except ValueError:
            cause = f"the state must be one of {', '.join(State)}; got {cells['state'][:40]!r}"
            raise self._table.error(row, cause) from None
        seen = state in (State.VISIBLE, State.PARTLY_OCCLUDED)
        if seen and math.isnan(x + y + w + h):
            raise self._table.error(row, f"a target that is {state} needs all of x, y, w and h")
        values = {}
        for name, columns in _QUANTITIES.items():
            if all(column in cells for column in columns):
                numbers = tuple(self._table.number(row, cells[column]) for column in columns)
                values[name] = None if math.isnan(sum(numbers)) else numbers
        entry = Entry(int(frame), cells["id"].lower(), state, Box(x, y, w, h) if seen else None, values)
        return entry if math.isnan(stamp) else entry._replace(stamp=stamp, stamp_resolution=_resolution(cells["stamp"]))


def _resolution(number: str) -> float:
    """The value of a number's last digit."""
    digits = re.search(r"(?:[.,](\d*))?(?:e([-+]?\d{1,2}))?$", number.lower())
    return 10.0 ** (int(digits[2] or 0) - len(digits[1] or "")) if digits else 1.0
