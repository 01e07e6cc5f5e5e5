"""Finding an upright person in depth alone, by the widths of a body at each height.

Nothing says which way is up, so each plane's normal and each of the image's four directions is tried. A body whose top
is in view must have a head on shoulders. One that the image's edge cuts must show part of a head, or stand on two legs,
or on the floor with an outline that is not a pillar's. Whoever stoops, or raises an arm, is known by legs on the floor.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.vision.kernel import Grid
from rgbd_tracker_ros.vision.picking.clusters import (
    STEP,
    Cluster,
    SearchLimits,
    find_clusters,
    is_flat,
    occluding_share,
)
from rgbd_tracker_ros.vision.picking.grid import DepthGrid
from rgbd_tracker_ros.vision.picking.planes import Plane, find_planes
from rgbd_tracker_ros.vision.picking.profile import LEG_WIDTH, Profile
from rgbd_tracker_ros.vision.regions import connected_components

# All in metres.
GAP = 0.065  # in depth, between a chin and a neck
STATURE = 1.35, 2.15
STOOPED = 1.1  # the least height of someone who bends over
LEGS = 0.15, 0.7  # the heights between the ankles and the hips
RADIUS = 0.5  # around the head's axis; what touches the body farther out is a desk or a neighbour
STRIDE = 0.7  # the same below the hips, where a stride is wider than shoulders
BELOW_FLOOR = 0.2  # a plane with anything farther under it is a table
MIN_LENGTH = 0.5  # of the part in view
MIN_AREA = 0.1  # square metres

MIN_OCCLUDING = 0.55  # of the outline
MIN_HEAD_OCCLUDING = 0.5
CLEAR = 0.7  # the same, where the outline is all the evidence: for legs, and with neither crown nor floor in view
MAX_HEADS, MAX_LEGS = 3, 6  # in one cluster
_IMAGE_AXES = np.array([(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0)], np.float32)  # in the order of Cluster.edges


class _Up(NamedTuple):
    direction: NDArray[Any]  # a unit vector in the optical frame
    camera_height: float | None  # above the plane whose normal it is, if that may be the floor


def person_box(frame: Frame, limits: SearchLimits | None = None) -> Box:
    """The box of the nearest upright person, favouring those in front. A ValueError says that there is none."""
    grid, limits = DepthGrid.whole(frame), limits or SearchLimits()
    planes = find_planes(grid)
    ups, best, found = list(_ups(grid, planes)), math.inf, None
    for cluster in find_clusters(grid, planes, GAP):
        depths = cluster.points[:, 2]
        if np.square(depths * grid.pitch).sum() < MIN_AREA or depths.min() > min(best, limits.max_range):
            continue
        for body in (body for up in ups for body in _bodies(grid, cluster, up)):
            if (cost := limits.cost(body.points, body.edges)) < best:
                best, found = cost, body
    if found is None:
        raise ValueError(f"no upright person is in view {limits}")
    return Box.checked(grid.box_around(found.cells), frame.shape)


def _ups(grid: DepthGrid, planes: list[Plane]) -> Iterator[_Up]:
    """For each direction in the image, the normal of the lowest plane that faces that way, or else the direction."""
    normals = [(1 / norm, -plane / norm) for plane in planes if (norm := float(np.linalg.norm(plane)))]
    points = grid.points(np.isfinite(grid.depth))
    for axis in _IMAGE_AXES:
        if facing := [(height, normal) for height, normal in normals if normal @ axis > 0.6]:
            height, normal = max(facing, key=lambda entry: entry[0])
            is_table = np.mean(points @ normal + height < -BELOW_FLOOR - 0.05 * points[:, 2]) > 0.03
            yield _Up(normal, None if is_table else height)
        else:
            yield _Up(axis, None)


def _bodies(grid: DepthGrid, cluster: Cluster, up: _Up) -> Iterator[Cluster]:
    """The people in a cluster."""
    side = _cross(up.direction, np.array(cluster.centroid, np.float32))
    side /= np.linalg.norm(side) + 1e-9
    # From here on, points are (3, n): heights, places across the line of sight, and distances along it.
    points = np.array([up.direction, side, _cross(side, up.direction)], np.float32) @ cluster.points.T
    points[0] += up.camera_height or 0
    found = False
    for inside in _under_summits(points):
        if _is_person(grid, cluster, inside, points, up):
            found = True
            yield cluster.part(inside)
    if not found and up.camera_height is not None:
        for inside in _over_legs(grid, cluster, points):
            if _stands(grid, cluster, inside, points):
                yield cluster.part(inside)


def _cross(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """NumPy's takes many times as long."""
    return a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]]


def _under_summits(points: Grid) -> Iterator[NDArray[np.bool_]]:
    """Each summit is tried as a head, with what lies under it."""
    heights, across, away = points
    free = np.ones(len(heights), bool)
    for _ in range(MAX_HEADS):
        top = int(np.argmax(np.where(free, heights, -np.inf)))
        drop = heights[top] - heights
        if not (free & (drop >= MIN_LENGTH)).any():
            return
        crown = free & (drop < 0.2) & (_squared_radius(points, across[top], away[top]) < 0.3**2)
        reach = np.where(drop > 1, np.float32(STRIDE**2), np.float32(RADIUS**2))
        inside = free & (_squared_radius(points, across[crown].mean(), away[crown].mean()) < reach)
        if (inside & (drop >= MIN_LENGTH)).any():
            yield inside
        free &= ~(inside | crown)


def _over_legs(grid: DepthGrid, cluster: Cluster, points: Grid) -> Iterator[NDArray[np.bool_]]:
    """Each slender piece that runs from the ankles to the hips, with any beside it and with what they bear."""
    heights, across, away = points
    if heights.min() > LEGS[0] + 0.1 or heights.max() < STOOPED:
        return
    depth = np.zeros_like(grid.depth)
    depth[cluster.cells] = np.where((heights > LEGS[0]) & (heights < LEGS[1]), cluster.points[:, 2], 0)
    labels = connected_components(depth, STEP)[0][cluster.cells]
    legs = []
    for label in 1 + np.argsort(-np.bincount(labels)[1:], kind="stable")[:MAX_LEGS]:
        length, width, thickness = np.ptp(points[:, (piece := labels == label)], axis=1)
        if length > 0.8 * (LEGS[1] - LEGS[0]) and LEG_WIDTH[0] < width < STRIDE and thickness < STRIDE:
            thigh = piece & (heights > heights[piece].max() - 0.1)
            legs.append((piece, np.ptp(across[thigh]) < LEG_WIDTH[1], across[thigh].mean(), away[thigh].mean()))
    reach = np.interp(heights, (LEGS[1], STOOPED), (RADIUS / 2, STRIDE)) ** 2
    for piece, _, *hips in legs:
        pair = [other for other, single, *place in legs if single and math.dist(hips, place) < RADIUS * 0.6]
        yield np.any([piece, *pair, (heights >= LEGS[1]) & (_squared_radius(points, *hips) < reach)], axis=0)


def _squared_radius(points: Grid, across: float, away: float) -> NDArray[Any]:
    return np.square(points[1] - across) + np.square(points[2] - away)


def _profile(grid: DepthGrid, cluster: Cluster, inside: NDArray[np.bool_], points: Grid) -> Profile:
    return Profile.of(points.compress(inside, 1), float(cluster.points[:, 2][inside].mean()) * grid.pitch)


def _stands(grid: DepthGrid, cluster: Cluster, inside: NDArray[np.bool_], points: Grid) -> bool:
    if not (STOOPED <= points[0][inside].max() <= STATURE[1] and _profile(grid, cluster, inside, points).has_legs()):
        return False
    body, legs = cluster.part(inside), cluster.part(inside & (points[0] < LEGS[1]))
    # What is partly hidden, or cut by the image's edge, can have any outline.
    in_full_view = not legs.edges.any() and occluding_share(grid, legs.cells, body.cells) >= CLEAR
    return in_full_view and not is_flat(body.points)


def _is_person(grid: DepthGrid, cluster: Cluster, inside: NDArray[np.bool_], points: Grid, up: _Up) -> bool:
    heights, edge = points[0][inside], int(np.argmax(_IMAGE_AXES @ up.direction))
    top, bottom = float(heights.max()), float(heights.min())
    on_floor = up.camera_height is not None and bottom > -BELOW_FLOOR
    stature = top if on_floor else top - bottom
    if top - bottom < MIN_LENGTH or stature > STATURE[1]:
        return False
    if not (profile := _profile(grid, cluster, inside, points)).is_upright():
        return False
    body, head = cluster.part(inside), heights > top - 0.15
    grounded, runs_off = on_floor and bottom < 0.25, body.edges[edge ^ 1].any()  # at the feet
    if body.edges[edge, head].any():
        shaped = (grounded or runs_off) and profile.is_trunk(grounded) and (runs_off or not profile.is_bulky_below())
        shaped = shaped or ((stature > 1.2 if on_floor else runs_off) and profile.has_head(cut=True))
        shaped = shaped and not body.edges[[edge ^ 2, edge ^ 3]].any()  # the image's sides
        shaped = shaped and not is_flat(body.points[heights > (top + bottom) / 2])  # a board on legs
        least_occluding = MIN_OCCLUDING if on_floor else CLEAR
    else:
        shaped = (stature >= STATURE[0] or (runs_off and not on_floor)) and not body.edges[:, head].any()
        shaped = shaped and profile.has_head() and _occluding(grid, body, head) >= MIN_HEAD_OCCLUDING
        least_occluding = MIN_OCCLUDING
    if not shaped or is_flat(body.points) or occluding_share(grid, body.cells) < least_occluding:
        return False
    # What ends in mid-air, with nothing before it to hide the rest, is no body.
    return bool(grounded or runs_off or _occluding(grid, body, heights < bottom + 0.1) < CLEAR)


def _occluding(grid: DepthGrid, body: Cluster, part: NDArray[np.bool_]) -> float:
    return occluding_share(grid, body.part(part).cells, body.cells)
