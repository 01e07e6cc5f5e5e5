"""What the depth image shows in the target's box: which surface is the target, and how much lies in front of it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.trackers.constrained.clustering import min_bin_width
from rgbd_tracker_ros.trackers.constrained.segmentation import GRID, Segmentation, Surface
from rgbd_tracker_ros.vision.kernel import Grid
from rgbd_tracker_ros.vision.regions import bounds
from rgbd_tracker_ros.vision.sampling import FARTHEST, OUTSIDE, sample_depth

_FIRST_BIN = 0.1  # of the depth. Narrower bins cut a body into slices, whose small spread keeps them narrow
_MIN_GATE = 0.15  # of the depth. A flat target has next to no spread, but it still moves


class DepthLayer(NamedTuple):
    """The depths at which the target was last seen."""

    depth: float = 0.0  # metres; zero until there has been a reading
    spread: float = FARTHEST

    @property
    def front(self) -> float:
        """Anything nearer than this is not the target."""
        return self.depth - 1.5 * self.spread

    def holds(self, depth: float) -> bool:
        return abs(depth - self.depth) <= max(3 * self.spread, _MIN_GATE * self.depth)

    def reaching(self, depth: float) -> DepthLayer:
        """This layer, moved to the depth if it does not hold it."""
        return self if self.holds(depth) else DepthLayer(depth, self.spread)

    def matches(self, surfaces: list[Surface]) -> list[Surface]:
        """The surfaces that could be the target, closest first."""
        near = [surface for surface in surfaces if self.depth and self.holds(surface.depth)]
        return sorted(near, key=lambda surface: abs(surface.depth - self.depth))


class Visibility(NamedTuple):
    """What is seen in the target's box. The mask is (GRID, GRID), on the window."""

    surface: Surface | None  # the target's, if any is at its depth
    mask: Grid  # that surface, or else all that is not hidden
    window: Window
    box: Box | None  # around all that is not hidden
    occluded: float  # the share of the box behind something nearer
    hidden: float  # the paper's p: that, and the share beyond the image's edge
    filled: float | None  # the surface's share of the box, holes aside; None if the box is mostly holes


def visibility_of(frame: Frame, box: Box, layer: DepthLayer, smallest_region: float) -> Visibility:
    if layer.depth:
        segmentation = Segmentation(frame, box, layer.spread, smallest_region * box.area)
        surface = next(iter(layer.matches(segmentation.surfaces)), None)
    else:
        segmentation, surface = _first_surface(frame, box, smallest_region * box.area)
    depth = segmentation.depth
    nearer = (depth > 0) & (depth < layer.front)
    if surface is not None:
        nearer &= segmentation.labels != surface.label
    in_sight = (~nearer & (depth != OUTSIDE)).astype(np.float32)
    occluded, hidden = int(np.count_nonzero(nearer)) / GRID**2, 1 - float(in_sight.sum()) / GRID**2
    mask = in_sight if surface is None else segmentation.mask(surface)
    visible = bounds(in_sight, segmentation.window) if hidden < 1 else None
    known = int(np.count_nonzero(depth))
    filled = (0.0 if surface is None else float(mask.sum()) / known) if known > GRID**2 / 2 else None
    return Visibility(surface, mask, segmentation.window, visible, occluded, hidden, filled)


def _first_surface(frame: Frame, box: Box, least_area: float) -> tuple[Segmentation, Surface | None]:
    """The nearest. If the box's middle is mostly holes there is none: its readings are of what lies around."""
    middle = Window(*box.centre, box.w / GRID, box.h / GRID, GRID // 2, GRID // 2)
    typical = float(np.median(sample_depth(frame, middle).clip(min=0)))
    segmentation = Segmentation(frame, box, max(_FIRST_BIN * typical, min_bin_width(typical)), least_area)
    surfaces = segmentation.surfaces if typical else []
    return segmentation, min(surfaces, key=lambda surface: surface.depth, default=None)
