"""A coarse look at each whole frame: the light, the camera's motion, and the distractors."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.trackers.fusion.colors import bins_of, histogram
from rgbd_tracker_ros.trackers.fusion.config import ContextConfig
from rgbd_tracker_ros.trackers.fusion.distractors import DistractorMap
from rgbd_tracker_ros.trackers.fusion.ego_motion import EgoMotion
from rgbd_tracker_ros.trackers.fusion.light import Light
from rgbd_tracker_ros.vision.kernel import Grid, Labels, Row, Stack, f32
from rgbd_tracker_ros.vision.sampling import sample_color, sample_depth
from rgbd_tracker_ros.vision.segmentation.patch import Exposure, Patch

COLUMNS, ROWS = 64, 48
_EVERYWHERE = np.ones((ROWS, COLUMNS), f32)


class Picture:
    """The whole frame on ROWS x COLUMNS cells. Its colours are counted only if a search asks for them."""

    def __init__(self, patch: Patch) -> None:
        self.patch = patch

    @cached_property
    def bins(self) -> Labels:
        return bins_of(self.patch.tones)

    @cached_property
    def colors(self) -> Row:
        return histogram(self.bins, _EVERYWHERE)

    def resemblance(self, other: Picture) -> float:
        """From 0 to 1: Bhattacharyya's coefficient of their colours, which tells one room from another."""
        return float(np.sqrt(np.maximum(self.colors * other.colors, 0)).sum())


class FrameContext:
    """The present frame, and what is known of it as a whole."""

    def __init__(self, frame: Frame, use_depth: bool, config: ContextConfig) -> None:
        self.frame, self.ego_motion = frame, EgoMotion()
        self.use_depth = use_depth  # not until the target has given some: its own distance is what depth is judged by
        self._config, window = config, _whole(frame)
        self._color = sample_color(frame, window)
        self._light = Light(self._color, config.exposure_memory)
        self.picture = Picture(self._patch(window, self._color))
        self.distractors = DistractorMap(self.picture.patch, config)

    @property
    def exposure(self) -> Exposure:
        return self._light.exposure if self._config.light else Exposure()

    def advance(self, frame: Frame, period: float, is_calm: bool) -> None:
        before, old_color, old_patch, window = self.frame, self._color, self.picture.patch, _whole(frame)
        self.frame, self._color = frame, sample_color(frame, window)
        self._light.measure(self._color)
        patch = self._patch(window, self._color)
        ego_motion = EgoMotion.between(old_patch, patch) if self._config.ego_motion else EgoMotion()
        if self._light.follow_drift(old_color, self._color, *ego_motion.cells(window), period):
            patch = self._patch(window, self._color)
        self.picture, self.ego_motion = Picture(patch), ego_motion.with_poses(before.pose, frame.pose)
        self.distractors.advance(patch, ego_motion, period, is_calm)

    def patch(self, window: Window) -> Patch:
        """A closer look at the present frame."""
        return self._patch(window, sample_color(self.frame, window))

    def _patch(self, window: Window, color: Stack) -> Patch:
        depth: Grid = sample_depth(self.frame, window)
        return Patch.of(window, color, depth if self.use_depth else np.minimum(depth, 0), self.exposure)


def _whole(frame: Frame) -> Window:
    return Window.over(Box(0, 0, frame.shape[1], frame.shape[0]), COLUMNS, ROWS)
