"""Floors, tables and walls: the flat things that objects touch, and are not part of.

A plane is three numbers whose product with a ray is the inverse of the depth there. Sensors' noise is nearly even in
inverse depth, and a wrong guess at the intrinsics leaves planes flat.
"""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Vector
from rgbd_tracker_ros.vision.kernel import Flags
from rgbd_tracker_ros.vision.noise import depth_noise
from rgbd_tracker_ros.vision.picking.grid import DepthGrid
from rgbd_tracker_ros.vision.planes import fit_plane

Plane = NDArray[Any]

MAX_PLANES = 8
TABLE_WIDTH, WALL_WIDTH, WALL_LENGTH = 0.55, 0.8, 1.6  # metres; anything flat and smaller may be an object's face
THICKEST = 0.08  # metres; what stands out farther is no part of a plane, unless the sensor cannot tell
_TRIALS = 400
_PATCH = np.ones((5, 5), np.uint8)


def find_planes(grid: DepthGrid) -> list[Plane]:
    planes, unexplained = [], _smooth(grid)
    for _ in range(MAX_PLANES):
        free = np.flatnonzero(unexplained)
        if len(free) < max(0.03 * unexplained.size, 25):
            break
        # Cells weigh by their area, or someone close by, who fills the image, would crowd out the floor.
        weights = np.cumsum(np.square(grid.depth.flat[free]))
        some = free[np.searchsorted(weights, np.linspace(0, weights[-1], min(len(free), 1000), endpoint=False))]
        plane = _fit(grid.rays.reshape(-1, 3)[some], 1 / grid.depth.flat[some])
        near, solid = _cells_on(grid, plane)
        unexplained &= ~near
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(solid)
        largest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:3]
        if any(_is_large(grid, pieces == piece, plane) for piece in largest):
            planes.append(plane)
    return planes


def backdrop_of(grid: DepthGrid, planes: list[Plane]) -> Flags:
    backdrop = np.zeros(grid.depth.shape, bool)
    for plane in planes:
        near, solid = _cells_on(grid, plane)
        backdrop |= near & (cv2.dilate(solid, _PATCH) > 0)
    return backdrop


def near_plane(grid: DepthGrid, plane: Plane) -> Flags:
    inverse = 1 / grid.depth
    thickness = np.maximum(THICKEST * np.linalg.norm(plane) * inverse, 0.004)
    return np.abs(grid.rays @ plane - inverse) < np.minimum(1.5 * _tolerance(inverse), thickness)


def extents(points: NDArray[Any]) -> Vector:
    """The sides of the evenly filled box with the same principal components as (n, 3) points, longest first."""
    centred = points - points.mean(0)
    thickness, width, length = np.sqrt(12 * np.abs(np.linalg.eigvalsh(centred.T @ centred)) / len(points)).tolist()
    return length, width, thickness


def _tolerance(inverse: NDArray[Any]) -> NDArray[Any]:
    """In inverse depth, for a point to be an inlier."""
    return 1.7 * depth_noise(1 / inverse) * inverse**2


def _smooth(grid: DepthGrid) -> Flags:
    """Cells amid a flat patch. Among the others, RANSAC finds planes that only cut through clutter."""
    inverse = 1 / grid.depth
    filled = np.nan_to_num(inverse)
    rough = ~(np.abs(cv2.blur(filled, (5, 5)) - filled) < _tolerance(inverse) / 2)
    return cv2.dilate(rough.view(np.uint8), np.ones((3, 3), np.uint8)) == 0


def _cells_on(grid: DepthGrid, plane: Plane) -> tuple[Flags, NDArray[Any]]:
    """All that are near it, and those in broad patches. Where it only cuts through something, it leaves a line."""
    near = near_plane(grid, plane)
    return near, cv2.morphologyEx(near.view(np.uint8), cv2.MORPH_OPEN, _PATCH)


def _fit(rays: NDArray[Any], inverse: NDArray[Any]) -> Plane:
    """RANSAC, then least squares on the inliers."""
    tolerance = _tolerance(inverse)
    points = np.array([rays[:, 0], rays[:, 1], inverse, tolerance], np.float32)
    plane: Plane = np.array(fit_plane(points, len(rays), _TRIALS)[:3], np.float32)
    for _ in range(3):
        near = np.abs(rays @ plane - inverse) < tolerance
        plane = np.linalg.lstsq(rays[near], inverse[near], rcond=None)[0] if near.any() else plane
    return plane


def _is_large(grid: DepthGrid, cells: Flags, plane: Plane) -> bool:
    """It does not matter which way is up. What faces the camera may be an object's front, and must be larger."""
    length, width, _ = extents(grid.points(cells))
    oblique = np.hypot(*plane[:2]) > 0.6 * np.linalg.norm(plane)
    fills_view = cells.any(0).mean() > 0.8 and cells.any(1).mean() > 0.8
    is_strip = length > 2 * TABLE_WIDTH and abs(plane[2]) < np.hypot(*plane[:2])  # of floor, between obstacles
    is_table = width > TABLE_WIDTH / (1 + is_strip)
    is_wall = length > WALL_LENGTH and (width > WALL_WIDTH or length > 1.5 * WALL_LENGTH)
    return bool(fills_view or is_wall or (oblique and is_table))
