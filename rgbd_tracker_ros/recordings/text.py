"""Tables in text files, as editors and spreadsheets of any country save them."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

MAX_LINE = 2**16  # characters
_MISSING = re.compile(r"|[-+]?(nan.*|1\.#(ind|qnan)\d*)|#?n/?a|<na>|null|none|#num!|-", re.IGNORECASE)
_COMMENT = re.compile(r"\s*\"?#(?!n/a|(num|value|ref|div/0|null)!|name\?)", re.IGNORECASE)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(\s\d{3})+([.,]\d+)?")  # 1 234 567
_EITHER_WAY = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 and 1.234


def read_lines(path: Path, comments: bool = False) -> Iterator[tuple[int, str]]:
    """Numbered lines, without blank ones. A # comment is left out, unless `comments` is set."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if "\0" in line:
                raise ValueError(f"{path}, line {number}: this is not UTF-8 text; save the file as UTF-8")
            if len(line) == MAX_LINE:
                raise ValueError(f"{path}, line {number}: the line is over the limit of {MAX_LINE} characters")
            if line.strip() and (comments or not _COMMENT.match(line)):
                yield number, line.rstrip("\n")


class Row(NamedTuple):
    """The cells of one line, and its number from 1."""

    line: int
    cells: list[str]


class Table:
    """A table in a text file. Iterating streams the rows. Tabs, semicolons, bars, commas or spaces separate cells."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __iter__(self) -> Iterator[Row]:
        return (_split(number, line) for number, line in read_lines(self.path))

    def headings(self) -> Iterator[Row]:
        """The rows above the first row of numbers, comments included, with names in lower case and bare of marks."""
        for number, line in read_lines(self.path, comments=True):
            row = _split(number, re.sub(r"^(\s*\"?)#+", r"\1", line) if _COMMENT.match(line) else line)
            if not (_COMMENT.match(line) or _is_heading(row)):
                return
            yield Row(number, [re.sub(r"[(\[].*[)\]]|[\W_]", "", cell.lower()) for cell in row.cells])

    def body(self) -> Iterator[Row]:
        """The rows below the headings."""
        return dropwhile(_is_heading, self)

    def error(self, row: Row, cause: str) -> ValueError:
        return ValueError(f"{self.path}, line {row.line}: {cause}")

    def number(self, row: Row, cell: str) -> float:
        """NaN for an empty cell, and for any spelling of "not a number"."""
        if _MISSING.fullmatch(cell):
            return math.nan
        text = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}\b)", "", cell).replace("\u2212", "-")
        mark = "," if text.rfind(",") > text.rfind(".") else "."
        if _EITHER_WAY.fullmatch(text):
            if mark == "," and self._decimal_mark is None:
                raise self.error(row, f"the comma in {cell!r} may mark decimals or thousands; write it with a point")
            mark = self._decimal_mark or "."
        thousands = "," if mark == "." else r"\."
        try:
            value = float(re.sub(thousands + r"(?=\d{3}\b)", "", text).replace(mark, "."))
        except ValueError:
            value = math.inf
        if not math.isfinite(value):
            raise self.error(row, f"{cell[:40]!r} is not a number")
        return value

    @cached_property
    def _decimal_mark(self) -> str | None:
        """From the first number that can be read only one way."""
        for row in self:
            for cell in row.cells:
                if (match := re.fullmatch(r"-?\d+([.,])\d+", cell)) and not _EITHER_WAY.fullmatch(cell):
                    return match[1]
        return None


def _split(number: int, line: str) -> Row:
    cells = next(csv.reader([line.strip(" ")], delimiter=_separator(line), skipinitialspace=True))
    if (
        cells
        and len(words := cells[0].split()) > 2
        and all(map(looks_numeric, words))
        and not _GROUPED.fullmatch(cells[0])
    ):
        cells[:1] = words  # a spreadsheet kept a line of numbers and spaces in one cell
    return Row(number, [cell.strip().strip("'") for cell in cells])


def _is_heading(row: Row) -> bool:
    return sum(map(looks_numeric, row.cells)) < 2 and not (row.cells and looks_numeric(row.cells[0]))


def _separator(line: str) -> str:
    marks = [mark for mark in "\t;|," if mark in line]
    only_decimal_commas = len(line.split()) > 2 and not re.search(r",\S*,|,\D|\D,|,$", line)
    if not marks or (marks == [","] and only_decimal_commas):
        return " "
    return next((mark for mark in marks if line.count(mark) > 1), marks[0])


def looks_numeric(cell: str) -> bool:
    return bool(re.fullmatch(r"\[*[-+\u2212(]?[\d.,]+([eE][-+]?\d+)?\]*", cell) or (cell and _MISSING.fullmatch(cell)))


def spreadsheet_safe(text: str) -> str:
    """Text that a spreadsheet would take for a formula gets the apostrophe that keeps it text."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
