"""Splitting a box into surfaces by depth: section 3.1."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.trackers.constrained.clustering import cluster_depths, min_bin_width
from rgbd_tracker_ros.vision.kernel import Grid, Labels, kernel
from rgbd_tracker_ros.vision.regions import bounds, connected_components
from rgbd_tracker_ros.vision.sampling import sample_depth

GRID = 40  # cells each way
_SAME_CLUSTER = 1e-6  # centres of one cluster are equal, and those of two are bins apart


class Surface(NamedTuple):
    """A connected part of one cluster."""

    label: int
    x: float  # the centroid, in pixels
    y: float
    depth: float  # the mean, in metres
    spread: float  # the standard deviation, or the sensor's noise if that is more


class Segmentation:
    """A box's depth clusters, split into connected components. `depth` (metres) and `labels` are (GRID, GRID)."""

    def __init__(self, frame: Frame, box: Box, bin_width: float, least_area: float) -> None:
        self.window = Window.over(box, GRID, GRID)
        self.depth = sample_depth(frame, self.window)
        self.labels, count = connected_components(cluster_depths(self.depth, bin_width), _SAME_CLUSTER)
        table, cell_area = measure(self.labels, count, self.depth), box.area / GRID**2
        self.surfaces = []
        for label in np.flatnonzero(table[:, 0] * cell_area >= least_area).tolist():
            _, column, row, depth, spread = table[label].tolist()
            x, y = self.window.to_image(column, row)
            self.surfaces.append(Surface(label, x, y, depth, max(spread, min_bin_width(depth))))

    def mask(self, surface: Surface) -> Grid:
        return np.equal(self.labels, surface.label).astype(np.float32)

    def box(self, surface: Surface) -> Box:
        return bounds(self.mask(surface), self.window)

    def fullest(self, surface: Surface, w: float, h: float) -> tuple[float, float, float]:
        """The largest share of a box this size that the surface fills, and that box's centre."""
        across, down = (2 * min(int(n / 2), GRID) + 1 for n in (w / self.window.step_x, h / self.window.step_y))
        filled = cv2.blur(self.mask(surface), (across, down), borderType=cv2.BORDER_CONSTANT)
        rows, columns = np.nonzero(filled >= 0.95 * filled.max())  # a plateau, if the box is the larger
        return float(filled.max()), *self.window.to_image(float(columns.mean()), float(rows.mean()))


@kernel
def measure(labels: Labels, count: int, depth: Grid) -> Grid:
    """A row for each label: its cells, their mean column, row and depth, and the depth's standard deviation."""
    sums = np.zeros((count + 1, 5))
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            label, z = labels[row, column], float(depth[row, column])
            sums[label, 0] += 1
            sums[label, 1] += column
            sums[label, 2] += row
            sums[label, 3] += z
            sums[label, 4] += np.float64(z) ** 2
    table = np.zeros((count + 1, 5), np.float32)
    for label in range(1, count + 1):
        cells = sums[label, 0]
        mean = sums[label, 3] / cells
        spread = np.sqrt(max(sums[label, 4] / cells - mean**2, 0.0))
        table[label] = cells, sums[label, 1] / cells, sums[label, 2] / cells, mean, spread
    return table
