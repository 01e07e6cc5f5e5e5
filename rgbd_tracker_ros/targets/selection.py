"""The three ways to point at a target."""

from __future__ import annotations

import math
from collections.abc import Iterable
from enum import Enum
from typing import Any, Final, NamedTuple

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.vision.picking import box_at, nearest_box


class Point(NamedTuple):
    """The object under this pixel."""

    x: float
    y: float


class Nearest(Enum):
    """The nearest sizeable object near the image's centre."""

    NEAREST = "nearest"


NEAREST: Final = Nearest.NEAREST
Selection = Box | Point | Nearest


def box_of(selection: Selection, frame: Frame) -> Box:
    if isinstance(selection, Box):
        return selection
    return box_at(frame, *selection) if isinstance(selection, Point) else nearest_box(frame)


def parse_selection(value: str | Iterable[Any] | None) -> Selection | None:
    """Read `x,y,w,h`, `x,y` or `nearest`, as text or as a list. Nothing at all gives None."""
    try:
        parts = _split(value) if isinstance(value, str) else list([] if value is None else value)
        if [str(part).strip().lower() for part in parts] == [NEAREST.value]:
            return NEAREST
        numbers = [float(str(part)) for part in parts]  # as text, so that True is no number
        if len(numbers) not in (0, 2, 4) or not all(map(math.isfinite, numbers)):
            raise ValueError
    except (TypeError, ValueError):
        raise ValueError(f"a target is x,y,w,h or x,y in pixels, or nearest; got {value!r:.100}") from None
    if len(numbers) < 4:
        return Point(*numbers) if numbers else None
    if min(numbers[2:]) <= 0:
        raise ValueError(f"the box {tuple(numbers)} is empty: its width and height must be positive")
    return Box(*numbers)


def _split(text: str) -> list[str]:
    """One kind of separator only, so that decimal commas are refused and never misread."""
    text = text.strip(" \t\r\n[]()'\"")
    return text.split(";" if ";" in text else "," if "," in text else None)
