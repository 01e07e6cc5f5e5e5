"""A window's pixels, in terms that tolerate shade."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Window
from rgbd_tracker_ros.vision.grids import blur
from rgbd_tracker_ros.vision.kernel import Grid, Row, Stack, f32, kernel

KNEE = f32(0.2)  # the saturation that lands halfway along a chroma axis
NOISE_FLOOR = f32(90)  # of 765: below this much light, hue is mostly noise


class Exposure(NamedTuple):
    """What brings a picture to the usual light: less `black`, times the blue, green and red `gains`."""

    gains: Row = np.ones(3, f32)
    black: float = 0.0
    is_dark: bool = False


class Patch(NamedTuple):
    """`tones` is (3, rows, columns): brightness from 0 to 1, then two opponent colours from -1 to 1.

    `depth` is (rows, columns), as `sample_depth` gives it.
    """

    window: Window
    tones: Stack
    depth: Grid

    @classmethod
    def of(cls, window: Window, color: Stack, depth: Grid, exposure: Exposure) -> Patch:
        if exposure.is_dark:  # trade detail for less noise
            color = np.stack([blur(blur(plane)) for plane in color])
        return cls(window, _tones(color, exposure.gains, exposure.black), depth)


@kernel
def _tones(color: Stack, gains: Row, black: float) -> Stack:
    """Chroma is a ratio, which shade leaves alone, and is stretched around grey, where most things are."""
    tones = np.empty_like(color)
    gain_blue, gain_green, gain_red = gains[0], gains[1], gains[2]
    for row in range(color.shape[1]):
        for column in range(color.shape[2]):
            blue = max((color[0, row, column] - f32(black)) * gain_blue, f32(0))
            green = max((color[1, row, column] - f32(black)) * gain_green, f32(0))
            red = max((color[2, row, column] - f32(black)) * gain_red, f32(0))
            total, redness, yellowness = blue + green + red, red - green, f32(0.5) * (red + green) - blue
            knee = KNEE * (total + NOISE_FLOOR)
            tones[0, row, column] = min(np.sqrt(total * f32(1 / 765)), f32(0.999))
            tones[1, row, column] = redness / (abs(redness) + knee)
            tones[2, row, column] = yellowness / (abs(yellowness) + knee)
    return tones
