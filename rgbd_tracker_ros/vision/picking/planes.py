"""Floors, tables and walls: the flat things that objects touch, and are not part of.

A plane is three numbers whose product with a ray is the inverse of the depth there. Sensors' noise is nearly even in
inverse depth, and a wrong guess at the intrinsics leaves planes flat.
"""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.vision.kernel import Flags
from rgbd_tracker_ros.vision.picking.relief import Relief

Plane = NDArray[Any]

MOST_PLANES = 5
TABLE_WIDTH, WALL_WIDTH = 0.55, 1.6  # metres; anything flat and narrower may be an object's face
THICKEST = 0.08  # metres; what stands out farther is no part of a plane, unless the sensor cannot tell
_TRIALS = 64
_PATCH = np.ones((5, 5), np.uint8)


def find_planes(relief: Relief) -> list[Plane]:
    planes, unexplained, random = [], np.isfinite(relief.depth), np.random.default_rng(0)
    for _ in range(MOST_PLANES):
        free = np.flatnonzero(unexplained)
        if len(free) < max(0.05 * unexplained.size, 25):
            break
        some = free[:: len(free) // 1000 + 1]
        plane = _fit(relief.rays.reshape(-1, 3)[some], 1 / relief.depth.flat[some], random)
        near, solid = _cells_on(relief, plane)
        unexplained &= ~near
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(solid)
        largest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:3]
        if any(_is_large(relief, pieces == piece, plane) for piece in largest):
            planes.append(plane)
    return planes


def backdrop_of(relief: Relief, planes: list[Plane]) -> Flags:
    backdrop = np.zeros(relief.depth.shape, bool)
    for plane in planes:
        near, solid = _cells_on(relief, plane)
        backdrop |= near & (cv2.dilate(solid, _PATCH) > 0)
    return backdrop


def _noise(inverse: NDArray[Any]) -> NDArray[Any]:
    """In inverse depth: 6 mm times the square of the metres, and 5 mm."""
    return 0.006 + 0.005 * inverse**2


def _cells_on(relief: Relief, plane: Plane) -> tuple[Flags, NDArray[Any]]:
    """All that are near it, and those in broad patches. Where it only cuts through something, it leaves a line."""
    inverse = 1 / relief.depth
    thickness = np.maximum(THICKEST * np.linalg.norm(plane) * inverse, 0.004)
    near = np.abs(relief.rays @ plane - inverse) < np.minimum(1.5 * _noise(inverse), thickness)
    return near, cv2.morphologyEx(near.view(np.uint8), cv2.MORPH_OPEN, _PATCH)


def _fit(rays: NDArray[Any], inverse: NDArray[Any], random: np.random.Generator) -> Plane:
    """Try planes through three points from nearby rows, and refine the one that most points lie on."""
    count, tolerance = len(rays), _noise(inverse)
    trios = (random.integers(count, size=(_TRIALS, 1)) + random.integers(count // 6 + 1, size=(_TRIALS, 3))) % count
    trios = trios[np.abs(np.linalg.det(rays[trios])) > 1e-6]
    if not len(trios):
        return np.zeros(3, np.float32)
    planes = np.linalg.solve(rays[trios], inverse[trios][..., None])[..., 0]
    plane: Plane = planes[(np.abs(planes @ rays.T - inverse) < tolerance).sum(1).argmax()]
    for _ in range(3):
        near = np.abs(rays @ plane - inverse) < tolerance
        plane = np.linalg.lstsq(rays[near], inverse[near], rcond=None)[0]
    return plane


def _is_large(relief: Relief, cells: Flags, plane: Plane) -> bool:
    width, _ = relief.extent(cells)
    faces_up = plane[1] > 0.5 * np.linalg.norm(plane)
    fills_view = cells.any(0).mean() > 0.8 and cells.any(1).mean() > 0.8
    return bool(fills_view or width > (TABLE_WIDTH if faces_up else WALL_WIDTH))
