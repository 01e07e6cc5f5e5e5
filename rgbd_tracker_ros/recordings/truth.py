"""Files of one box a line: a data set's truth, and its start box.

In a `numbered` file, as Princeton's are, a frame number may follow each box.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

from rgbd_tracker_ros.core import MAX_SIDE, Box
from rgbd_tracker_ros.recordings.text import Row, Table, looks_numeric

_COLUMNS = (("x", "left"), ("y", "top"), ("w", "width"), ("h", "height"))


def read_start(path: Path, numbered: bool = False) -> Box:
    """The first box in the file."""
    for row, box in _boxes(path, numbered):
        if box is not None:
            return box
        if any(row.cells):
            raise Table(path).error(row, "the target is absent in the first frame, so there is no box to start from")
    raise ValueError(f"{path} holds no box; it should have a line of x, y, w, h")


def read_truth(path: Path, frames: int, numbered: bool = False) -> list[Box | None] | None:
    """A box for each frame, or None where the target is absent. A file of one box is only a start, and gives None."""
    rows = [(box, any(row.cells)) for row, box in _boxes(path, numbered)]
    # A row of empty cells is a spreadsheet's blank line, or else its NaNs. The number of frames tells which.
    written = [box for box, has_text in rows if has_text]
    if len(written) == frames:
        return written
    if len(rows) == frames:
        return [box for box, _ in rows]
    if len(written) == 1:
        return None
    raise ValueError(f"{path} has {len(written)} lines of boxes for {frames} frames; an absent target's line is nan")


def _boxes(path: Path, numbered: bool) -> Iterator[tuple[Row, Box | None]]:
    table, columns = Table(path), None

    def is_heading(row: Row) -> bool:
        nonlocal columns
        names = [cell.lower() for cell in row.cells]
        places = [next((names.index(name) for name in column if name in names), -1) for column in _COLUMNS]
        if -1 not in places:
            columns = places
        return sum(map(looks_numeric, row.cells)) < 2 and not (row.cells and looks_numeric(row.cells[0]))

    for row in dropwhile(is_heading, table):
        cells = row.cells if columns is None else [row.cells[place] for place in columns if place < len(row.cells)]
        if not numbered and len(filled := list(filter(None, cells))) == 4:  # an empty column says nothing
            cells = filled
        yield row, _box(table, row, [table.number(row, cell) for cell in cells], numbered)


def _box(table: Table, row: Row, values: list[float], numbered: bool) -> Box | None:
    if all(map(math.isnan, values[:4])):
        return None
    while math.isnan(values[-1]):
        values.pop()
    if numbered and len(values) == 5:
        values.pop()
    if len(values) not in (4, 8) or not all(abs(value) < 10 * MAX_SIDE for value in values):
        raise table.error(row, f"expected x, y, w, h in pixels, or nan; got {', '.join(row.cells)[:80]}")
    if len(values) == 8:  # VOT's four corners
        xs, ys = values[::2], values[1::2]
        values = [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
    box = Box(*values[:4])
    if not (box.w >= 0 and box.h >= 0):
        raise table.error(row, f"a box's width and height cannot be negative; got {tuple(box)}")
    return box if box.area else None
