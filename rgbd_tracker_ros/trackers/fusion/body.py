"""The target as a box in space, and the window that frames it alike at any distance."""

from __future__ import annotations

from typing import NamedTuple

from rgbd_tracker_ros.core import Box, Intrinsics, Window

CELLS = 64  # along each side of the window
SPAN = 32  # the target fills this many, in the middle
FIRST, LAST = (CELLS - SPAN) // 2, (CELLS + SPAN) // 2
MIDDLE = (CELLS - 1) / 2
ROUNDNESS = 0.42  # things are about as deep as they are wide


class Body(NamedTuple):
    """The whole target, hidden parts included."""

    x: float  # the centre, in pixels
    y: float
    z: float  # metres, like the next three
    width: float
    height: float
    lean: float = 0.0  # how much farther its bottom is than its top
    roll: float = 0.0  # radians

    @classmethod
    def filling(cls, box: Box, z: float, camera: Intrinsics) -> Body:
        return cls(*box.centre, z, box.w * z / camera.fx, box.h * z / camera.fy)

    def box(self, camera: Intrinsics) -> Box:
        return Box.around(self.x, self.y, camera.fx * self.width / self.z, camera.fy * self.height / self.z)

    def window(self, camera: Intrinsics) -> Window:
        scale = 1 / (self.z * SPAN)
        step_x, step_y = camera.fx * self.width * scale, camera.fy * self.height * scale
        return Window(self.x, self.y, step_x, step_y, CELLS, CELLS, self.roll)

    def moved_to(self, x: float, y: float, z: float) -> Body:
        return Body(x, y, z, self.width, self.height, self.lean, self.roll)

    def scaled(self, factor: float) -> Body:
        """A body that looks the same, but is this many times as far and as large."""
        x, y, z, width, height, lean, roll = self
        return Body(x, y, z * factor, width * factor, height * factor, lean * factor, roll)

    def is_near(self, other: Body, camera: Intrinsics) -> bool:
        """Whether a look at either would find the same thing."""
        across, down = (other.x - self.x) * self.z / camera.fx, (other.y - self.y) * self.z / camera.fy
        return (
            abs(across) < self.width / 4 and abs(down) < self.height / 4 and abs(other.z - self.z) < self.thickness / 2
        )

    @property
    def noise(self) -> float:
        """Metres. A triangulating sensor errs with the square of the distance."""
        return 0.004 + 0.003 * self.z * self.z

    @property
    def thickness(self) -> float:
        """How far from `z` its surface may be."""
        return ROUNDNESS * min(self.width, self.height) + self.noise
