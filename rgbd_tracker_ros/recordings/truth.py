"""Ground truth: text files with a box on each line."""

from __future__ import annotations

import logging
import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from rgbd_tracker_ros.core import MAX_SIDE, Box
from rgbd_tracker_ros.recordings.text import Row, Table

Truth = dict[int, Box | None]  # by frame number, for labelled frames alone; None where the target is absent
TRUTH_FILES = ("groundtruth.txt", "groundtruth.csv", "groundtruth_rect.txt")

_LEFT, _TOP = "x|left|l|xmin|minx|xtl|tlx|topleftx|x0|x1", "y|top|t|ymin|miny|ytl|tly|toplefty|y0|y1"
_SIZE = ("w|width", "h|height")
# The names of each form's columns. The first form that a header has in full is the one that counts.
_FORMS = (
    ("polygon", [f"{axis}{corner}" for corner in "1234" for axis in "xy"]),
    ("corners", ["x0", "y0", "x1", "y1"]),
    (
        "corners",
        [_LEFT, _TOP, "right|r|xmax|maxx|xbr|brx|bottomrightx|x2", "bottom|b|ymax|maxy|ybr|bry|bottomrighty|y2"],
    ),
    ("size", [_LEFT, _TOP, *_SIZE]),
    ("centre", [*(f"c{axis}|{axis}c|{axis}(cent(er|re)|mid)|(cent(er|re)|mid){axis}" for axis in "xy"), *_SIZE]),
)
_FRAME, _STAMP = "frame(id|no|nr|num|number|index|idx)?", "(time)?stamp|time"
_COORDINATE = "|".join(name for _, names in _FORMS for name in names)


class WrongLength(ValueError):
    """A truth file does not have a line for each frame. Its first box can still start a target."""

    def __init__(self, cause: str, first: Box | None = None) -> None:
        super().__init__(cause)
        self.first = first


class _Header(NamedTuple):
    """The form of a file's boxes, and the indices of its columns."""

    form: str = "size"
    box: list[int] | None = None  # None takes the whole row
    frame: int | None = None
    stamp: int | None = None


class _Label(NamedTuple):
    row: Row
    box: Box | None
    labelled: bool = True


def read_truth(
    path: Path, stamps: Sequence[int], numbered: bool = False, lines: tuple[int, Sequence[int]] | None = None
) -> Truth:
    """The truth for frames with these stamps, in nanoseconds. A lone box labels frame 0.

    In a `numbered` file, as Princeton's are, a frame number may follow each box. `lines` allows a line for each colour
    image where some have no depth: it is the count of those images, and each frame's index among them.
    """
    table = Table(path)
    header = _header(table)
    labels = list(_labels(table, header, numbered))
    # A row of empty cells is a spreadsheet's blank line, or else its NaNs. The number of frames tells which.
    written = [label for label in labels if any(label.row.cells)]
    if not written:
        raise ValueError(f"{path} holds no box; it should have a line of x, y, w, h")
    _check_pixels(path, written)
    if header.frame is not None:
        keyed = [label for label in written if label.box or any(map(str.isalnum, "".join(label.row.cells)))] or written
        return _keyed(table, keyed, _frame_numbers(table, keyed, header.frame, len(stamps)))
    for count, indices in filter(None, ((len(stamps), range(len(stamps))), lines)):
        for rows in (written, labels):
            if len(rows) == count:
                return {number: rows[index].box for number, index in enumerate(indices) if rows[index].labelled}
    if header.stamp is not None:
        return _keyed(table, written, _nearest_frames(table, written, header.stamp, stamps))
    if len(written) == 1:
        return _keyed(table, written, [0])
    raise WrongLength(
        f"{path} has {len(written)} lines of boxes for {len(stamps)} frames; an absent target's line is nan, and an "
        "unlabelled frame's is 0, or a column headed frame can say which frame each line is for",
        written[0].box,
    )


def _header(table: Table) -> _Header:
    header = None
    doubtful = None
    for row in table.headings():
        names = [re.sub(r"^(bbox|box|bb|rect|gt)|(px|pixels?)$", "", name) for name in row.cells]
        for form, patterns in _FORMS:
            if len(columns := [index for one in patterns if (index := _column(names, one)) is not None]) == len(
                patterns
            ):
                header = _Header(form, columns, _column(names, _FRAME), _column(names, _STAMP))
                break
        else:
            if len(names) >= 4 and sum(bool(re.fullmatch(_COORDINATE, name)) for name in names) >= 2:
                doubtful = row
    if doubtful and not header:
        raise table.error(doubtful, "head the box's columns x,y,w,h or xmin,ymin,xmax,ymax or cx,cy,w,h")
    return header or _Header()


def _column(names: list[str], pattern: str) -> int | None:
    return next((index for index, name in enumerate(names) if re.fullmatch(pattern, name)), None)


def _labels(table: Table, header: _Header, numbered: bool) -> Iterator[_Label]:
    for row in table.body():
        cells = row.cells if header.box is None else [row.cells[i] for i in header.box if i < len(row.cells)]
        if ["0"] in (list(filter(None, row.cells)), list(filter(None, cells))):  # VOT's code for a frame with no label
            yield _Label(row, None, labelled=False)
            continue
        if not numbered and len(filled := list(filter(None, cells))) == 4:  # an empty column says nothing
            cells = filled
        yield _Label(row, _box(table, row, [table.number(row, cell) for cell in cells], header.form, numbered))


def _box(table: Table, row: Row, values: list[float], form: str, numbered: bool) -> Box | None:
    if all(map(math.isnan, values[:4])):
        return None
    while math.isnan(values[-1]):
        values.pop()
    if numbered and len(values) == 5:
        values.pop()
    if len(values) not in (4, 8) or not all(abs(value) < 10 * MAX_SIDE for value in values):
        raise table.error(row, f"expected x, y, w, h in pixels, or nan; got {', '.join(row.cells)[:80]}")
    xs, ys = values[::2], values[1::2]
    if len(values) == 8:  # VOT's four corners
        box = Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
    elif form == "corners":
        box = Box(xs[0], ys[0], xs[1] - xs[0], ys[1] - ys[0])
    else:
        box = Box.around(*values) if form == "centre" else Box(*values)
    if not (box.w >= 0 and box.h >= 0):
        raise table.error(row, f"a box's width and height cannot be negative; got {tuple(box)}")
    return box if box.area else None


def _check_pixels(path: Path, labels: list[_Label]) -> None:
    boxes = [label.box for label in labels if label.box]
    if boxes and all(max(box) <= 1 and box.area < 1 for box in boxes):
        raise ValueError(f"{path} gives its boxes as fractions of the image; multiply them by its size in pixels")


def _keyed(table: Table, labels: list[_Label], numbers: Sequence[int | None]) -> Truth:
    truth: Truth = {}
    for label, number in zip(labels, numbers, strict=True):
        if number is not None and label.labelled and truth.setdefault(number, label.box) != label.box:
            raise table.error(label.row, f"frame {number} already has another box; truth is for one target")
    return dict(sorted(truth.items()))


def _cell_number(table: Table, row: Row, column: int) -> float:
    if math.isnan(value := table.number(row, row.cells[column] if column < len(row.cells) else "")):
        raise table.error(row, "it does not say which frame it is for")
    return value


def _frame_numbers(table: Table, labels: list[_Label], column: int, frames: int) -> list[int]:
    """They count from 0, unless they end at the number of frames, which only a count from 1 does."""
    numbers = [_cell_number(table, label.row, column) for label in labels]
    base = int(max(numbers) == frames and min(numbers) >= 1)
    for label, number in zip(labels, numbers, strict=True):
        if not (number.is_integer() and 0 <= number - base < frames):
            raise table.error(label.row, f"the recording has the frames 0 to {frames - 1}, not {number:g}")
    if min(numbers) == 1 and not base:
        message = "%s: frames count from 0, so its first label is taken for the second frame"
        logging.getLogger("rgbd_tracker").warning(message, table.path)
    return [int(number) - base for number in numbers]


def _nearest_frames(table: Table, labels: list[_Label], column: int, stamps: Sequence[int]) -> list[int | None]:
    """Each label's frame, if one is within half a period of its stamp, which is in seconds or nanoseconds."""
    order = sorted(range(len(stamps)), key=stamps.__getitem__)
    tolerance = median_low([stamps[b] - stamps[a] for a, b in pairwise(order)] or [10**9]) / 2
    numbers: list[int | None] = []
    for label in labels:
        value = _cell_number(table, label.row, column)
        stamp = value if value > 1e12 else value * 1e9
        place = bisect_left(order, stamp, key=stamps.__getitem__)
        distance, number = min((abs(stamps[near] - stamp), near) for near in order[max(place - 1, 0) : place + 1])
        numbers.append(number if distance < tolerance else None)
    if numbers.count(None) > len(numbers) / 2:
        span = f"{min(stamps) / 1e9:.3f} to {max(stamps) / 1e9:.3f} s"
        raise table.error(labels[numbers.index(None)].row, f"no frame has this stamp; theirs run from {span}")
    return numbers
