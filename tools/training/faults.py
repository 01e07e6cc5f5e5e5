"""What real cameras and real light do to a clip."""

from __future__ import annotations

import cv2
import numpy as np

from rgbd_tracker_ros.core import Intrinsics
from tools.training.footage import SIZE, Array, Clip, Random, Shot, log_uniform, wander

_GRAIN = np.random.default_rng(0).standard_normal((SIZE[1] + 64, SIZE[0] + 64, 3), np.float32)


def spoiled(random: Random, clip: Clip, severity: float) -> Clip:
    """`severity`, from 0 to 1, is the chance of each of depth's faults: real footage has some already."""
    times = np.array([shot.stamp for shot in clip.shots])
    mixing, drift = (
        _color_mixing(random),
        np.exp(wander(random, times, 3, 4) * (0.03, 0.03, 0.03, 0.1) * random.random()),
    )
    level, blur, grain = log_uniform(random, 0.5, 1.4), random.uniform(0.3, 1.0), log_uniform(random, 0.5, 5)
    relighting = _Relighting(random, len(times), (0.7 + 0.4 * severity) * random.beta(1, 1.6))
    misregistered = (
        random.normal(0, 1, 3) * (4, 2.5, 0.015) * random.random() * (random.random() < 0.2 + 0.6 * severity)
    )
    fattening, ragged, wavy = random.random(3) < severity * np.array([0.4, 0.6, 0.35])
    event, (start, stop) = (
        random.choice(6, p=(0.74, 0.07, 0.04, 0.05, 0.08, 0.02)),
        sorted(random.integers(2, len(times) + 3, 2)),
    )
    absorbing = (random.random(256) < 0.06 * severity) & (np.arange(256) > 0)
    distance, shots = np.float32(log_uniform(random, 0.8, 1.25)), []
    for index, (color, depth, labels, stamp) in enumerate(clip.shots):
        happening = event if start <= index < stop or event == 2 else 0
        gain = level * drift[index, 3] * {1: 0.05, 2: 0.4 if index < 3 else 1, 3: 0.55, 5: 0.0}.get(int(happening), 1)
        top, left = random.integers(64, size=2)
        color = cv2.transform(
            relighting.of(cv2.GaussianBlur(color, (0, 0), blur), labels, index), gain * drift[index, :3, None] * mixing
        )
        color = cv2.convertScaleAbs(color + np.float32(grain) * _GRAIN[top : top + SIZE[1], left : left + SIZE[0]])
        if random.random() < 0.06:
            color = cv2.blur(color, tuple(random.integers(1, 9, 2).tolist()))
        depth = _spoiled_depth(random, depth * distance, fattening, ragged, wavy)
        if absorbing[labels[::8, ::8]].any() or happening == 4:
            blind = absorbing[labels] | ((happening == 4) & (labels % 2 == 1))
            depth[cv2.dilate(blind.view(np.uint8), np.ones((start % 5 * 6 + 1,) * 2)) > 0] = 0
        right, down, growth = misregistered + 0.15 * np.abs(misregistered) * random.normal(0, 1, 3)
        warp = np.array([[1 + growth, 0, right - growth * SIZE[0] / 2], [0, 1 + growth, down - growth * SIZE[1] / 2]])
        depth = cv2.warpAffine(depth, warp, SIZE, flags=cv2.INTER_NEAREST)
        shots.append(Shot(color, depth * (happening != 5), labels * (happening != 5), stamp))
    return _turned(clip._replace(shots=shots), random.choice(4, p=(0.88, 0.04, 0.04, 0.04)))


class _Relighting:
    """Real things change colour as they move through uneven light and glare, each in its own way."""

    def __init__(self, random: Random, frames: int, strength: float) -> None:
        noise = strength * wander(random, np.arange(frames), random.uniform(8, 30), 256 * 6).reshape(frames, 256, 6)
        gains = np.exp(0.27 * noise[..., :1] + 0.09 * noise[..., 1:4])
        glare = 7 * np.abs(noise[..., 4:5]) * (1 + np.tanh(noise[..., 5:]) * (0.8, 0, -0.8))
        self._gains, self._glare = gains.astype(np.float32), glare.astype(np.float32)
        self._shade = strength * (
            0.2 * random.standard_normal((2, 9, 12, 1)) + 0.05 * random.standard_normal((2, 9, 12, 3))
        )

    def of(self, color: Array, labels: Array, index: int) -> Array:
        coarse = labels[2::5, 2::5]
        shade = np.exp(np.cos(0.15 * index) * self._shade[0] + np.sin(0.15 * index) * self._shade[1]).astype(np.float32)
        gains = cv2.resize(self._gains[index][coarse] * cv2.resize(shade, coarse.shape[::-1]), SIZE)
        return color * gains + cv2.resize(self._glare[index][coarse], SIZE)


def _color_mixing(random: Random) -> Array:
    """A 3x3 matrix: another saturation, sometimes none, another white balance, and sometimes other hues."""
    saturation = 0.0 if random.random() < 0.04 else log_uniform(random, 0.55, 1.4)
    order = random.permutation(3) if random.random() < 0.3 else np.arange(3)
    balance = np.exp(random.normal(0, 0.08 * (saturation > 0), (3, 1)))
    mixing: Array = balance * (saturation * np.eye(3)[order] + (1 - saturation) / 3)
    return mixing


def _clouds(random: Random, features: int) -> Array:
    return np.asarray(
        cv2.resize(
            random.standard_normal((features * 3 // 4, features), np.float32), SIZE, interpolation=cv2.INTER_CUBIC
        )
    )


def _spoiled_depth(random: Random, depth: Array, fattening: bool, ragged: bool, wavy: bool) -> Array:
    """Near things grow, edges lose their readings, and stereo makes surfaces wave and run into each other."""
    if fattening:
        depth = np.where(depth > 0, cv2.erode(np.where(depth > 0, depth, np.float32(6e4)), np.ones((3, 4))), depth)
    if wavy:
        blurred = cv2.blur(depth, (5, 5))
        depth = np.where(cv2.erode(depth, np.ones((5, 5))) > 0.8 * blurred, blurred, depth)
        depth = depth * (1 + 4e-6 * np.minimum(depth, 5000) * _clouds(random, 48))
    if ragged:
        edges = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0.06 * depth
        depth = depth * (_clouds(random, 60) + np.float32(2) * edges < 2.2)
    return depth.clip(0, 6e4).astype(np.uint16)


def _turned(clip: Clip, quarters: int) -> Clip:
    if not quarters:
        return clip
    shots = [shot.map(lambda image: np.rot90(image, quarters)) for shot in clip.shots]
    fx, fy, cx, cy = clip.camera
    return clip._replace(shots=shots, camera=Intrinsics(fy, fx, cy, cx) if quarters % 2 else clip.camera)
