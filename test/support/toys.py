"""Textured squares before a wall: scenes so plain that any tracker follows them, for testing what surrounds it."""

import cv2
import numpy as np

from rgbd_tracker_ros.core import Box, Frame

SIZE = 320, 240
INTRINSICS = 260.0, 260.0, 159.5, 119.5
SIDE = 40


def texture(seed, width, height, low=0, high=256):
    coarse = np.random.default_rng(seed).integers(low, high, (height // 5, width // 5, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


WALL = texture(0, *SIZE, 90, 130)


def square(x, y=100):
    return Box(x, y, SIDE, SIDE)


def toy_frame(*things, stamp=None):
    """Each thing is a box, a seed for its looks, and its distance in metres."""
    color, depth = WALL.copy(), np.full(SIZE[::-1], 4000, np.uint16)
    for box, seed, metres in sorted(things, key=lambda thing: -thing[2]):
        color[box.slices()] = texture(seed, box.w, box.h) // 2 + np.roll([127, 60 * (seed // 3 % 2), 0], seed)
        depth[box.slices()] = 1000 * metres
    return Frame(color, depth, stamp, INTRINSICS)


def walker(index):
    """The box, in this frame, of a square that crosses the image and comes back."""
    return square(20 + 3 * (80 - abs(index % 160 - 80)))


BYSTANDER = square(140, 20)


def walk(index, stamp=None):
    """The walker at 2 m, and above its path a bystander at 1.5 m."""
    return toy_frame((walker(index), 1, 2.0), (BYSTANDER, 2, 1.5), stamp=100 + index / 30 if stamp is None else stamp)


def on(box, truth):
    return box is not None and box.overlap(truth) > 0.6
