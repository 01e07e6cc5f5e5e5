"""What the correlation filter sees: edges, tones, colour odds and depth, blank wherever the target is covered."""

import numpy as np

from rgbd_tracker_ros.vision.grids import halve, shifted, weighted_mean
from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel
from rgbd_tracker_ros.vision.segmentation.layers import BEHIND, COVERED, HOLE, LEVEL
from rgbd_tracker_ros.vision.segmentation.state import CELLS

SIDE = CELLS // 2
TEXTURE = 7  # four edge directions and three tones; the colour odds and the depth layer follow
CHANNELS = TEXTURE + 2


@kernel
def _edges(luma: Grid) -> Stack:
    """Strength in four directions. Which side is brighter does not count, and strong edges saturate."""
    edges = np.zeros((4, CELLS, CELLS), f32)
    for row in range(1, CELLS - 1):
        above, here, below = luma[row - 1], luma[row], luma[row + 1]
        for column in range(CELLS - 2):
            across, down = here[column + 2] - here[column], below[column + 1] - above[column + 1]
            length = np.sqrt(across * across + down * down)
            scale = f32(1) / ((length + f32(0.08)) * length + f32(1e-9))
            upright, slanted = (across * across - down * down) * scale, f32(2) * across * down * scale
            edges[0, row, column + 1], edges[1, row, column + 1] = max(upright, f32(0)), max(-upright, f32(0))
            edges[2, row, column + 1], edges[3, row, column + 1] = max(slanted, f32(0)), max(-slanted, f32(0))
    return edges


@kernel
def _centre(plane: Grid, weights: Grid, gain: float, out: Grid) -> None:
    mean = f32(weighted_mean(plane, weights))
    for row in range(SIDE):
        for column in range(SIDE):
            out[row, column] = f32(gain) * weights[row, column] * (plane[row, column] - mean)


@kernel
def features_of(tones: Stack, odds: Grid, layers: Stack) -> Stack:
    """(CHANNELS, SIDE, SIDE), each less its mean."""
    features, edges = np.empty((CHANNELS, SIDE, SIDE), f32), _edges(tones[0])
    seen = f32(1) - halve(layers[COVERED])
    measured = np.maximum(seen - halve(layers[HOLE]), f32(0))
    for direction in range(4):
        _centre(halve(edges[direction]), seen, 1.0, features[direction])
    for tone in range(3):
        _centre(halve(tones[tone]), seen, 0.7 if tone else 1.0, features[4 + tone])
    chance = np.empty_like(odds)
    for row in range(CELLS):
        for column in range(CELLS):
            favour = odds[row, column]
            chance[row, column] = (f32(1) - layers[BEHIND, row, column]) * favour / (f32(1) + favour)
    _centre(halve(chance), seen, 0.7, features[TEXTURE])
    _centre(halve(layers[LEVEL]) / (measured + f32(1e-3)), measured, 1.0, features[TEXTURE + 1])
    return features


@kernel
def moved_features(features: Stack, right: int, down: int) -> Stack:
    moved = np.empty_like(features)
    for channel in range(len(features)):
        moved[channel] = shifted(features[channel], right, down)
    return moved


@kernel
def texture_match(features: Stack, template: Stack, weights: Grid, right: int, down: int) -> float:
    """The normalised cross-correlation over the weighted cells, with the template moved right and down."""
    cross, own, other = 0.0, 1e-3, 1e-3
    first, last = max(right, 0), SIDE + min(right, 0)
    for channel in range(TEXTURE):
        total, a, b, ab, aa, bb = f32(1e-3), f32(0), f32(0), f32(0), f32(0), f32(0)
        for row in range(max(down, 0), SIDE + min(down, 0)):
            for column in range(np.uint64(first), np.uint64(last)):
                w, x = weights[row, column], features[channel, row, column]
                y = template[channel, row - down, np.uint64(np.int64(column) - right)]
                total, a, b = total + w, a + w * x, b + w * y
                ab, aa, bb = ab + w * x * y, aa + w * x * x, bb + w * y * y
        cross, own, other = cross + ab - a * b / total, own + aa - a * a / total, other + bb - b * b / total
    return cross / np.sqrt(max(own * other, 1e-6))
