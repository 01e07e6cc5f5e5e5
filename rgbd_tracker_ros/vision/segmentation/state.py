"""The target as a box in space, and the window that frames it alike at any distance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Box, Intrinsics, Vector, Window
from rgbd_tracker_ros.vision.noise import depth_noise

CELLS = 64  # along each side of the window
SPAN = 32  # the target fills this many, in the middle
FIRST, LAST = (CELLS - SPAN) // 2, (CELLS + SPAN) // 2
MIDDLE = (CELLS - 1) / 2
ROUNDNESS = 0.42  # things are about as deep as they are wide

BOX = np.zeros((CELLS, CELLS), np.float32)
BOX[FIRST:LAST, FIRST:LAST] = 1


class TargetState(NamedTuple):
    """Where the whole target is and how large, hidden parts included."""

    x: float  # the centre, in pixels
    y: float
    z: float  # metres, like the next three
    width: float
    height: float
    lean: float = 0.0  # how much farther its bottom is than its top
    roll: float = 0.0  # radians

    @classmethod
    def filling(cls, box: Box, z: float, camera: Intrinsics) -> TargetState:
        return cls(*box.centre, z, box.w * z / camera.fx, box.h * z / camera.fy)

    def box(self, camera: Intrinsics) -> Box:
        return Box.around(self.x, self.y, camera.fx * self.width / self.z, camera.fy * self.height / self.z)

    def window(self, camera: Intrinsics) -> Window:
        scale = 1 / (self.z * SPAN)
        step_x, step_y = camera.fx * self.width * scale, camera.fy * self.height * scale
        return Window(self.x, self.y, step_x, step_y, CELLS, CELLS, self.roll)

    def moved_to(self, x: float, y: float, z: float) -> TargetState:
        return TargetState(x, y, z, self.width, self.height, self.lean, self.roll)

    def scaled(self, factor: float) -> TargetState:
        """A state that looks the same, but is this many times as far and as large."""
        x, y, z, width, height, lean, roll = self
        return TargetState(x, y, z * factor, width * factor, height * factor, lean * factor, roll)

    def offset_to(self, other: TargetState, camera: Intrinsics) -> Vector:
        """Metres along the optical frame's axes."""
        fx, fy, cx, cy = camera
        x, y = (other.x - cx) * other.z - (self.x - cx) * self.z, (other.y - cy) * other.z - (self.y - cy) * self.z
        return x / fx, y / fy, other.z - self.z

    def is_near(self, other: TargetState, camera: Intrinsics, sizes: float) -> bool:
        """Whether they are within this many of the target's sizes."""
        across, down = (other.x - self.x) * self.z / camera.fx, (other.y - self.y) * self.z / camera.fy
        return (
            abs(across) < sizes * self.width
            and abs(down) < sizes * self.height
            and abs(other.z - self.z) < 2 * sizes * self.thickness
        )

    @property
    def thickness(self) -> float:
        """Metres by which its surface may be from `z`."""
        return ROUNDNESS * min(self.width, self.height) + depth_noise(self.z)
