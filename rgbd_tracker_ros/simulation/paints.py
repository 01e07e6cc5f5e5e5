"""Seeded textures that tile."""

from __future__ import annotations

import colorsys
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.simulation.geometry import Paint

SIDE = 256  # texels
Color = NDArray[np.float32]

_ACROSS = np.arange(SIDE, dtype=np.float32)[None, :] / SIDE
_DOWN = _ACROSS.T


def color(hue: float, saturation: float, value: float) -> Color:
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value)[::-1], np.float32) * 255


class Painter:
    """Makes textures from one random generator. `tile` is in metres, and colours are BGR from 0 to 255."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random

    def plain(self, base: Color, tile: float = 0.5, grain: float = 0.04) -> Paint:
        return self._finish(base, tile, grain)

    def patterned(self, base: Color, accent: Color, tile: float) -> Paint:
        """Stripes, checks, spots or blotches."""
        kind = self.random.integers(4)
        across, down = np.sin(8 * np.pi * _ACROSS), np.sin(8 * np.pi * _DOWN)
        field = (down - 0.4, across * down, np.abs(across + down) - 1.3, self._clouds(8, 8) - 0.5)[kind]
        return self._finish(base + np.clip(0.5 + 6 * field, 0, 1)[..., None] * (accent - base), tile, 0.05)

    def planks(self, base: Color, tile: float, count: int = 8) -> Paint:
        plank = (_ACROSS * count).astype(int)
        along = (_DOWN + self.random.random(count)[plank]) % 1
        seams = (_ACROSS * count % 1 < 0.04) | (along < 0.006)
        tone = self.random.uniform(0.88, 1.08, count)[plank] + 0.035 * self._clouds(96, 6) - 0.2 * seams
        return self._finish(base * tone[..., None], tile, 0.015)

    def books(self, tile: float) -> Paint:
        """One shelf of them."""
        book = np.cumsum(self.random.random(SIDE) < 0.05)
        spines = np.array([color(*self.random.uniform((0, 0.2, 0.35), (1, 0.6, 0.8))) for _ in range(book[-1] + 1)])
        standing = self.random.uniform(0.1, 0.4, len(spines))[book] < _DOWN
        return self._finish(np.where(standing[..., None], spines[book], 35), tile, 0.03)

    def picture(self, tile: float) -> Paint:
        hue = self.random.random()
        tones = np.array([color(hue + 0.09 * band, 0.45, 0.55 + 0.08 * band) for band in range(6)])
        return self._finish(tones[np.clip(3 + 1.5 * self._clouds(4, 4), 0, 5).astype(int)], tile, 0.02)

    def _clouds(self, columns: int, rows: int) -> NDArray[Any]:
        """Smooth noise with a deviation near 1, and this many features each way."""
        coarse = self.random.standard_normal((rows, columns), np.float32)
        to_coarse = np.array([[columns / SIDE, 0, 0], [0, rows / SIDE, 0]])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(coarse, to_coarse, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_WRAP)

    def _finish(self, colors: NDArray[Any], tile: float, grain: float) -> Paint:
        wear = 1 + grain * (0.6 * self._clouds(6, 6) + 0.8 * self._clouds(48, 48))
        return Paint(np.clip(colors * wear[..., None], 0, 255).astype(np.uint8), tile)
