"""A grid of cells laid over the image."""

from __future__ import annotations

import math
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
        """a to f, such that the centre of a cell is at x = a column + b row + c, y = d column + e row + f."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        a, b, d, e = cos * self.step_x, -sin * self.step_y, sin * self.step_x, cos * self.step_y
        column, row = (self.columns - 1) / 2, (self.rows - 1) / 2
        return a, b, self.x - a * column - b * row, d, e, self.y - d * column - e * row

    def to_image(self, column: float, row: float) -> tuple[float, float]:
        """Where the centre of a cell lies."""
        a, b, c, d, e, f = self.affine
        return a * column + b * row + c, d * column + e * row + f

    def to_cells(self, x: float, y: float) -> tuple[float, float]:
        """The column and row at a point of the image: the inverse of `to_image`."""
        a, b, c, d, e, f = self.affine
        x, y, determinant = x - c, y - f, a * e - b * d
        return (e * x - b * y) / determinant, (a * y - d * x) / determinant
