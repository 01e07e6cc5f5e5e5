"""Where a target is, and how large it looks from there."""

from __future__ import annotations

from typing import NamedTuple

from rgbd_tracker_ros.core import Box


class Placement(NamedTuple):
    """The whole target, hidden parts included. It keeps its size in metres, so its depth gives its scale."""

    x: float  # the centre, in pixels
    y: float
    w: float
    h: float
    depth: float = 0.0  # metres; zero until there has been a reading

    @classmethod
    def of(cls, box: Box, depth: float = 0.0) -> Placement:
        return cls(*box.centre, box.w, box.h, depth)

    def box(self, scale: float = 1.0) -> Box:
        return Box.around(self.x, self.y, self.w * scale, self.h * scale)

    def moved_to(self, x: float, y: float) -> Placement:
        return Placement(x, y, self.w, self.h, self.depth)

    def at_depth(self, depth: float) -> Placement:
        scale = self.depth / depth if self.depth else 1.0
        return Placement(self.x, self.y, self.w * scale, self.h * scale, depth)

    def zoomed(self, across: float, down: float) -> Placement:
        """The same place after a change of resolution."""
        return Placement(self.x * across, self.y * down, self.w * across, self.h * down, self.depth)
