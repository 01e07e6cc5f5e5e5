"""The ways to point at a target."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any, Final, NamedTuple

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.vision.picking import SearchLimits, box_at, nearest_box, person_box

_WRAPPING = " \t\r\n[]()'\""


class Point(NamedTuple):
    """The object under this pixel."""

    x: float
    y: float


class Search(Enum):
    """A target that is looked for in the depth image."""

    NEAREST = "nearest"  # the nearest sizeable object in front of the camera
    PERSON = "person"  # the upright person in front of the camera

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class ByClass:
    """The detector's candidate of this class that is most nearly in front."""

    name: str

    def __str__(self) -> str:
        return f"class:{self.name}"


NEAREST: Final = Search.NEAREST
PERSON: Final = Search.PERSON
Selection = Box | Point | Search | ByClass


def class_of(selection: Selection) -> str:
    """The class that it asks for, if any."""
    return selection.name if isinstance(selection, ByClass) else PERSON.value if selection is PERSON else ""


def box_of(selection: Selection, frame: Frame, limits: SearchLimits | None = None) -> Box:
    """A ValueError says why there is none."""
    if isinstance(selection, Box):
        return selection
    if isinstance(selection, Point):
        return box_at(frame, *selection)
    if isinstance(selection, ByClass):
        raise ValueError(f"no detector has offered a candidate of the class {selection.name!r} yet")
    return (nearest_box if selection is NEAREST else person_box)(frame, limits or SearchLimits())


def parse_selection(value: str | Iterable[Any] | None) -> Selection | None:
    """Read `x,y,w,h`, `x,y`, `nearest`, `person` or `class:NAME`, as text or as a list. Nothing at all gives None."""
    try:
        parts = _split(value) if isinstance(value, str) else list([] if value is None else value)
        word = " ".join(map(str, parts)).strip()
        if word.lower() in (NEAREST.value, PERSON.value):
            return Search(word.lower())
        if named := re.fullmatch(
            r"class\s*:\s*(\S.*)", value.strip(_WRAPPING) if isinstance(value, str) else word, re.I
        ):
            return ByClass(named[1])
        numbers = [float(str(part)) for part in parts]  # as text, so that True is no number
        if len(numbers) not in (0, 2, 4) or not all(map(math.isfinite, numbers)):
            raise ValueError
    except (TypeError, ValueError):
        raise ValueError(
            f"a target is x,y,w,h or x,y in pixels, nearest, person or class:NAME; got {value!r:.100}"
        ) from None
    if len(numbers) < 4:
        return Point(*numbers) if numbers else None
    if min(numbers[2:]) <= 0:
        raise ValueError(f"the box {tuple(numbers)} is empty: its width and height must be positive")
    return Box(*numbers)


def _split(text: str) -> list[str]:
    """One kind of separator only, so that decimal commas are refused and never misread."""
    text = text.strip(_WRAPPING)
    return text.split(";" if ";" in text else "," if "," in text else None)
