"""An oriented box around a cloud of points, by search-based L-shape fitting about one axis.

The smallest rectangle will not do: around the two faces that are seen from a corner, one along their diagonal is as
small as the true one. So the heading is the one that puts the points closest to the faces that the camera can see.
"""

from __future__ import annotations

import math
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import OrientedBox, Pose, Vector
from rgbd_tracker_ros.vision.kernel import Grid, Row, f32, kernel
from rgbd_tracker_ros.vision.noise import depth_noise
from rgbd_tracker_ros.vision.planes import fit_plane

MIN_POINTS = 8
SAMPLES = 768
OUTLIERS = 0.005  # the share of the points that may lie beyond each face
HEADINGS, REFINEMENTS = 15, 4  # over a quarter turn, and then by halving the step
COMPACTNESS = 0.05  # the weight of the box's length and width, which decide when a single face is seen
PLANE_TRIALS = 48
THINNEST = 0.001  # metres

_SCATTER = np.sort(np.arange(SAMPLES) * 0.6180339887 % 1)  # a fixed stride could keep to a few of the image's columns


def fit_box(points: NDArray[np.float32], viewpoint: Pose, up: Vector | None) -> OrientedBox | None:
    """`points` are (n, 3), in the image's order. They, the camera's `viewpoint` and the unit `up` share a frame."""
    if len(points) < MIN_POINTS:
        return None
    camera = viewpoint.rotation
    sample = points[(_SCATTER * len(points)).astype(int)] if len(points) > SAMPLES else points
    optical = camera.T @ (sample - viewpoint[:3]).T
    axes = _axes_about(viewpoint.inverse().rotate(up) if up else _largest_face(optical))
    heading = _heading((axes @ optical).astype(f32))
    cos, sin = math.cos(heading), math.sin(heading)
    axes = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ axes

    skipped = int(OUTLIERS * len(sample))
    low, high = np.sort((axes @ optical).astype(f32))[:, [skipped, -1 - skipped]].T.astype(float)
    centre, size = (low + high) / 2 @ axes, np.maximum(high - low, THINNEST)
    order = [*np.argsort(-size[:2]), 2] if up else np.argsort(-size)
    x, z = axes[order[0]], axes[order[2]]
    x, z = x if x[0] >= 0 else -x, z if up or z @ centre <= 0 else -z
    rotation = Pose.from_matrix(camera @ np.array([x, _cross(z, x), z]).T)
    length, width, height = size[order].tolist()
    return OrientedBox(Pose(*viewpoint.apply(centre.tolist()), *rotation[3:]), (length, width, height))


def _cross(one: NDArray[np.float64], other: NDArray[np.float64]) -> Vector:
    """`np.cross` takes longer than the whole search."""
    (a, b, c), (x, y, z) = one.tolist(), other.tolist()
    return b * z - c * y, c * x - a * z, a * y - b * x


def _axes_about(axis: Vector) -> NDArray[np.float64]:
    """The rows are right-handed unit axes, of which the last is along this one."""
    z = np.array(axis) / math.hypot(*axis)
    x = np.array(_cross(z, np.eye(3)[np.argmin(np.abs(z))]))
    x /= math.hypot(*x)
    return np.array([x, _cross(z, x), z])


def _largest_face(optical: NDArray[np.float64]) -> Vector:
    """The normal of the plane that holds the most of these (3, n) points: RANSAC, and then least squares."""
    x, y, z = optical
    samples = np.array([x / z, y / z, 1 / z, 0.5 * depth_noise(z) / z**2], f32)
    *plane, inliers = fit_plane(samples, len(z), PLANE_TRIALS)
    if not inliers:
        return 0.0, 0.0, 1.0
    rays = optical / z
    for _ in range(2):
        on_it = rays * (np.abs(np.dot(plane, rays) - samples[2]) < 2 * samples[3])
        plane = np.linalg.lstsq(on_it @ on_it.T, on_it @ samples[2], rcond=None)[0].tolist()
    return plane[0], plane[1], plane[2]


@kernel
def _near_gaps(points: Grid, x: float, y: float, z: float, gaps: Row) -> float:
    """Lowers `gaps` to each point's distance from the face across this axis that is seen from 0. Gives the extent."""
    values, low, high = np.empty(len(gaps), f32), f32(np.inf), f32(-np.inf)
    for index in range(len(gaps)):
        values[index] = f32(x) * points[0, index] + f32(y) * points[1, index] + f32(z) * points[2, index]
    for index in range(len(gaps)):
        low, high = min(low, values[index]), max(high, values[index])
    if low > 0 or high < 0:
        face = low if low > 0 else high
        for index in range(len(gaps)):
            gaps[index] = min(gaps[index], abs(values[index] - face))
    return high - low


@kernel
def _misfit(points: Grid, heading: float) -> float:
    """The mean distance from a point to the nearest visible face, in a box that is turned this far about z."""
    cos, sin, gaps, total = math.cos(heading), math.sin(heading), np.ones(points.shape[1], f32), f32(0)
    _near_gaps(points, 0.0, 0.0, 1.0, gaps)
    extent = _near_gaps(points, cos, sin, 0.0, gaps) + _near_gaps(points, -sin, cos, 0.0, gaps)
    for index in range(len(gaps)):
        total += gaps[index]
    return total / len(gaps) + COMPACTNESS * extent


def _heading(points: Grid) -> float:
    """Radians about z, for (3, n) points that are seen from the origin."""
    misfit, step = cache(partial(_misfit, points)), math.pi / 2 / HEADINGS
    best = min((index * step for index in range(HEADINGS)), key=misfit)
    for _ in range(REFINEMENTS):
        step /= 2
        best = min(best, best - step, best + step, key=misfit)
    return best
