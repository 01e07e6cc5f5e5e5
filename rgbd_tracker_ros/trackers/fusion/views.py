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
HUES = BINS // LUMA_BINS
FULL_BAND = 60  # cells; a band that has fewer in either view counts for less as the worst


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
        return _dot(self.palette, other.palette, 0, BINS)

    def likeness(self, other: Signature) -> Likeness:
        right, down = self.right - other.right, self.down - other.down
        texture = texture_match(self.features, other.features, self.weights, right, down)
        return Likeness(sharpened(self.mixture_match(other)), texture, _tone_match(self.tones, other.tones)[1])

    def aligned(self) -> Stack:
        """The features, moved to the middle."""
        return moved_features(self.features, -self.right, -self.down)


class Match(NamedTuple):
    """Higher is more alike. All but the first two are the best of any view.

    Textures are correlations, brightness and chroma are minus the logs of distances, and the rest are `sharpened`.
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
    worst_chroma: float  # of any band: a stranger may differ in no more than a shirt
    band_hues: float
    worst_hues: float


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
                *_hue_match(signature.palette, view.palette, signature.tones, view.tones),
            )
            for view in self.views
        ]
        colors, texture, mixture, hues, around, *tones, band_hues, worst_hues = map(max, zip(*scores, strict=True))
        first = sharpened(scores[0][0]), scores[0][1]
        palette, bands = map(sharpened, (mixture, hues, around)), map(sharpened, (band_hues, worst_hues))
        return Match(*first, sharpened(colors), texture, *palette, *tones, *bands)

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
    """The roots of histograms, end to end: all bands together, the surroundings, chroma alone, and that by band."""
    palette, total = np.zeros(2 * BINS + (1 + BANDS) * HUES, f32), f32(1e-6)
    for band in range(BANDS):
        hues, cells = palette[2 * BINS + (1 + band) * HUES :][:HUES], f32(1e-6)
        for luma in range(LUMA_BINS):
            own, mixed = counts[band, luma * HUES :], palette[luma * HUES :]
            for hue in range(HUES):
                hues[hue], mixed[hue], cells = hues[hue] + own[hue], mixed[hue] + own[hue], cells + own[hue]
        palette[2 * BINS : 2 * BINS + HUES] += hues
        hues /= cells
        total += cells
    palette[:BINS] /= total
    palette[2 * BINS : 2 * BINS + HUES] /= total
    for index in range(BINS):
        palette[BINS + index] = around[index]
    for index in range(len(palette)):
        palette[index] = np.sqrt(max(palette[index], f32(0)))
    return palette


@kernel
def _dot(one: Row, other: Row, start: int, count: int) -> float:
    total, first, second = f32(0), one[start:], other[start:]
    for index in range(count):
        total += first[index] * second[index]
    return float(total)


@kernel
def _palette_match(one: Row, other: Row) -> tuple[float, float, float]:
    return _dot(one, other, 0, BINS), _dot(one, other, 2 * BINS, HUES), _dot(one, other, BINS, BINS)


@kernel
def _hue_match(one: Row, other: Row, tones: Grid, other_tones: Grid) -> tuple[float, float]:
    """Bhattacharyya's coefficient of chroma in the mean band, and in the worst."""
    total, mean, worst = 1.0, 0.0, 0.0
    for band in range(BANDS):
        count, common = min(tones[band, 3], other_tones[band, 3]), _dot(one, other, 2 * BINS + (1 + band) * HUES, HUES)
        total, mean, worst = total + count, mean + count * common, max(worst, min(count / FULL_BAND, 1) * (1 - common))
    return mean / total, 1 - worst


@kernel
def _tone_match(one: Grid, other: Grid) -> tuple[float, float, float]:
    total, brightness, chroma, worst = 1.0, 0.1, 0.1, 0.0
    for band in range(BANDS):
        count = min(one[band, 3], other[band, 3])
        distance = math.hypot(one[band, 1] - other[band, 1], one[band, 2] - other[band, 2])
        total, brightness = total + count, brightness + count * abs(one[band, 0] - other[band, 0])
        chroma, worst = chroma + count * distance, max(worst, min(count / FULL_BAND, 1) * distance)
    return -math.log(brightness / total + 0.015), -math.log(chroma / total + 0.015), -math.log(worst + 0.03)
