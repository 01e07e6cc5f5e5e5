"""The case for a candidate. Each cell where the target is expected is explained: seen, covered or without depth."""

from __future__ import annotations

import math
from typing import NamedTuple

from rgbd_tracker_ros.trackers.fusion.body import CELLS
from rgbd_tracker_ros.trackers.fusion.layers import COVERED, HOLE, LEVEL, OUTSIDE
from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel

# Log odds for each unit of a cue. Each cue counts from the level that true and false candidates reach equally often.
BY_COLORS, BY_TEXTURE, BY_CONTRAST = 10.0, 6.5, 3.0


class Account(NamedTuple):
    """Shares of the expected shape, but for the last."""

    seen: float
    hidden: float  # by something nearer
    outside: float  # the image
    holes: float
    contrast: float  # how much better the shape has the target's colours and depth than its rim has

    @property
    def in_view(self) -> float:
        return max(1 - self.hidden - self.outside, 0.05)

    @property
    def has_depth(self) -> bool:
        return self.holes < 0.7 * self.in_view


class Evidence(NamedTuple):
    account: Account
    colors: float | None  # likeness, up to 1; unknown in the dark
    texture: float  # likeness, up to 1
    detached: float  # the share of the mask that stands clear of other things
    bystander: float  # and the share that is known to be something else

    @property
    def likeness(self) -> float:
        """Log odds from its looks alone. A small piece of texture matches by chance more easily."""
        colors = 0.0 if self.colors is None else self.colors - 0.8
        texture = self.texture * math.sqrt(self.account.seen) - 0.3
        return BY_COLORS * colors + BY_TEXTURE * texture + BY_CONTRAST * (self.account.contrast - 0.3)


@kernel
def explain(mask: Grid, layers: Stack, shape: Grid, odds: Grid) -> tuple[float, float, float, float, float]:
    """The fields of an Account."""
    total, rim = f32(1e-3), f32(30)  # a rim that is mostly covered shows little
    seen = covered = outside = holes = inner = outer = f32(0)
    for row in range(CELLS):
        for column in range(CELLS):
            expected, favour = shape[row, column], odds[row, column]
            weight, on_rim = expected * expected, f32((expected < f32(0.2)) & (expected > f32(0.01)))
            fit = (layers[LEVEL, row, column] + layers[HOLE, row, column]) * favour / (f32(1) + favour)
            total += weight
            seen += weight * f32(mask[row, column] > f32(0.5))
            covered += weight * layers[COVERED, row, column]
            outside += weight * layers[OUTSIDE, row, column]
            holes += weight * layers[HOLE, row, column]
            inner += weight * fit
            outer += on_rim * fit
            rim += on_rim * (f32(1) - layers[COVERED, row, column])
    hidden, contrast = max(covered - outside, f32(0)), inner / max(total - covered, f32(1)) - outer / rim
    return float(seen / total), float(hidden / total), float(outside / total), float(holes / total), float(contrast)
