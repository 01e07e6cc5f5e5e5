"""Ground truth, measured before the sensor's noise is added."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Frame, State, Vector
from rgbd_tracker_ros.simulation.raycast import FIRST_ACTOR, Canvas
from rgbd_tracker_ros.vision.kernel import Bytes, Grid, kernel

PARTLY = 0.1  # the hidden share from which a thing counts as partly occluded


@dataclass(frozen=True, eq=False)
class Truth:
    """One object, in the terms of an Estimate. One visible pixel is enough for a box."""

    state: State
    box: Box | None
    occluded_fraction: float  # of its part inside the image; 1 when there is none
    position: Vector | None  # the mean of the visible pixels' points, in metres
    centre: Vector  # of the whole object, seen or not
    velocity: Vector  # of the whole object
    label: int
    labels: Bytes = field(repr=False)

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        """Image-sized, and all False without a box."""
        mask: NDArray[np.bool_] = self.labels == self.label
        return mask


@dataclass(frozen=True, eq=False)
class Shot(Truth):
    """A frame, with the truth of its target."""

    frame: Frame
    others: tuple[Truth, ...]  # of all else that moves

    @property
    def objects(self) -> tuple[Truth, ...]:
        return self, *self.others


def measure(
    canvas: Canvas, frame: Frame, covered: NDArray[np.int64], centres: list[Vector], velocities: list[Vector]
) -> list[Truth]:
    """For each actor. `covered` is the number of pixels that each label would have if nothing hid it."""
    truths, camera = [], frame.camera
    sums = _sum_labels(canvas.labels, canvas.depth, len(covered)).tolist()
    for label, (centre, velocity) in enumerate(zip(centres, velocities, strict=True), FIRST_ACTOR):
        seen, left, top, right, bottom, column_depths, row_depths, depths = sums[label]
        if seen:
            hidden = 1 - seen / int(covered[label])
            state = State.VISIBLE if hidden < PARTLY else State.PARTLY_OCCLUDED
            x, y = (column_depths - camera.cx * depths) / camera.fx, (row_depths - camera.cy * depths) / camera.fy
            box, position = (
                Box(left, top, right - left, bottom - top),
                frame.viewpoint.apply((x / seen, y / seen, depths / seen)),
            )
            truths.append(Truth(state, box, hidden, position, centre, velocity, label, canvas.labels))
        else:
            state = State.OCCLUDED if covered[label] else State.OUT_OF_VIEW
            truths.append(Truth(state, None, 1.0, None, centre, velocity, label, canvas.labels))
    return truths


@kernel
def _sum_labels(labels: Bytes, depth: Grid, count: int) -> NDArray[np.float64]:
    """For each actor: its pixels, their bounds, and their sums of column by depth, row by depth, and depth."""
    sums = np.zeros((count, 8))
    sums[:, 1:3] = np.inf
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            label = labels[row, column]
            if label >= FIRST_ACTOR:
                sums[label, 0] += 1
                sums[label, 1], sums[label, 2] = min(sums[label, 1], column), min(sums[label, 2], row)
                sums[label, 3], sums[label, 4] = max(sums[label, 3], column + 1), row + 1
                sums[label, 5] += column * depth[row, column]
                sums[label, 6] += row * depth[row, column]
                sums[label, 7] += depth[row, column]
    return sums
