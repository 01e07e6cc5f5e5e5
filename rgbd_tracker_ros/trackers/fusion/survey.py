"""A coarse look at each whole frame: the light, the camera's turning, and the bystanders."""

import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.trackers.fusion.bystanders import Bystanders
from rgbd_tracker_ros.trackers.fusion.light import Light
from rgbd_tracker_ros.trackers.fusion.patch import Patch
from rgbd_tracker_ros.trackers.fusion.turn import Turn
from rgbd_tracker_ros.vision.kernel import Grid
from rgbd_tracker_ros.vision.sampling import sample_color, sample_depth

COLUMNS, ROWS = 64, 48
SHELF_LIFE = 0.045  # seconds


class Survey:
    def __init__(self, frame: Frame, use_depth: bool) -> None:
        self.frame = frame
        self.use_depth = use_depth  # not until the target has given some: its own distance is what depth is judged by
        self.age, self._is_still = 0.0, False  # seconds since the picture was taken
        window = _whole(frame)
        self._color = sample_color(frame, window)
        self.light = Light(self._color)
        self.picture = Patch.of(window, self._color, self._depth(window), self.light)
        self.bystanders = Bystanders(self.picture)

    def advance(self, frame: Frame, period: float, is_calm: bool = False) -> Turn:
        """While the camera is still and the tracking `is_calm`, a picture serves for more than one frame of video."""
        self.age += period
        if is_calm and self._is_still and self.age < SHELF_LIFE and frame.shape == self.frame.shape:
            self.frame = frame
            return Turn()
        period, self.age = self.age, 0.0
        old_color, old_picture, window = self._color, self.picture, _whole(frame)
        self.frame, self._color = frame, sample_color(frame, window)
        self.light.measure(self._color)
        self.picture = Patch.of(window, self._color, self._depth(window), self.light)
        turn = Turn.between(old_picture, self.picture)
        self._is_still = turn == Turn()
        right, down = round(turn.x / window.step_x), round(turn.y / window.step_y)
        self.light.follow_balance(old_color, self._color, right, down, period)
        self.bystanders.advance(self.picture, right, down, period)
        return turn

    def patch(self, window: Window) -> Patch:
        """A closer look at the present frame."""
        return Patch.of(window, sample_color(self.frame, window), self._depth(window), self.light)

    def _depth(self, window: Window) -> Grid:
        depth = sample_depth(self.frame, window)
        return depth if self.use_depth else np.minimum(depth, 0)


def _whole(frame: Frame) -> Window:
    return Window.over(Box(0, 0, frame.shape[1], frame.shape[0]), COLUMNS, ROWS)
