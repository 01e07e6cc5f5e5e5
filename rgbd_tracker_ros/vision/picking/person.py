"""Finding an upright person in depth alone, by the widths of a body at each height.

Nothing says which way is up, so each plane's normal and each of the image's four directions is tried. A body whose top
is in view must have a head on shoulders. One that the image's edge cuts must show part of a head, or stand on two legs,
or on the floor with an outline that is not a pillar's.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.vision.picking.clusters import Cluster, SearchLimits, find_clusters, is_flat, occluding_share
from rgbd_tracker_ros.vision.picking.grid import DepthGrid
from rgbd_tracker_ros.vision.picking.planes import Plane, find_planes

# All in metres.
SLICE = 0.05
GAP = 0.065  # in depth, between a chin and a neck
STATURE = 1.35, 2.15
HEAD_WIDTH = 0.11, 0.3
TORSO_WIDTH = 0.19, 0.8  # from the side, and from the front with the arms out a little
LEG_WIDTH = 0.075, 0.28
RADIUS = 0.5  # around the head's axis; what touches the body farther out is a desk or a neighbour
MIN_LENGTH = 0.5  # of the part in view
MIN_AREA = 0.1  # square metres

MIN_OCCLUDING = 0.55  # of the outline
MIN_HEAD_OCCLUDING = 0.5
MAX_HEADS = 3  # in one cluster
_IMAGE_AXES = np.array([(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0)], np.float32)  # in the order of Cluster.edges


class _Up(NamedTuple):
    direction: NDArray[Any]  # a unit vector in the optical frame
    camera_height: float | None  # above the plane whose normal it is


def person_box(frame: Frame, limits: SearchLimits | None = None) -> Box:
    """The box of the nearest upright person, favouring those in front. A ValueError says that there is none."""
    grid, limits = DepthGrid.whole(frame), limits or SearchLimits()
    planes = find_planes(grid)
    ups, best, found = _ups(planes), math.inf, None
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


def _ups(planes: list[Plane]) -> list[_Up]:
    """For each direction in the image, the normal of the lowest plane that faces that way, or else the direction."""
    normals = [_Up(-plane / norm, 1 / norm) for plane in planes if (norm := float(np.linalg.norm(plane)))]
    return [
        max(
            (up for up in normals if up.direction @ axis > 0.6),
            key=lambda up: up.camera_height or 0.0,
            default=_Up(axis, None),
        )
        for axis in _IMAGE_AXES
    ]


def _bodies(grid: DepthGrid, cluster: Cluster, up: _Up) -> Iterator[Cluster]:
    """The people in a cluster: each of its summits is tried as a head, with what lies under it."""
    side = np.cross(up.direction, cluster.points.mean(0))
    side /= np.linalg.norm(side) + 1e-9
    heights, across, away = (cluster.points @ axis for axis in (up.direction, side, np.cross(side, up.direction)))
    free = np.ones(len(heights), bool)
    for _ in range(MAX_HEADS):
        if not free.any() or np.ptp(heights[free]) < MIN_LENGTH:
            return
        top = int(np.argmax(np.where(free, heights, -np.inf)))
        drop = heights[top] - heights
        crown = free & (drop < 0.2) & (np.hypot(across - across[top], away - away[top]) < 0.3)
        radius = np.hypot(across - across[crown].mean(), away - away[crown].mean())
        inside = free & (radius < RADIUS + 0.2 * (drop > 1))  # a stride is wider than shoulders
        if inside.any():
            body, cell = cluster.part(inside), float(cluster.points[inside, 2].mean()) * grid.pitch
            if _is_person(grid, body, up, _Profile.of(drop[inside], across[inside], away[inside], cell)):
                yield body
        free &= ~(inside | crown)


def _is_person(grid: DepthGrid, body: Cluster, up: _Up, profile: _Profile) -> bool:
    heights, edge = body.points @ up.direction, int(np.argmax(_IMAGE_AXES @ up.direction))
    foot, sides = edge ^ 1, [edge ^ 2, edge ^ 3]  # the image's other edges
    length, head = float(np.ptp(heights)), heights > heights.max() - 0.15
    # A plane that the body reaches below is a table.
    on_floor = up.camera_height is not None and heights.min() > -up.camera_height - 0.2
    stature = heights.max() + (up.camera_height or 0) if on_floor else length
    if length < MIN_LENGTH or stature > STATURE[1] or not profile.is_upright():
        return False
    if body.edges[edge, head].any():
        grounded = on_floor and stature - length < 0.25
        shaped = (grounded or body.edges[foot].any()) and profile.is_trunk(grounded)
        shaped |= profile.has_head(cut=True) and (stature > 1.2 if on_floor else body.edges[foot].any())
        shaped &= not body.edges[sides].any()
    else:
        shaped = profile.has_head() and not body.edges[:, head].any()
        shaped &= occluding_share(grid, body.part(head).cells, body.cells) >= MIN_HEAD_OCCLUDING
        shaped &= stature >= STATURE[0] or (not on_floor and body.edges[foot].any())
    return bool(shaped) and not is_flat(body.points) and occluding_share(grid, body.cells) >= MIN_OCCLUDING


class _Profile(NamedTuple):
    """A body in slices from the top down, in metres. An empty slice is NaN."""

    left: NDArray[Any]
    right: NDArray[Any]
    gap: NDArray[Any]  # how much between the two is empty
    away: NDArray[Any]  # the mean horizontal distance from the camera
    cell: float  # the grid's resolution at that distance

    @classmethod
    def of(cls, drop: NDArray[Any], across: NDArray[Any], away: NDArray[Any], cell: float) -> _Profile:
        slices = ((drop - drop.min()) / SLICE).astype(int)
        order = np.lexsort((across, slices))
        slices, across, away = slices[order], across[order], away[order]
        starts = np.flatnonzero(np.diff(slices, prepend=-1))
        steps = np.where(np.diff(slices, append=-1) == 0, np.diff(across, append=0), 0)
        table = np.full((4, slices[-1] + 1), np.nan)
        table[:, slices[starts]] = [
            across[starts] - cell / 2,
            np.maximum.reduceat(across, starts) + cell / 2,
            np.add.reduceat(np.where(steps > 1.5 * cell, steps - cell, 0), starts),
            np.add.reduceat(away, starts) / np.diff(starts, append=len(away)),
        ]
        left, right, gap, away = table
        return cls(left, right, gap, away, cell)

    def is_upright(self) -> bool:
        """Whether its top half metre is unbroken, and stands over itself."""
        away = self.away[1:10]
        return bool(np.ptp(away) < 0.25 and np.abs(np.diff(away)).max() < 0.12)

    def has_head(self, cut: bool = False) -> bool:
        """Whether it has a head on shoulders, or the lower half of one if it is `cut`."""
        widths, centres = self.right - self.left, (self.left + self.right) / 2
        head, torso = widths[slice(0, 3) if cut else slice(1, 4)].mean(), np.nanmedian(widths[7:13])
        has_neck = widths[3:6].min() < 0.85 * head  # from the side, the torso is hardly wider than the head
        return bool(
            HEAD_WIDTH[0] <= head <= HEAD_WIDTH[1]
            and max(TORSO_WIDTH[0], head * (0.9 if has_neck else 1.3)) <= torso <= TORSO_WIDTH[1]
            and abs(centres[1:4].mean() - np.nanmedian(centres[7:13])) < 0.15
            and (cut or widths[0] < 1.1 * head)
            and widths[1:10].min() > 0.07
            and self.gap[1:10].sum() < 0.08 * widths[1:10].sum()
        )

    def is_trunk(self, grounded: bool) -> bool:
        """Whether it is a person without the head, and perhaps without the shoulders."""
        widths = self.right - self.left
        if np.isnan(widths).any() or not TORSO_WIDTH[0] <= np.median(widths) <= TORSO_WIDTH[1]:
            return False
        lower = slice(len(widths) // 2, None)
        legs = (widths - self.gap)[lower] / 2
        parted = (self.gap[lower] > 0.02) & (legs >= LEG_WIDTH[0]) & (legs <= LEG_WIDTH[1])
        parted &= self.gap[lower] < 1.5 * legs  # unlike a chair's
        steps, outline = np.arange(len(widths) - 2), np.column_stack([self.left, self.right])[1:-1]
        slopes, offsets = np.polyfit(steps, outline, 1)
        is_straight = np.std(outline - steps[:, None] * slopes - offsets, 0).max() < 0.005 + self.cell / 2
        shins = np.median((widths - self.gap)[-6:])  # from the side, or with the feet together, they do not part
        tapers = (
            LEG_WIDTH[0]
            < shins
            < min(np.median(widths[lower.start - 4 : lower.start + 1]), 1.2 * widths[5 : lower.start + 3].min())
        )
        tapers &= np.median(self.gap[-6:]) < 0.8 * shins
        is_solid = np.median(self.gap[: lower.start] / widths[: lower.start]) < 0.25
        return bool(is_solid and not is_straight and (parted.mean() >= 0.3 or (grounded and tapers)))
