"""Ever larger regions, made by dissolving the weakest borders first.

A border is judged by its mean strength, so a hand or a foot that touches something does not join the two.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.vision.kernel import Flags
from rgbd_tracker_ros.vision.picking.grid import DepthGrid

LEVELS = np.linspace(0.1, 0.8, 15).repeat(2)  # the strengths under which borders dissolve, round by round
COLOR_WEIGHT = 0.25  # the most that colour alone gives a border: one object has many colours
COLOR_STEP = 20.0  # the difference in Lab that gives half of that
CONTACT = 0.7  # the least strength of an outline against the backdrop


class Region(NamedTuple):
    cells: Flags
    contrast: float  # the mean strength of its outline, from 0 to 1, where there is depth on both sides
    known: float  # the share of the outline where there is; the rest is at a hole or at the image's edge


class Hierarchy:
    def __init__(self, grid: DepthGrid, backdrop: Flags) -> None:
        holes = np.isnan(grid.depth)
        strength = np.concatenate(
            [
                _strengths(grid.depth, grid.lab, grid.pitch),
                _strengths(grid.depth.T, grid.lab.transpose(1, 0, 2), grid.pitch).T,
            ],
            None,
        )
        at_backdrop, at_hole = np.logical_or(*_pairs(backdrop)), np.not_equal(*_pairs(holes))
        self._outlines = np.where(at_hole, np.nan, np.maximum(strength, CONTACT * at_backdrop))

        cells, joinable = np.arange(holes.size).reshape(holes.shape), ~(at_backdrop | at_hole)
        first, second = (side[joinable] for side in _pairs(cells))
        self._numberings = list(_dissolve(first, second, strength[joinable], cells))

    def around(self, cell: tuple[int, int]) -> Iterator[Region]:
        """The regions that hold this cell, from the smallest."""
        area = 0
        for numbers in self._numberings:
            cells = numbers == numbers[cell]
            if area < (area := int(np.count_nonzero(cells))):
                outline = self._outlines[np.not_equal(*_pairs(cells))]
                cut = cells[[0, -1]].sum() + cells[:, [0, -1]].sum()
                known = outline[~np.isnan(outline)]
                yield Region(cells, known.sum() / max(len(known), 1), len(known) / (len(outline) + cut))


def _pairs(grid: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The values on the two sides of every border between cells: the upright borders, then the level ones."""
    return np.concatenate([grid[:, :-1], grid[:-1]], None), np.concatenate([grid[:, 1:], grid[1:]], None)


def _strengths(depth: NDArray[Any], lab: NDArray[Any], pitch: float) -> NDArray[Any]:
    """From 0 to 1, how surely each cell and the one to its right belong to different things."""
    nearer = np.minimum(depth[:, 1:], depth[:, :-1])
    smooth = 2 * (nearer * pitch + 0.004 * nearer**2 + 0.005)  # metres, from a steep slope, noise and wrinkles
    step = np.nan_to_num(np.diff(depth) / smooth) ** 2
    wider = np.pad(lab, ((0, 0), (1, 1), (0, 0)), "edge")  # colour's edges are blurred, and a little off depth's
    change = (wider[:, 3:] - wider[:, :-3]) ** 2 @ np.array([0.25, 1, 1], np.float32) / COLOR_STEP**2
    strengths: NDArray[Any] = 1 - (1 - COLOR_WEIGHT * change / (1 + change)) / (1 + step)
    return strengths


def _dissolve(
    first: NDArray[Any], second: NDArray[Any], strength: NDArray[Any], cells: NDArray[Any]
) -> Iterator[NDArray[Any]]:
    """Each cell's region after each round. `first` and `second` are the regions on the two sides of each border."""
    length, count = np.ones_like(strength), cells.size
    for level in LEVELS:
        weak = np.flatnonzero(strength < level * length)
        weak = weak[np.argsort(strength[weak] / length[weak], kind="stable")]
        merged = _merge(np.column_stack([first[weak], second[weak]]), count)
        count, first, second, cells = merged.max() + 1, merged[first], merged[second], merged[cells]
        apart = first != second
        borders = np.minimum(first, second) * count + np.maximum(first, second)
        borders, parts = np.unique(borders[apart], return_inverse=True)
        strength, length = np.bincount(parts, strength[apart]), np.bincount(parts, length[apart])
        first, second = np.divmod(borders, count)
        yield cells


def _merge(borders: NDArray[Any], count: int) -> NDArray[Any]:
    """Join each region to its neighbour across the first of these borders that it has. Returns their new numbers."""
    own, parents = np.arange(count), np.arange(count)
    regions, earliest = np.unique(borders, return_index=True)
    parents[regions] = borders.flat[earliest ^ 1]
    parents = np.where(parents[parents] == own, np.minimum(parents, own), parents)  # two that chose each other
    while not np.array_equal(parents, grandparents := parents[parents]):
        parents = grandparents
    numbers: NDArray[Any] = (np.cumsum(parents == own) - 1)[parents]
    return numbers
