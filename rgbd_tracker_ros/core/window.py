"""A grid of cells laid over the image."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

from rgbd_tracker_ros.core.box import Box


class Window(NamedTuple):
    """Trackers work on a grid of fixed size, so that their cost does not grow with the image or the target."""

    x: float  # the centre, in pixels
    y: float
    step_x: float  # pixels a cell
    step_y: float
    columns: int
    rows: int
    angle: float = 0.0  # radians, clockwise on the screen

    @classmethod
    def over(cls, box: Box, columns: int, rows: int) -> Window:
        return cls(*box.centre, box.w / columns, box.h / rows, columns, rows)

    @property
    def affine(self) -> tuple[float, float, float, float, float, float]:
        """a to f, such that the centre of a cell is at x = a column + b row + c, y = d column + e row + f.

        The grid is snapped, so that another processor's rounding picks the same pixels and does not snowball.
        """
        return _affine(self)

    def to_image(self, column: float, row: float) -> tuple[float, float]:
        """Where the centre of a cell lies."""
        a, b, c, d, e, f = self.affine
        return a * column + b * row + c, d * column + e * row + f

    def to_cells(self, x: float, y: float) -> tuple[float, float]:
        """The column and row at a point of the image: the inverse of `to_image`."""
        a, b, c, d, e, f = self.affine
        x, y, determinant = x - c, y - f, a * e - b * d
        return (e * x - b * y) / determinant, (a * y - d * x) / determinant


@lru_cache(maxsize=16)
def _affine(window: Window) -> tuple[float, float, float, float, float, float]:
    cos, sin = 512 * math.cos(window.angle), 512 * math.sin(window.angle)
    step_x, step_y = max(window.step_x, 1 / 256), max(window.step_y, 1 / 256)
    a, b = round(cos * step_x) / 512, round(-sin * step_y) / 512
    d, e = round(sin * step_x) / 512, round(cos * step_y) / 512
    x, y = round(window.x * 8) / 8, round(window.y * 8) / 8
    column, row = (window.columns - 1) / 2, (window.rows - 1) / 2
    return a, b, x - a * column - b * row, d, e, y - d * column - e * row
