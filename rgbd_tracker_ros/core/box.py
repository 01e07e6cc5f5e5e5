"""Upright rectangles in pixels."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Box(NamedTuple):
    """The top left corner and the size. Pixel (column, row) covers [column, column + 1) x [row, row + 1)."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, x: float, y: float, w: float, h: float) -> Box:
        return cls(x - w / 2, y - h / 2, w, h)

    @classmethod
    def checked(cls, values: Iterable[float], shape: tuple[int, int]) -> Box:
        """A user's box, cut to an image of this (rows, columns) shape and at least a pixel each way."""
        try:
            box = cls(*(float(value) for value in np.ravel(list(values))))
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"a box is four numbers, x, y, w, h; got {values!r}") from None
        if not all(map(math.isfinite, box)):
            raise ValueError(f"the box {tuple(box)} has a value that is not finite")
        if box.w <= 0 or box.h <= 0:
            raise ValueError(f"the box {tuple(box)} is empty: its width and height must be positive")
        inside = box.clipped(shape)
        if inside is None:
            raise ValueError(f"the box {tuple(box)} lies outside the {shape[1]}x{shape[0]} image")
        w, h = max(inside.w, 1.0), max(inside.h, 1.0)
        return cls(min(inside.x, shape[1] - w), min(inside.y, shape[0] - h), w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    def intersection(self, other: Box) -> Box | None:
        left, top = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.x + self.w, other.x + other.w), min(self.y + self.h, other.y + other.h)
        return Box(left, top, right - left, bottom - top) if right > left and bottom > top else None

    def union(self, other: Box) -> Box:
        """The smallest box around both."""
        left, top = min(self.x, other.x), min(self.y, other.y)
        right, bottom = max(self.x + self.w, other.x + other.w), max(self.y + self.h, other.y + other.h)
        return Box(left, top, right - left, bottom - top)

    def clipped(self, shape: tuple[int, int]) -> Box | None:
        """The part inside an image of this (rows, columns) shape, if any."""
        return self.intersection(Box(0.0, 0.0, float(shape[1]), float(shape[0])))

    def overlap(self, other: Box) -> float:
        """Intersection over union (IoU)."""
        common = self.intersection(other)
        return 0.0 if common is None else common.area / (self.area + other.area - common.area)

    def slices(self) -> tuple[slice, slice]:
        """The rows and columns of the pixels whose centres are inside."""
        left, top, right, bottom = (
            max(math.ceil(edge - 0.5), 0) for edge in (self.x, self.y, self.x + self.w, self.y + self.h)
        )
        return slice(top, bottom), slice(left, right)
