"""The entries of a folder."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

Entries = dict[str, Path]  # by lower-case name


def natural_order(path: Path) -> list[str | int]:
    """A key that sorts 9.png before 10.png."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name.lower()))]


def listing(folder: Path) -> Entries:
    """In natural order, without hidden entries such as macOS's `._1.png`."""
    return {path.name.lower(): path for path in sorted(folder.iterdir(), key=natural_order) if path.name[0] != "."}


def first_of(entries: Entries, names: Iterable[str]) -> Path | None:
    return next((entries[name] for name in names if name in entries), None)
