"""A body's outline, in horizontal slices, and the shapes by which a person is known. All lengths are in metres."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.vision.kernel import Grid, kernel

SLICE = 0.05
HEAD_WIDTH = 0.11, 0.24  # to which the grid's resolution adds
TORSO_WIDTH = 0.19, 0.8  # from the side, and from the front with the arms out a little
LEG_WIDTH = 0.075, 0.28
THIGHS_WIDTH = 0.14, 0.42  # one behind the other, and side by side
HEAD_THICKNESS, TORSO_THICKNESS = 0.25, 0.45  # of the side that the camera sees


class Profile(NamedTuple):
    """Slices from the top down. An empty slice is NaN."""

    left: NDArray[Any]
    right: NDArray[Any]
    gap: NDArray[Any]  # how much between the two is empty
    away: NDArray[Any]  # the mean horizontal distance from the camera
    thickness: NDArray[Any]  # the extent of that distance
    cell: float  # the grid's resolution at the body

    @classmethod
    def of(cls, points: Grid, cell: float) -> Profile:
        """From (3, n) heights, places across the line of sight, and distances along it."""
        left, right, gap, away, thickness = _slices(points, max(cell, 0.001))
        return cls(left, right, gap, away, thickness, cell)

    @property
    def widths(self) -> NDArray[Any]:
        return self.right - self.left

    def is_upright(self) -> bool:
        """Whether its top half metre is unbroken, stands over itself, and is no thicker than a torso."""
        away = self.away[1:10]
        stacked = len(away) > 1 and np.ptp(away) < 0.25 and np.abs(np.diff(away)).max() < 0.12
        return bool(stacked and _median(self.thickness[:13]) < TORSO_THICKNESS)

    def has_head(self, cut: bool = False) -> bool:
        """Whether it has a head on shoulders, or the lower half of one if it is `cut`."""
        widths, centres = self.widths, (self.left + self.right) / 2
        skull = slice(0, 3) if cut else slice(1, 4)
        head, torso = widths[skull].mean(), _median(widths[7:13])
        has_neck = widths[3:6].min() < 0.85 * head  # from the side, the torso is hardly wider than the head
        return bool(
            HEAD_WIDTH[0] <= head <= HEAD_WIDTH[1] + 2 * self.cell
            and max(TORSO_WIDTH[0], head * (0.9 if has_neck else 1.3)) <= torso <= TORSO_WIDTH[1]
            and self.thickness[skull].mean() < HEAD_THICKNESS
            and abs(centres[1:4].mean() - _median(centres[7:13])) < 0.15
            and (cut or widths[0] < 1.1 * head)
            and widths[1:10].min() > 0.07
            and self.gap[1:10].sum() < 0.08 * widths[1:10].sum()
        )

    def is_trunk(self, grounded: bool) -> bool:
        """Whether it is a person without the head, and perhaps without the shoulders."""
        widths = self.widths
        if np.isnan(widths).any() or not TORSO_WIDTH[0] <= _median(widths) <= TORSO_WIDTH[1]:
            return False
        lower = slice(len(widths) // 2, None)
        legs = (widths - self.gap)[lower] / 2
        parted = (self.gap[lower] > 0.02) & (legs >= LEG_WIDTH[0]) & (legs <= LEG_WIDTH[1])
        parted &= self.gap[lower] < 1.5 * legs  # unlike a chair's
        shins = _median((widths - self.gap)[-6:])  # from the side, or with the feet together, they do not part
        hips = min(_median(widths[lower.start - 4 : lower.start + 1]), 1.2 * widths[5 : lower.start + 3].min())
        tapers = LEG_WIDTH[0] < shins < hips and _median(self.gap[-6:]) < 0.8 * shins
        is_solid = _median(self.gap[: lower.start] / widths[: lower.start]) < 0.25
        return bool(is_solid and (parted.mean() >= 0.3 or (grounded and tapers)) and not self._is_straight())

    def is_bulky_below(self) -> bool:
        """Whether, under the hips, it is ever more solid than two legs. Its last slice is on the floor."""
        return bool((self.widths - self.gap)[-13:].max() > THIGHS_WIDTH[1] + 2 * self.cell)

    def has_legs(self) -> bool:
        """Whether it widens, step by step, from shins to hips. Its last slice is just above the ankles."""
        widths, gaps = self.widths[::-1], self.gap[::-1]
        solid = widths - gaps
        shins, thighs, hips = (_median(part) for part in (solid[:5], solid[7:12], widths[13:18]))
        return bool(
            not np.isnan(widths[:18]).any()
            and LEG_WIDTH[0] < shins < thighs - self.cell / 2
            and THIGHS_WIDTH[0] < thighs < THIGHS_WIDTH[1]
            and solid[1:12].min() > LEG_WIDTH[0] / 2
            and solid[12:18].min() > 0.8 * TORSO_WIDTH[0]
            and np.abs(np.diff(solid[1:10])).max() < 0.08 + 2 * self.cell  # a narrower gap is not seen
            and max(TORSO_WIDTH[0], 1.15 * shins) < hips < TORSO_WIDTH[1]
            and _median(gaps[13:18]) < 0.25 * hips
            and _median(self.thickness[::-1][13:18]) < TORSO_THICKNESS
        )

    def _is_straight(self) -> bool:
        """Like a pillar, at any tilt."""
        steps, outline = np.arange(len(self.left) - 2), np.column_stack([self.left, self.right])[1:-1]
        slopes, offsets = np.polyfit(steps, outline, 1)
        return bool(np.std(outline - steps[:, None] * slopes - offsets, 0).max() < 0.005 + self.cell / 2)


def _median(values: NDArray[Any]) -> float:
    """Of those that are not NaN. NumPy's takes ten times as long on so few."""
    ordered = sorted(value for value in values.tolist() if value == value)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2 if ordered else np.nan


@kernel
def _slices(points: Grid, cell: float) -> Grid:
    """The first five fields of a Profile, as rows."""
    heights, across, away = points[0], points[1], points[2]
    top, leftmost, pitch = heights.max(), across.min(), cell / 4
    occupied = np.zeros((int((top - heights.min()) / SLICE) + 1, int((across.max() - leftmost) / pitch) + 1), np.bool_)
    moments = np.zeros((len(occupied), 3))
    for point in range(len(heights)):
        row = min(int((top - heights[point]) / SLICE), len(occupied) - 1)
        occupied[row, min(int((across[point] - leftmost) / pitch), occupied.shape[1] - 1)] = True
        moments[row, 0] += 1
        moments[row, 1] += away[point]
        moments[row, 2] += away[point] ** 2
    table = np.full((5, len(occupied)), np.nan, np.float32)
    for row in range(len(occupied)):
        first, last, gap = -1, -1, 0.0
        for column in range(occupied.shape[1]):
            if occupied[row, column]:
                if first < 0:
                    first = column
                elif (column - last) * pitch > 1.6 * cell:
                    gap += (column - last) * pitch - cell
                last = column
        if first >= 0:
            mean = moments[row, 1] / moments[row, 0]
            table[0, row] = leftmost + (first + 0.5) * pitch - cell / 2
            table[1, row] = leftmost + (last + 0.5) * pitch + cell / 2
            table[2, row], table[3, row] = gap, mean
            table[4, row] = np.sqrt(12 * max(moments[row, 2] / moments[row, 0] - mean**2, 0))
    return table
