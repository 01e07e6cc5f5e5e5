"""The mask: each cell's odds from colour, depth and shape, swayed by the surface that it belongs to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.trackers.fusion.body import CELLS, FIRST, LAST
from rgbd_tracker_ros.trackers.fusion.grids import blur, weighted_mean
from rgbd_tracker_ros.trackers.fusion.layers import HOLE, LEVEL, OUTSIDE, View
from rgbd_tracker_ros.vision.kernel import Grid, Labels, Stack, f32, kernel
from rgbd_tracker_ros.vision.regions import connected_components

Edges = tuple[float, float, float, float]  # left, top, right and bottom, in cells

UNLIKELY, LIKELY = f32(0.01), f32(0.9)  # the prior outside and inside the expected shape
LEVEL_ODDS = f32(2.0)  # for a cell at the target's depth
BESIDE_ODDS = f32(1.0)  # for one next to that: depth and colour never line up exactly
HOLE_ODDS = 0.3  # for one without depth, on a target that has it
DETACHED_PRIOR, DETACHED_ODDS = f32(0.4), f32(5.0)
SPECK = 0.03  # of the mask
_HOLES = f32(1e4)  # a depth for holes, which makes surfaces of them too


class Habits(NamedTuple):
    """What is usual for this target, from 0 to 1."""

    detached: float  # it stands clear of other things, as a person does and a cup in a hand does not
    holes: float  # the share of it that gives no depth


class Segment(NamedTuple):
    mask: Grid
    detached: Grid  # the cells of surfaces that have the target's size, and join nothing else
    edges: Edges
    area: int  # cells


def segment(view: View, shape: Grid, room: Edges, habits: Habits) -> Segment:
    """`shape` is where the target is expected, and `room` as far as it could reach."""
    body, layers = view.body, view.layers
    step = 0.05 * min(body.width, body.height) + 0.03 * max(body.width, body.height) + body.noise  # that ends a surface
    surfaces, count = connected_components(_ground(view.patch.depth, view.support), step / body.z)
    enclosed = _enclosed(surfaces, count, layers, shape, *room)
    hole_odds = min(HOLE_ODDS + max(habits.holes**2, weighted_mean(layers[HOLE], shape) ** 4), 1.0)
    mask, detached = _posterior(view.odds, layers, shape, enclosed, habits.detached, hole_odds)
    return Segment(mask, detached, *drop_specks(mask, SPECK))


def drop_specks(mask: Grid, smallest: float) -> tuple[Edges, int]:
    """Clear the islands that are a small share of the mask, or mostly out of its place. Give the rest's extent."""
    return _keep_islands(mask, *connected_components((mask > 0.5).astype(f32), 1.0), smallest)


@kernel
def _ground(depth: Grid, support: Grid) -> Grid:
    ground = np.empty_like(depth)
    for row in range(CELLS):
        for column in range(CELLS):
            z = depth[row, column]
            ground[row, column] = _HOLES if z == 0 else z * (f32(1) - support[row, column])
    return ground


@kernel
def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


@kernel
def _enclosed(
    surfaces: Labels, count: int, layers: Stack, shape: Grid, left: float, top: float, right: float, bottom: float
) -> Grid:
    """From 0 to 1: whether a cell's surface stays in the room, and is much of the expected shape or a hole in it."""
    tally = np.zeros((count + 1, 4), f32)
    expected = 1.0
    for row in range(CELLS):
        size = inside = core = f32(0)
        for column in range(CELLS):
            size += f32(1)
            inside += f32((top <= row) & (row < bottom) & (left <= column) & (column < right))
            core += (layers[LEVEL, row, column] + layers[HOLE, row, column]) * shape[row, column]
            expected += shape[row, column]
            if column == CELLS - 1 or surfaces[row, column + 1] != surfaces[row, column]:  # the end of a run
                sums = tally[surfaces[row, column]]
                sums[0], sums[1], sums[2] = sums[0] + size, sums[1] + inside, sums[2] + core
                sums[3] = layers[HOLE, row, column]
                size = inside = core = f32(0)
    verdicts = np.zeros(count + 1, f32)
    for label in range(1, count + 1):
        size, inside, core, is_hole = tally[label]
        sizeable = max(_ramp(core / expected, 0.1, 0.3), is_hole)
        verdicts[label] = _ramp(inside / (size + 1), 0.75, 0.9) * _ramp(core / (size + 1), 0.3, 0.5) * sizeable
    cells = np.empty((CELLS, CELLS), f32)
    for row in range(CELLS):
        for column in range(CELLS):
            cells[row, column] = verdicts[np.uint32(surfaces[row, column])]
    return cells


@kernel
def _posterior(
    odds: Grid, layers: Stack, shape: Grid, enclosed: Grid, habit: float, hole_odds: float
) -> tuple[Grid, Grid]:
    """The mask, and the detached cells. If the target usually stands clear, those are its own in any colour."""
    chance, detached = np.empty((CELLS, CELLS), f32), np.empty((CELLS, CELLS), f32)
    beside = blur(blur(layers[LEVEL]))
    for row in range(CELLS):
        for column in range(CELLS):
            hole = layers[HOLE, row, column]
            detached[row, column] = enclosed[row, column] * (f32(1) - hole)
            vouched = detached[row, column] * f32(habit)
            prior = max(UNLIKELY + (LIKELY - UNLIKELY) * shape[row, column], DETACHED_PRIOR * vouched)
            by_depth = max(LEVEL_ODDS * layers[LEVEL, row, column], BESIDE_ODDS * beside[row, column])
            by_depth += hole * max(f32(hole_odds), enclosed[row, column]) + f32(0.002) + f32(0.02) * vouched
            favour = prior * odds[row, column] * by_depth * (f32(1) + DETACHED_ODDS * vouched)
            chance[row, column] = favour / (favour + f32(1) - prior)
    mask = blur(chance)
    for row in range(CELLS):
        for column in range(CELLS):
            mask[row, column] *= f32(1) - layers[OUTSIDE, row, column]
    return mask, detached


@kernel
def _keep_islands(mask: Grid, islands: Labels, count: int, smallest: float) -> tuple[Edges, int]:
    sizes, inside = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    for row in range(CELLS):
        for column in range(CELLS):
            if islands[row, column]:
                sizes[islands[row, column]] += 1
                inside[islands[row, column]] += FIRST <= row < LAST and FIRST <= column < LAST
    least = smallest * sizes.sum()
    left, top, right, bottom, area = CELLS, CELLS, 0, 0, 0
    for row in range(CELLS):
        for column in range(CELLS):
            island = islands[row, column]
            if island and sizes[island] >= least and inside[island] >= 0.3 * sizes[island]:
                left, right = min(left, column), max(right, column + 1)
                top, bottom, area = min(top, row), row + 1, area + 1
            elif island:
                mask[row, column] = 0
    return (float(left), float(top), float(right), float(bottom)), area
