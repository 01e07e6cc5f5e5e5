"""Euclidean clustering of what is left when floors, tables and walls are taken out of a depth image."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Parameters, Vector, parameter
from rgbd_tracker_ros.vision.kernel import Flags
from rgbd_tracker_ros.vision.noise import depth_noise
from rgbd_tracker_ros.vision.picking.grid import DepthGrid
from rgbd_tracker_ros.vision.picking.planes import Plane, backdrop_of, extents, near_plane
from rgbd_tracker_ros.vision.regions import connected_components

STEP = 0.025  # of the depth: what noise and slope add to the step between neighbouring cells of one surface
MIN_AREA = 0.003  # of the image
MAX_CLUSTERS = 24
FRONT = math.radians(26)  # the angle off the optical axis at which an object counts as twice as far
_MARGIN = 3  # cells: how near the image's edge counts as cut, and how far out an outline looks


@dataclass(frozen=True)
class SearchLimits(Parameters):
    """Where `nearest` and `person` look. Range and angle are those of an object's centroid."""

    min_range: float = parameter(0.3, 0.0, 100.0, "Nearer things are taken for the robot's own parts", "m")
    max_range: float = parameter(6.0, 0.01, 100.0, "Farther things are passed over", "m")
    max_angle: float = parameter(35.0, 1.0, 90.0, "Things farther from the optical axis are passed over", "degrees")

    def __str__(self) -> str:
        return f"from {self.min_range:g} to {self.max_range:g} m away, within {self.max_angle:g} degrees of the axis"

    def cost(self, points: NDArray[Any], edges: NDArray[np.bool_]) -> float:
        """Range, weighted against what is off to one side; infinite outside the limits.

        What the image's edge cuts may be fixed to the robot, and must be twice as far as `min_range`.
        """
        x, y, z = points.mean(0).tolist()
        distance, angle = math.hypot(x, y, z), math.atan2(math.hypot(x, y), z)
        within = (
            self.min_range * (1 + edges.any()) <= distance <= self.max_range and math.degrees(angle) <= self.max_angle
        )
        return distance * (1 + (angle / FRONT) ** 4) if within else math.inf


class Cluster(NamedTuple):
    """One connected surface."""

    cells: Flags  # on the grid
    points: NDArray[Any]  # (n, 3) metres in the optical frame, in the cells' order
    edges: NDArray[np.bool_]  # (4, n): whether each point is at the view's left, right, top or bottom edge

    @property
    def centroid(self) -> Vector:
        x, y, z = cv2.mean(self.points[None])[:3]
        return x, y, z

    def part(self, chosen: NDArray[np.bool_]) -> Cluster:
        """Of the (n,) chosen points."""
        cells = self.cells.copy()
        cells[self.cells] = chosen
        return Cluster(cells, self.points.compress(chosen, 0), self.edges.compress(chosen, 1))


def find_clusters(grid: DepthGrid, planes: list[Plane], gap: float) -> Iterator[Cluster]:
    """The sizeable ones that are no fragment of a plane, largest first. They reach across steps of `gap` metres."""
    shifted = np.where(backdrop_of(grid, planes), np.float32(0), grid.depth + np.float32(gap / STEP))
    labels, count = connected_components(shifted, STEP)
    areas = np.bincount(labels.ravel(), minlength=count + 1)
    on_planes = np.zeros(labels.shape, bool)
    for plane in planes:
        on_planes |= near_plane(grid, plane)
    # Registered depth has an empty border, so the view ends where the readings do.
    left, top, width, height = cv2.boundingRect(np.isfinite(grid.depth).view(np.uint8))
    for label in 1 + np.argsort(-areas[1:], kind="stable")[:MAX_CLUSTERS]:
        if areas[label] < max(MIN_AREA * labels.size, 9):
            break
        cells = labels == label
        if on_planes[cells].mean() < 0.7:
            rows, columns = np.nonzero(cells)
            gaps = [columns - left, left + width - 1 - columns, rows - top, top + height - 1 - rows]
            yield Cluster(cells, grid.points(cells), np.array(gaps) < _MARGIN)


def occluding_share(grid: DepthGrid, cells: Flags, whole: Flags | None = None) -> float:
    """The share of the outline that has something farther beside it. A hole, which may be out of range, counts half.

    Where the cells join the `whole` that they are part of is no outline.
    """
    reach = np.ones((2 * _MARGIN - 1,) * 2, np.uint8)
    own = cv2.dilate(np.where(cells, grid.depth, np.float32(0)), reach)
    ring = (own > 0) & ~(cells if whole is None else whole)
    inside, beside = own[ring], grid.depth[ring]
    farther = np.count_nonzero(beside > inside + 2 * depth_noise(inside) + 0.02 * inside)
    return float(farther + np.count_nonzero(np.isnan(beside)) / 2) / max(len(inside), 1)


def is_flat(points: NDArray[Any]) -> bool:
    """Whether they lie in a plane, as nearly as the sensor can tell."""
    return extents(points)[2] < 2 * depth_noise(float(points[:, 2].mean()))
