"""Views of the target that later learning cannot overwrite, and how well a candidate matches them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.trackers.fusion.colors import BANDS, BINS, LUMA_BINS, affinity, shares_of
from rgbd_tracker_ros.trackers.fusion.features import moved_features, texture_match
from rgbd_tracker_ros.vision.kernel import Grid, Row, Stack, f32, kernel

CAPACITY, PERMANENT = 8, 5  # views; only those after the first five are ever replaced
NOVEL_COLORS, NOVEL_TEXTURE = 2.2, 0.5  # a view that matches the bank less well in either is worth keeping


class Likeness(NamedTuple):
    """Of two signatures, on the scales of a Match's `mixture`, `texture` and `chroma`."""

    colors: float = 0.0
    texture: float = 0.0
    chroma: float = 1.0


class Signature(NamedTuple):
    """How a candidate looks. `features` and their `weights` show it `right` and `down` cells from the middle."""

    counts: Grid  # (BANDS, BINS)
    tones: Grid  # see `tones_by_band`
    palette: Row  # see `palette_of`
    features: Stack
    weights: Grid
    right: int
    down: int

    def texture_match(self, template: Stack) -> float:
        return texture_match(self.features, template, self.weights, self.right, self.down)

    def mixture_match(self, other: Signature) -> float:
        return float(self.palette[:BINS] @ other.palette[:BINS])

    def likeness(self, other: Signature) -> Likeness:
        right, down = self.right - other.right, self.down - other.down
        texture = texture_match(self.features, other.features, self.weights, right, down)
        return Likeness(sharpened(self.mixture_match(other)), texture, _tone_match(self.tones, other.tones)[1])

    def aligned(self) -> Stack:
        """The features, moved to the middle."""
        return moved_features(self.features, -self.right, -self.down)


class Match(NamedTuple):
    """Higher is more alike. All but the first two are the best of any view.

    Textures are correlations, `brightness` and `chroma` are minus the logs of distances, and the rest are `sharpened`.
    """

    first_colors: float
    first_texture: float
    colors: float  # band by band
    texture: float
    mixture: float  # in any arrangement
    hues: float  # at any brightness
    surroundings: float
    brightness: float
    chroma: float


class ViewBank(NamedTuple):
    """Signatures that are framed in the middle of their windows, with shares for counts."""

    views: tuple[Signature, ...] = ()

    def match(self, signature: Signature) -> Match:
        scores = [
            (
                affinity(signature.counts, view.counts),
                signature.texture_match(view.features),
                *_palette_match(signature.palette, view.palette),
                *_tone_match(signature.tones, view.tones),
            )
            for view in self.views
        ]
        colors, texture, mixture, hues, around, *tones = map(max, zip(*scores, strict=True))
        first = sharpened(scores[0][0]), scores[0][1]
        return Match(*first, sharpened(colors), texture, *map(sharpened, (mixture, hues, around)), *tones)

    def with_view(self, signature: Signature) -> ViewBank:
        kept = self.views if len(self.views) < CAPACITY else self.views[:PERMANENT] + self.views[PERMANENT + 1 :]
        return ViewBank((*kept, signature._replace(counts=shares_of(signature.counts))))


def sharpened(coefficient: float) -> float:
    """Bhattacharyya's coefficient on a scale from 0 to 4, since all that matters happens near 1."""
    return -math.log(1.02 - min(coefficient, 1.0))


def is_novel(match: Match) -> bool:
    return match.colors < NOVEL_COLORS or match.texture < NOVEL_TEXTURE


@kernel
def palette_of(counts: Grid, around: Row) -> Row:
    """The roots of three histograms, end to end: all bands together, the surroundings, and chroma alone."""
    hues = BINS // LUMA_BINS
    palette, total = np.zeros(2 * BINS + hues, f32), f32(1e-6)
    for band in range(BANDS):
        for index in range(BINS):
            palette[index] += counts[band, index]
            total += counts[band, index]
    for index in range(BINS):
        palette[index], palette[BINS + index] = palette[index] / total, around[index]
    for luma in range(LUMA_BINS):
        palette[2 * BINS :] += palette[luma * hues : (luma + 1) * hues]
    for index in range(len(palette)):
        palette[index] = np.sqrt(max(palette[index], f32(0)))
    return palette


@kernel
def _tone_match(one: Grid, other: Grid) -> tuple[float, float]:
    total, brightness, chroma = 1.0, 0.1, 0.1
    for band in range(BANDS):
        count = min(one[band, 3], other[band, 3])
        total, brightness = total + count, brightness + count * abs(one[band, 0] - other[band, 0])
        chroma += count * math.hypot(one[band, 1] - other[band, 1], one[band, 2] - other[band, 2])
    return -math.log(brightness / total + 0.015), -math.log(chroma / total + 0.015)


@kernel
def _palette_match(one: Row, other: Row) -> tuple[float, float, float]:
    mixture = around = hues = f32(0)
    for index in range(BINS):
        mixture, around = mixture + one[index] * other[index], around + one[BINS + index] * other[BINS + index]
    for index in range(BINS // LUMA_BINS):
        hues += one[2 * BINS + index] * other[2 * BINS + index]
    return float(mixture), float(hues), float(around)
