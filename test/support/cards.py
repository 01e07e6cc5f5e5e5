"""Plain cards before a wall, for the tests of `fusion`'s stages."""

import cv2
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from rgbd_tracker_ros import Box, Frame
from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.trackers.fusion.config import ContextConfig
from rgbd_tracker_ros.trackers.fusion.context import FrameContext
from rgbd_tracker_ros.vision.segmentation.layers import Hypothesis
from rgbd_tracker_ros.vision.segmentation.state import BOX, CELLS, TargetState

CAMERA = Intrinsics(320.0, 320.0, 159.5, 119.5)
CARD = Box(128, 88, 64, 64)
STATE = TargetState.filling(CARD, 2.0, CAMERA)
EVEN = np.ones((CELLS, CELLS), np.float32)
seeds = st.integers(0, 10**6)
quick = settings(max_examples=20, derandomize=True, deadline=None)


def noise(seed, shape=(CELLS, CELLS)):
    return np.random.default_rng(seed).random(shape, np.float32)


def texture(seed, size=(320, 240)):
    return cv2.resize((255 * noise(seed, (12, 16, 3))).astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)


def room(*cards):
    """A grey wall at 5 m, and cards of (box, colour, depth) before it."""
    color, depth = (100 + texture(0) // 8).astype(np.uint8), np.full((240, 320), 5.0, np.float32)
    for box, paint, z in cards:
        color[box.slices()], depth[box.slices()] = paint, z
    return Frame(color, depth)


def context_of(frame):
    return FrameContext(frame, True, ContextConfig())


def hypothesis_of(frame):
    return Hypothesis.of(STATE, context_of(frame).patch(STATE.window(CAMERA)), BOX)
