"""A patch sorted by depth, on the hypothesis that the target is in a given state."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.vision.grids import weighted_mean
from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel
from rgbd_tracker_ros.vision.noise import depth_noise
from rgbd_tracker_ros.vision.planes import fit_plane
from rgbd_tracker_ros.vision.segmentation.patch import Patch
from rgbd_tracker_ros.vision.segmentation.state import CELLS, FIRST, LAST, MIDDLE, SPAN, TargetState

# A cell's shares in the first four add up to one. COVERED is nearer or off the image; OFF_IMAGE is the latter alone.
LEVEL, BEHIND, HOLE, COVERED, OFF_IMAGE = range(5)
PLANE_TRIALS, FEWEST_INLIERS = 32, 24


class Hypothesis(NamedTuple):
    """A state and the patch that frames it. `layers` is (5, CELLS, CELLS), indexed by LEVEL to OFF_IMAGE.

    `support` is 1 on the floor, table or wall that the target touches, and that depth alone cannot tell from it.
    """

    state: TargetState
    patch: Patch
    support: Grid
    layers: Stack

    @classmethod
    def of(cls, state: TargetState, patch: Patch, shape: Grid) -> Hypothesis:
        """`shape` is where in the window the target is expected."""
        thickness = state.thickness
        reach = abs(state.lean) + 4 * thickness
        tolerance = 0.8 * depth_noise(state.z) + 0.04 * min(state.width, state.height)
        support = _largest_plane(patch.depth, max(state.z - reach, 0.0), state.z + reach, tolerance / state.z**2)
        if weighted_mean(support, shape) > 0.5:  # the target is part of it, as a poster is
            support.fill(0)
        return cls(state, patch, support, _sort(patch.depth, support, state.z, state.lean, thickness))


@kernel
def _largest_plane(depth: Grid, near: float, far: float, tolerance: float) -> Grid:
    """Ones on the plane that most cells around the target lie on, if many do. `tolerance` is in inverse depth."""
    points, count = np.full((4, (CELLS // 3 + 1) ** 2), tolerance, f32), 0
    for row in range(1, CELLS, 3):
        for column in range(1, CELLS, 3):
            if near < depth[row, column] < far and not (FIRST <= row < LAST and FIRST <= column < LAST):
                points[0, count], points[1, count], points[2, count] = column, row, 1 / depth[row, column]
                count += 1
    a, b, c, inliers = fit_plane(points, count, PLANE_TRIALS)
    plane = np.zeros_like(depth)
    if inliers >= max(FEWEST_INLIERS, 0.3 * count):
        for row in range(CELLS):
            for column in range(CELLS):
                z = depth[row, column]
                plane[row, column] = abs((f32(a) * f32(column) + f32(b * row + c)) * z - f32(1)) < f32(tolerance) * z
    return plane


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
            layers[OFF_IMAGE, row, column] = f32(value < 0)
    return layers


@kernel
def settle_depth(depth: Grid, weights: Grid, z: float, lean: float, reach: float, thickness: float) -> float:
    """Mean shift from `z` to the nearest mode of the weighted cells' depths."""
    for width in (reach, 0.5 * (reach + thickness), 0.7 * thickness):
        total, moment = f32(1), f32(0)
        for row in range(CELLS):
            expected = f32(z + lean * (row - MIDDLE) / SPAN)
            for column in range(CELLS):
                gap = depth[row, column] - expected
                closeness = max(f32(1) - gap * gap * f32(0.5 / width**2), f32(0)) * f32(depth[row, column] > 0)
                weight = closeness * weights[row, column]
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
