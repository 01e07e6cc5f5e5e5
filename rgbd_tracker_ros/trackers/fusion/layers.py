"""A patch sorted by depth, on the supposition that the target is a given body."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.trackers.fusion.body import CELLS, MIDDLE, SPAN, Body
from rgbd_tracker_ros.trackers.fusion.patch import Patch
from rgbd_tracker_ros.trackers.fusion.support import find_support
from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel

# A cell's shares in the first four add up to one. COVERED is nearer or outside the image; OUTSIDE is the latter alone.
LEVEL, BEHIND, HOLE, COVERED, OUTSIDE = range(5)


class View(NamedTuple):
    body: Body
    patch: Patch
    odds: Grid  # that a cell is the target's, before depth and shape have their say
    support: Grid
    layers: Stack

    @classmethod
    def of(cls, body: Body, patch: Patch, odds: Grid, shape: Grid) -> View:
        support = find_support(patch.depth, body, shape)
        return cls(body, patch, odds, support, _sort(patch.depth, support, body.z, body.lean, body.thickness))


@kernel
def _sort(depth: Grid, support: Grid, z: float, lean: float, thickness: float) -> Stack:
    layers = np.empty((5, CELLS, CELLS), f32)
    for row in range(CELLS):
        expected = f32(z + lean * (row - MIDDLE) / SPAN)
        for column in range(CELLS):
            value = depth[row, column]
            gap = (value - expected) * f32(1 / thickness)
            square, known = min(gap * gap, f32(1e3)), f32(value > 0)
            level = known * (f32(1) - support[row, column]) / (f32(1) + square * square * square)
            # The table just in front of a cup's foot hides nothing.
            nearer = (known - level) * f32(gap < f32(-2) * support[row, column])
            layers[LEVEL, row, column] = level
            layers[BEHIND, row, column] = known - level - nearer
            layers[HOLE, row, column] = f32(value == 0)
            layers[COVERED, row, column] = nearer + f32(value < 0)
            layers[OUTSIDE, row, column] = f32(value < 0)
    return layers


@kernel
def settle_depth(depth: Grid, shape: Grid, odds: Grid, z: float, lean: float, reach: float, thickness: float) -> float:
    """Climb from `z` to the nearest depth at which the target's shape finds its colours, by mean shift."""
    for width in (reach, 0.5 * (reach + thickness), 0.7 * thickness):
        total, moment = f32(1), f32(0)
        for row in range(CELLS):
            expected = f32(z + lean * (row - MIDDLE) / SPAN)
            for column in range(CELLS):
                gap = depth[row, column] - expected
                closeness = max(f32(1) - gap * gap * f32(0.5 / width**2), f32(0)) * f32(depth[row, column] > 0)
                weight = closeness * shape[row, column] * odds[row, column] / (f32(1) + odds[row, column])
                total, moment = total + weight, moment + weight * gap
        z += moment / total
    return max(z, 0.01)


@kernel
def fit_lean(depth: Grid, mask: Grid, prior: float) -> float:
    """The mask's change of depth over the target's height, held to `prior` when few rows are seen."""
    total, ys, zs, yy, yz = 1e-3, 0.0, 0.0, 0.0, 0.0
    for row in range(CELLS):
        count, z = f32(0), f32(0)
        for column in range(CELLS):
            weight = f32(mask[row, column] > f32(0.7)) * f32(depth[row, column] > 0)
            count, z = count + weight, z + weight * depth[row, column]
        y = (row - MIDDLE) / SPAN
        total, ys, zs, yy, yz = total + count, ys + count * y, zs + z, yy + count * y * y, yz + z * y
    return (yz - ys * zs / total + 3 * prior) / (yy - ys * ys / total + 3)
