"""A window's pixels, in terms that tolerate shade."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.core import Window
from rgbd_tracker_ros.trackers.fusion.grids import blur
from rgbd_tracker_ros.trackers.fusion.light import Light
from rgbd_tracker_ros.vision.kernel import Grid, Labels, Row, Stack, f32, kernel

LUMA_BINS, CHROMA_BINS = 8, 15
BINS = LUMA_BINS * CHROMA_BINS * CHROMA_BINS
KNEE = f32(0.2)  # the saturation that lands halfway along a chroma axis
MURK = f32(90)  # of 765: below this much light, hue is mostly noise


class Patch(NamedTuple):
    window: Window
    tones: Stack  # brightness from 0 to 1, then red against green and yellow against blue, from -1 to 1
    bins: Labels  # each cell's place in a colour histogram
    depth: Grid

    @classmethod
    def of(cls, window: Window, color: Stack, depth: Grid, light: Light) -> Patch:
        if light.dark:  # trade detail for less noise
            color = np.stack([blur(blur(plane)) for plane in color])
        tones = _tones(color, light.gains, light.black)
        return cls(window, tones, _bins(tones), depth)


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
            knee = KNEE * (total + MURK)
            tones[0, row, column] = min(np.sqrt(total * f32(1 / 765)), f32(0.999))
            tones[1, row, column] = redness / (abs(redness) + knee)
            tones[2, row, column] = yellowness / (abs(yellowness) + knee)
    return tones


@kernel
def _bins(tones: Stack) -> Labels:
    _, rows, columns = tones.shape
    bins = np.empty((rows, columns), np.int32)
    for row in range(rows):
        for column in range(columns):
            luma = np.int32(tones[0, row, column] * f32(LUMA_BINS))
            redness = np.int32((tones[1, row, column] + f32(1)) * f32(CHROMA_BINS / 2))
            yellowness = np.int32((tones[2, row, column] + f32(1)) * f32(CHROMA_BINS / 2))
            bins[row, column] = (luma * CHROMA_BINS + redness) * CHROMA_BINS + yellowness
    return bins
