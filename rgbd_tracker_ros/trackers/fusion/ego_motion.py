"""The camera's own motion, from how the distant part of the picture moves."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Pose, Window
from rgbd_tracker_ros.vision.grids import blur, halve
from rgbd_tracker_ros.vision.kernel import Grid, f32, kernel
from rgbd_tracker_ros.vision.segmentation.patch import Patch

REACH = 7  # cells of the halved picture: a fifth of its width in one frame
AGREE = 0.2  # the share of the picture that must move as one
JUMP = 0.15  # metres or radians in one frame, which a still picture shows to be a fault of the poses
STILL = 0.22  # the share of its corners that show, by staying put, that the camera did too


class EgoMotion(NamedTuple):
    """How still things moved in the picture since the last frame. Unless it `is_known`, it is none.

    `step` takes a point from the last optical frame to this one, where both frames have a pose.
    """

    x: float = 0.0  # pixels
    y: float = 0.0
    roll: float = 0.0  # radians about the centre
    centre: tuple[float, float] = (0.0, 0.0)
    is_known: bool = True
    step: Pose | None = None

    @classmethod
    def between(cls, before: Patch, after: Patch) -> EgoMotion:
        """Block matching on a halved picture, then direct alignment (Lucas and Kanade 1981)."""
        old, new, window = blur(before.tones[0]), blur(after.tones[0]), after.window
        if _steady_corners(old, new) > STILL:
            return cls()
        weights = _remoteness(before.depth, after.depth)
        right, down = _best_shift(halve(old), halve(new), halve(weights))
        right, down, roll, agreement = _refine(old, new, weights, 2 * right, 2 * down, window.step_y / window.step_x)
        if not (agreement > AGREE and max(abs(right), abs(down)) < 3 * REACH and abs(roll) < 0.3):
            return cls(is_known=False)
        return cls(right * window.step_x, down * window.step_y, roll, (window.x, window.y))

    def with_poses(self, before: Pose | None, after: Pose | None) -> EgoMotion:
        if before is None or after is None:
            return self
        step = after.inverse() @ before
        has_jumped = self.is_still and max(math.hypot(*step[:3]), 2 * math.hypot(*step[3:6])) > JUMP
        return self if has_jumped else self._replace(step=step, is_known=True)

    @property
    def is_still(self) -> bool:
        return self.is_known and self.x == self.y == 0

    def cells(self, window: Window) -> tuple[int, int]:
        """The shift right and down, in a window's whole cells."""
        return round(self.x / window.step_x), round(self.y / window.step_y)

    def carry(self, x: float, y: float) -> tuple[float, float]:
        """Where a still thing went."""
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        x, y = x - self.centre[0], y - self.centre[1]
        return self.centre[0] + self.x + cos * x - sin * y, self.centre[1] + self.y + sin * x + cos * y


@kernel
def _steady_corners(old: Grid, new: Grid) -> float:
    """The share that stayed put. Blank walls and straight edges are left out: they can look still as they move."""
    stayed, total = f32(0), f32(10)
    for row in range(new.shape[0] - 2):
        for column in range(new.shape[1] - 2):
            across = abs(new[row + 1, column + 2] - new[row + 1, column])
            down = abs(new[row + 2, column + 1] - new[row, column + 1])
            slope = min(across, down)
            change = abs(new[row + 1, column + 1] - old[row + 1, column + 1])
            total += f32(slope > f32(0.02))
            stayed += f32((slope > f32(0.02)) & (change < f32(0.04) * slope + f32(0.001)))
    return float(stayed / total)


@kernel
def _remoteness(before: Grid, after: Grid) -> Grid:
    """Far things are the likeliest to be still, and a moving camera shifts them least."""
    weights = np.empty_like(after)
    for row in range(after.shape[0]):
        for column in range(after.shape[1]):
            z = min(before[row, column], after[row, column], f32(3))
            weights[row, column] = z * z if z > 0 else f32(1)
    return weights


@kernel
def _best_shift(old: Grid, new: Grid, weights: Grid) -> tuple[float, float]:
    """In whole cells, by a truncated L1 cost over the overlap, so that things that move cannot outvote the rest."""
    rows, columns = new.shape
    now, weight, inside = new.ravel(), weights.ravel(), np.empty(new.size, f32)
    least = 1e9
    right = down = 0
    for x in range(-REACH, REACH + 1):
        for cell in range(new.size):
            inside[cell] = weight[cell] * f32(0 <= cell % columns - x < columns)
        for y in range(-min(REACH, rows // 4), min(REACH, rows // 4) + 1):
            shift = y * columns + x
            cost = total = f32(1e-3)
            was, here, counted = old.ravel()[max(-shift, 0) :], now[max(shift, 0) :], inside[max(shift, 0) :]
            for i in range(new.size - abs(shift)):
                cost += counted[i] * min(abs(here[i] - was[i]), f32(0.1))
                total += counted[i]
            biased = cost / total * (1 + 0.02 * (abs(x) + abs(y)))
            if biased < least:
                least, right, down = biased, x, y
    return float(right), float(down)


@kernel
def _refine(
    old: Grid, new: Grid, weights: Grid, right: float, down: float, aspect: float
) -> tuple[float, float, float, float]:
    """Iteratively reweighted least squares on shift, roll and brightness. Last comes the share of inliers."""
    rows, columns = new.shape
    roll = lighter = agree = total = 0.0
    for tolerance in (0.06, 0.04, 0.02, 0.01):
        xx, yy, rr = 0.01, 0.01, 2.0  # a blank picture moves nowhere
        xy = xr = yr = xe = ye = re = mean = 0.0
        agree = total = 1e-9
        for row in range(1, rows - 1):
            for column in range(1 + row % 3, columns - 1, 3):
                u, v = (column - (columns - 1) / 2) / aspect, (row - (rows - 1) / 2) * aspect
                x, y = column - right + roll * v, row - down - roll * u
                if not (0 <= x < columns - 1 and 0 <= y < rows - 1):
                    continue
                i, j = int(y), int(x)
                upper = old[i, j] + (x - j) * (old[i, j + 1] - old[i, j])
                lower = old[i + 1, j] + (x - j) * (old[i + 1, j + 1] - old[i + 1, j])
                error = upper + (y - i) * (lower - upper) + lighter - new[row, column]
                gx = (new[row, column + 1] - new[row, column - 1]) / 2
                gy = (new[row + 1, column] - new[row - 1, column]) / 2
                gr, w = gy * u - gx * v, weights[row, column] / (1 + (error / tolerance) ** 2) ** 2
                xx, xy, xr = xx + w * gx * gx, xy + w * gx * gy, xr + w * gx * gr
                yy, yr, rr = yy + w * gy * gy, yr + w * gy * gr, rr + w * gr * gr
                xe, ye, re = xe + w * gx * error, ye + w * gy * error, re + w * gr * error
                mean, agree, total = mean + w * error, agree + w, total + weights[row, column]
        a, b, c = yy * rr - yr * yr, xr * yr - xy * rr, xy * yr - xr * yy  # by cofactors: Numba's solver needs SciPy
        d, e, f = xx * rr - xr * xr, xy * xr - xx * yr, xx * yy - xy * xy
        determinant = xx * a + xy * b + xr * c
        right += (a * xe + b * ye + c * re) / determinant
        down += (b * xe + d * ye + e * re) / determinant
        roll += (c * xe + e * ye + f * re) / determinant
        lighter -= mean / agree
    return right, down, roll, agree / total
