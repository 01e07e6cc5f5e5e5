"""What became of each cell where the target is expected: seen, covered, or without depth."""

from __future__ import annotations

from typing import NamedTuple

from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel
from rgbd_tracker_ros.vision.segmentation.layers import COVERED, HOLE, LEVEL, OFF_IMAGE
from rgbd_tracker_ros.vision.segmentation.state import CELLS


class Visibility(NamedTuple):
    """Shares, from 0 to 1. The first three are of the expected shape, and the next two of the mask."""

    seen: float
    hidden: float  # by something nearer
    outside: float  # the image
    holes: float
    spill: float  # where the target was not expected
    attached: float  # of the mask's outline: where the surface goes on at the same depth

    @property
    def in_view(self) -> float:
        return max(1 - self.hidden - self.outside, 0.05)

    @property
    def has_depth(self) -> bool:
        return self.holes < 0.7


@kernel
def measure_visibility(mask: Grid, layers: Stack, shape: Grid) -> tuple[float, float, float, float, float, float]:
    """The fields of a Visibility."""
    total = area = rim = f32(1e-3)
    seen = hidden = outside = holes = spill = attached = f32(0)
    for row in range(CELLS):
        for column in range(CELLS):
            expected, own = shape[row, column], f32(mask[row, column] > f32(0.5))
            weight, off_image = max(expected - f32(0.3), f32(0)), layers[OFF_IMAGE, row, column]
            total, area, seen, outside = total + weight, area + own, seen + weight * own, outside + weight * off_image
            hidden += weight * (layers[COVERED, row, column] - off_image) * (f32(1) - own)
            holes, spill = holes + own * layers[HOLE, row, column], spill + own * f32(expected < f32(0.12))
    for row in range(CELLS - 6):
        for column in range(CELLS - 6):
            y, x = row + 3, column + 3
            beside = max(mask[row, x], mask[row + 6, x], mask[y, column], mask[y, column + 6])
            on_rim = f32((beside > f32(0.5)) & (mask[y, x] < f32(0.5)))
            rim, attached = rim + on_rim, attached + on_rim * layers[LEVEL, y, x]
    return seen / total, hidden / total, outside / total, holes / area, spill / area, attached / rim
