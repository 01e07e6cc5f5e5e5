"""A U-Net (Ronneberger et al. 2015) of 114,000 weights, which gives a window's mask and says how good it is."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyfftw
from numpy.typing import NDArray

from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel
from rgbd_tracker_ros.vision.segmentation.convolution import add_upsampled, convolve
from rgbd_tracker_ros.vision.segmentation.state import CELLS

Weights = Mapping[str, NDArray[Any]]

PLANES = 12
# Each layer's kernel size, stride and output channels.
ENCODER = ((4, 2, 16), (3, 2, 32), (3, 1, 32), (3, 2, 48), (3, 1, 48), (3, 2, 48), (3, 1, 48))
DECODER = ((3, 1, 32), (3, 1, 16), (3, 1, 16))
SKIPS = (4, 2, 0)  # the encoder layer whose output is added to each decoder layer's upsampled input
HEAD = (1, 1, 16)  # its first four channels are the logits of 2x2 cells
WEIGHTS_FILE = Path(__file__).with_name("weights.npz")


@cache
def read_weights(path: Path) -> Weights:
    with np.load(path) as stored:
        return {name: stored[name].astype(f32) for name in stored.files}


class Network:
    """Write (CELLS, CELLS, PLANES) inputs inside the one-cell border of `planes`, and call `run`."""

    def __init__(self, weights: Weights) -> None:
        self.planes: Stack = _image(CELLS, PLANES)
        self._layers, side = [], CELLS
        for index, (_, stride, channels) in enumerate((*ENCODER, *DECODER, HEAD)):
            is_decoder = len(ENCODER) <= index < len(ENCODER) + len(DECODER)
            side = 2 * side if is_decoder else side // stride
            kernels, floor = pyfftw.byte_align(weights[f"kernel{index}"], 64), 0.0
            if index == len(ENCODER) + len(DECODER):
                floor = -30.0
            self._layers.append((kernels, weights[f"bias{index}"], stride, floor, _image(side, channels)))
        self._quality = np.pad(weights["quality"], ((1, 1), (1, 1), (0, 0))).ravel(), float(weights["quality_bias"])

    def run(self) -> tuple[Grid, float]:
        """Each cell's chance of being the target's, and the overlap, from 0 to 1, expected of that mask."""
        image = self.planes
        for layer in self._layers[: len(ENCODER)]:
            convolve(image, *layer)
            image = layer[-1]
        quality = float(image.ravel() @ self._quality[0]) + self._quality[1]
        for skip, layer in zip(SKIPS, self._layers[len(ENCODER) : -1], strict=True):
            add_upsampled(image, self._layers[skip][-1])
            convolve(self._layers[skip][-1], *layer)
            image = layer[-1]
        convolve(image, *self._layers[-1])
        return _shuffled_chances(self._layers[-1][-1]), 0.5 + 0.5 * math.tanh(quality / 2)


def _image(side: int, channels: int) -> Stack:
    image: Stack = pyfftw.zeros_aligned((side + 2, side + 2, channels), f32, n=64)
    return image


@kernel
def _shuffled_chances(logits: Stack) -> Grid:
    """Pixel shuffle, then a sigmoid by square root, which runs on vectors as the exponential does not."""
    chances = np.empty((CELLS, CELLS), f32)
    for row in range(CELLS):
        for column in range(CELLS // 2):
            cell = logits[row // 2 + 1, column + 1]
            chances[row, 2 * column], chances[row, 2 * column + 1] = cell[row % 2 * 2], cell[row % 2 * 2 + 1]
    flat = chances.ravel()
    for index in range(len(flat)):
        square = flat[index] * flat[index]
        flat[index] = f32(0.5) + f32(0.5) * flat[index] / np.sqrt(square + f32(4) / (f32(1) + f32(0.2) * square))
    return chances
