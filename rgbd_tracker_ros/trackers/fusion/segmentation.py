"""The mask: each cell's odds from colour, depth and shape, swayed by the surface that it belongs to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.trackers.fusion.body import CELLS, FIRST, LAST
from rgbd_tracker_ros.trackers.fusion.grids import blur, weighted_mean
from rgbd_tracker_ros.trackers.fusion.layers import BEHIND, HOLE, LEVEL, OUTSIDE, View
from rgbd_tracker_ros.vision.kernel import Grid, Labels, Stack, f32, kernel
from rgbd_tracker_ros.vision.regions import connected_components

Edges = tuple[float, float, float, float]  # left, top, right and bottom, in cells

UNLIKELY, LIKELY = f32(0.01), f32(0.9)  # the prior outside and inside the expected shape
LEVEL_ODDS = f32(2.0)
HOLE_ODDS = 0.35  # on a target that gives depth
DETACHED_PRIOR, DETACHED_ODDS = f32(0.4), f32(5.0)
SPECK = 0.03  # of the mask
STEP, STEP2 = 0.05, 0.03
STRAY = f32(0.002)
JOIN, ROOMY = 1, 0.0
FITS = f32(0.75)
_HOLES = f32(1e4)  # a depth for holes, which makes surfaces of them too


class Habits(NamedTuple):
    """What is usual for this target, from 0 to 1."""

    detached: float  # it stands clear of other things, as a person does and a cup in a hand does not
    holes: float  # the share of it that gives no depth


class Segment(NamedTuple):
    mask: Grid
    detached: Grid  # where the mask is vouched for by a surface that is of the target's size, and joins nothing else
    edges: Edges
    area: int  # cells


def segment(view: View, shape: Grid, room: Edges, habits: Habits) -> Segment:
    """`shape` is where the target is expected, and `room` as far as it could reach."""
    body, layers = view.body, view.layers
    step = STEP * min(body.width, body.height) + STEP2 * max(body.width, body.height) + body.noise
    surfaces, count = connected_components(_ground(view.patch.depth, view.support), step / body.z)
    detached = _detached(surfaces, count, layers, shape, *room)
    hole_odds = min(HOLE_ODDS + max(habits.holes**2, weighted_mean(layers[HOLE], shape) ** 4), 1.0)
    mask = _posterior(view.odds, layers, shape, detached, habits.detached, hole_odds, ROOMY * habits.detached, *room)
    if JOIN:
        _keep_one_piece(mask, *connected_components(_possible(mask, layers), 1.0), view.odds)
    return Segment(mask, detached, *drop_specks(mask, SPECK))


@kernel
def _ground(depth: Grid, support: Grid) -> Grid:
    ground = np.empty_like(depth)
    for row in range(CELLS):
        for column in range(CELLS):
            ground[row, column] = (
                _HOLES if depth[row, column] == 0 else depth[row, column] * (f32(1) - support[row, column])
            )
    return ground


@kernel
def _ramp(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@kernel
def _detached(
    surfaces: Labels, count: int, layers: Stack, shape: Grid, left: float, top: float, right: float, bottom: float
) -> Grid:
    """From 0 to 1: whether a cell's surface stays inside the room, and is mostly where the target is expected."""
    tally = np.zeros((count + 1, 4), f32)
    expected = 0.0
    for row in range(CELLS):
        for column in range(CELLS):
            sums = tally[np.uint32(surfaces[row, column])]
            sums[0] += f32(1)
            sums[1] += f32((top <= row) & (row < bottom) & (left <= column) & (column < right))
            sums[2] += (layers[LEVEL, row, column] + layers[HOLE, row, column]) * shape[row, column]
            sums[3] = layers[HOLE, row, column]
            expected += shape[row, column]
    verdicts = np.zeros(count + 1, f32)
    for label in range(1, count + 1):
        size, inside, core, is_hole = tally[label]
        sizeable = max(_ramp(5 * core / (expected + 1) - 0.5), is_hole)
        verdicts[label] = _ramp((inside / (size + 1) - FITS) / 0.15) * _ramp((core / (size + 1) - 0.3) / 0.2) * sizeable
    cells = np.empty((CELLS, CELLS), f32)
    for row in range(CELLS):
        for column in range(CELLS):
            cells[row, column] = verdicts[np.uint32(surfaces[row, column])]
    return cells


@kernel
def _posterior(
    odds: Grid,
    layers: Stack,
    shape: Grid,
    detached: Grid,
    habit: float,
    hole_odds: float,
    roomy: float,
    left: float,
    top: float,
    right: float,
    bottom: float,
) -> Grid:
    chance = np.empty((CELLS, CELLS), f32)
    for row in range(CELLS):
        for column in range(CELLS):
            hole = layers[HOLE, row, column]
            vouched = detached[row, column] * (f32(1) - hole) * f32(habit)
            prior = max(
                UNLIKELY + (LIKELY - UNLIKELY) * shape[row, column],
                DETACHED_PRIOR * vouched,
                f32(roomy) * f32((top <= row) & (row < bottom) & (left <= column) & (column < right)),
            )
            by_depth = LEVEL_ODDS * layers[LEVEL, row, column] + hole * max(f32(hole_odds), detached[row, column])
            by_depth += STRAY + f32(0.02) * vouched
            favour = prior * odds[row, column] * by_depth * (f32(1) + DETACHED_ODDS * vouched)
            chance[row, column] = favour / (favour + f32(1) - prior) * (f32(1) - layers[OUTSIDE, row, column])
    smooth = blur(chance)
    for row in range(CELLS):
        for column in range(CELLS):
            smooth[row, column] *= f32(1) - layers[OUTSIDE, row, column]
    return smooth


@kernel
def _possible(mask: Grid, layers: Stack) -> Grid:
    cells = np.empty_like(mask)
    for row in range(CELLS):
        for column in range(CELLS):
            cells[row, column] = (mask[row, column] > f32(0.3)) | (layers[BEHIND, row, column] < f32(0.5))
    return cells


@kernel
def _keep_one_piece(mask: Grid, pieces: Labels, count: int, odds: Grid) -> None:
    """Something in front may split the target's picture, but where the background shows between, there are two things."""
    weights = np.zeros(count + 1, f32)
    for row in range(CELLS):
        for column in range(CELLS):
            if mask[row, column] > 0.5:
                weights[pieces[row, column]] += odds[row, column] / (1 + odds[row, column])
    best = weights.argmax()
    for row in range(CELLS):
        for column in range(CELLS):
            mask[row, column] *= f32((pieces[row, column] == best) | (pieces[row, column] == 0))


def drop_specks(mask: Grid, smallest: float) -> tuple[Edges, int]:
    """Clear the islands that are a small share of the mask, or mostly out of its place. Give the rest's extent."""
    return _keep_islands(mask, *connected_components((mask > 0.5).astype(f32), 1.0), smallest)


@kernel
def _keep_islands(mask: Grid, islands: Labels, count: int, smallest: float) -> tuple[Edges, int]:
    sizes, inside = np.zeros(count + 1), np.zeros(count + 1)
    for row in range(CELLS):
        for column in range(CELLS):
            if islands[row, column]:
                sizes[islands[row, column]] += 1
                inside[islands[row, column]] += FIRST <= row < LAST and FIRST <= column < LAST
    kept = (sizes >= smallest * sizes.sum()) & (inside >= 0.3 * sizes)
    left, top, right, bottom, area = CELLS, CELLS, 0, 0, 0
    for row in range(CELLS):
        for column in range(CELLS):
            if islands[row, column] and kept[islands[row, column]]:
                left, top, right, bottom = (
                    min(left, column),
                    min(top, row),
                    max(right, column + 1),
                    max(bottom, row + 1),
                )
                area += 1
            elif islands[row, column]:
                mask[row, column] = 0
    return (float(left), float(top), float(right), float(bottom)), area
