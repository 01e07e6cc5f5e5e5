"""From a hypothesis and what is known of the target to the network's inputs, and from its output to a mask."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.vision.grids import weighted_mean
from rgbd_tracker_ros.vision.kernel import Grid, Labels, Stack, f32, kernel
from rgbd_tracker_ros.vision.regions import connected_components
from rgbd_tracker_ros.vision.segmentation.layers import COVERED, OFF_IMAGE, Hypothesis
from rgbd_tracker_ros.vision.segmentation.network import PLANES, WEIGHTS_FILE, Network, Weights, read_weights
from rgbd_tracker_ros.vision.segmentation.state import CELLS, MIDDLE, SPAN

Edges = tuple[float, float, float, float]  # left, top, right and bottom, in cells

SPECK = 0.03  # of the mask: smaller islands are cleared


class Hints(NamedTuple):
    """What is known of the target, each as (CELLS, CELLS). None says what kind of thing it is."""

    shape: Grid  # where it is expected, from 0 to 1
    odds: Grid  # that a cell is the target's, by its colour
    first_odds: Grid  # the same, by the first view's colours alone
    distractors: Grid  # from 0 to 1: known to be something else
    change: Grid  # from 0 to 1: how far a cell's tones are from those that the target last had there


class Segment(NamedTuple):
    """`mask` is (CELLS, CELLS), over one half on the target. `quality` is its expected overlap with the truth."""

    mask: Grid
    quality: float
    edges: Edges
    area: int  # cells


class Segmenter:
    """The network with its buffers, which serve one thread."""

    def __init__(self, weights: Weights | None = None) -> None:
        self._network = Network(read_weights(WEIGHTS_FILE) if weights is None else weights)

    def segment(self, hypothesis: Hypothesis, hints: Hints) -> Segment:
        write_planes(hypothesis, hints, self._network.planes)
        chances, quality = self._network.run()
        _clear_occluders(chances, hypothesis.layers[COVERED], hints.distractors)
        return segment_of(chances, quality, hypothesis)


def write_planes(hypothesis: Hypothesis, hints: Hints, planes: Stack) -> None:
    """Fill the inside of (CELLS + 2, CELLS + 2, PLANES) with values from -2 to 2."""
    state, patch, support, _ = hypothesis
    _write_planes(patch.tones, patch.depth, support, *hints, state.z, state.lean, state.thickness, planes)


def segment_of(chances: Grid, quality: float, hypothesis: Hypothesis) -> Segment:
    """Clears, in place, what is off the image, and specks."""
    islands = connected_components(_threshold(chances, hypothesis.layers[OFF_IMAGE]), 1.0)
    return Segment(chances, quality, *_drop_specks(chances, *islands))


@kernel
def _write_planes(
    tones: Stack,
    depth: Grid,
    support: Grid,
    shape: Grid,
    odds: Grid,
    first_odds: Grid,
    distractors: Grid,
    change: Grid,
    z: float,
    lean: float,
    thickness: float,
    planes: Stack,
) -> None:
    one, line = f32(1), np.empty((PLANES, CELLS), f32)
    means = weighted_mean(tones[0], shape), weighted_mean(tones[1], shape), weighted_mean(tones[2], shape)
    for row in range(CELLS):
        for tone, gain in enumerate((4, 2, 2)):
            for column in range(CELLS):
                line[tone, column] = min(
                    max(f32(gain) * (tones[tone, row, column] - f32(means[tone])), f32(-2)), f32(2)
                )
        expected = f32(z + lean * (row - MIDDLE) / SPAN)
        for column in range(CELLS):
            reading = depth[row, column]
            gap = (reading - expected) * f32(1 / thickness) * f32(reading > 0)
            line[3, column] = f32(2) * gap / (abs(gap) + f32(0.7))
            line[4, column] = min(max(f32(0.4) * gap, f32(-2)), f32(2))
            line[5, column] = f32(reading == 0) - f32(reading < 0)
        for column in range(CELLS):
            recent, first = np.sqrt(odds[row, column]), np.sqrt(first_odds[row, column])
            line[6, column], line[7, column] = (recent - one) / (recent + one), (first - one) / (first + one)
        for column in range(CELLS):
            cell = planes[row + 1, column + 1]
            for plane in range(8):
                cell[plane] = line[plane, column]
            cell[8], cell[9] = shape[row, column], support[row, column]
            cell[10], cell[11] = distractors[row, column], change[row, column]


@kernel
def _clear_occluders(chances: Grid, covered: Grid, distractors: Grid) -> None:
    """What is nearer, and known to be something else, is no part of the target, however alike it looks."""
    known = f32(min(max(2 * weighted_mean(distractors, covered * chances) - 0.3, 0), 1))
    for row in range(CELLS):
        for column in range(CELLS):
            chances[row, column] *= f32(1) - covered[row, column] * known


@kernel
def _threshold(chances: Grid, off_image: Grid) -> Grid:
    inside = np.empty_like(chances)
    for row in range(CELLS):
        for column in range(CELLS):
            chances[row, column] *= f32(1) - off_image[row, column]
            inside[row, column] = f32(chances[row, column] > f32(0.5))
    return inside


@kernel
def _drop_specks(mask: Grid, islands: Labels, count: int) -> tuple[Edges, int]:
    """Gives the extent and the area of the rest."""
    sizes = np.zeros(count + 1, np.int64)
    for island in islands.ravel():
        if island:
            sizes[island] += 1
    least = SPECK * sizes.sum()
    left, top, right, bottom, area = CELLS, CELLS, 0, 0, 0
    for row in range(CELLS):
        for column in range(CELLS):
            island = islands[row, column]
            if island and sizes[island] >= least:
                left, right = min(left, column), max(right, column + 1)
                top, bottom, area = min(top, row), row + 1, area + 1
            elif island:
                mask[row, column] = 0
    return (float(left), float(top), float(right), float(bottom)), area
