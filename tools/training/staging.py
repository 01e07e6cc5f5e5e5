"""New events from old footage: a virtual camera, things that pass, and cuts to another room."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_tracker_ros.core import Intrinsics
from tools.training.footage import COPY, SIZE, Array, Clip, Random, Shot, log_uniform, wander


class Cutout(NamedTuple):
    """An object's colour, its depths over their median `z` (0 for no reading), and its mask."""

    color: Array
    relief: Array
    mask: Array
    z: float

    @classmethod
    def of(cls, shot: Shot, label: int) -> Cutout | None:
        mask = (shot.labels == label).view(np.uint8)
        x, y, w, h = cv2.boundingRect(mask)
        color, depth, mask = (image[y : y + h, x : x + w] for image in (shot.color, shot.depth, mask))
        readings = depth[(mask > 0) & (depth > 0)]
        if len(readings) < 150:
            return None
        z = float(np.median(readings))
        return cls(color, np.where(depth > 0, (depth / z).clip(0.88, 1.12), 0).astype(np.float32), mask, z)


def excerpt(random: Random, clip: Clip, frames: int) -> Clip:
    """From a shot that shows the target, forwards or backwards, and often at a lower rate. A still just stays."""
    if len(clip.shots) == 1:
        period = 1 / log_uniform(random, 3, 30)
        shots = [clip.shots[0]._replace(stamp=index * period) for index in range(frames)]
        return clip._replace(shots=shots, targets=random.permutation(clip.targets).tolist())
    areas = np.array([np.count_nonzero(shot.labels[::4, ::4] == 1) for shot in clip.shots])
    period, last = float(np.median(np.diff([shot.stamp for shot in clip.shots]))), len(areas) - 1
    step = max(round(log_uniform(random, 0.05, 0.4) / period), 1) * random.choice([-1, 1])
    start = random.choice(np.flatnonzero(areas >= 0.5 * np.median(areas[areas > 0])))
    indices = last - np.abs((start + step * np.arange(frames)) % (2 * last) - last)  # to and fro
    gaps = np.abs(np.diff([clip.shots[index].stamp for index in indices], prepend=0.0)).clip(period, 1)
    return clip._replace(shots=[clip.shots[i]._replace(stamp=t) for i, t in zip(indices, gaps.cumsum(), strict=True)])


def refilmed(random: Random, clip: Clip, beyond: Shot) -> Clip:
    """Through a camera that zooms, pans and rolls. Past the edge of the footage it sees `beyond`."""
    times, (rows, columns) = np.array([shot.stamp for shot in clip.shots]), clip.shots[0].depth.shape
    is_still = clip.shots[0].color is clip.shots[1].color
    unrest = random.choice([0, 0.3, 1], p=(0.1, 0.45, 0.45) if is_still else (0.5, 0.3, 0.2))
    zoom = log_uniform(random, 1, 1.9)
    noise = unrest * wander(random, times, max(log_uniform(random, 0.7, 4), 6 * (times[1] - times[0])), 6)
    centre = (columns, rows) * (0.5 + random.uniform(-0.5, 0.5, 2) * (1 - 1 / zoom))
    scale, mirror, shots = zoom * SIZE[0] / columns, random.choice([-1, 1]), []
    backdrop = [cv2.resize(image, (columns, rows), interpolation=cv2.INTER_NEAREST) for image in beyond[:2]]
    for shot, (pan, tilt, roll, nearer, squeeze, shear) in zip(clip.shots, noise.tolist(), strict=True):
        growth, cos, sin = np.exp(0.13 * nearer), np.cos(0.08 * roll), np.sin(0.08 * roll)
        linear = scale * growth * np.array([[mirror * cos, -sin], [mirror * sin, cos]])
        linear = linear @ [[1 + 0.08 * squeeze * is_still, 0.06 * shear * is_still], [0, 1]]
        warp = np.column_stack([linear, np.array(SIZE) * (0.5 + 0.22 * pan, 0.5 + 0.12 * tilt) - linear @ centre])
        images = []
        for image, outside, mode in zip(shot[:2], backdrop, (cv2.INTER_LINEAR, cv2.INTER_NEAREST), strict=True):
            canvas = cv2.warpAffine(outside, warp, SIZE, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
            images.append(cv2.warpAffine(image, warp, SIZE, canvas, mode, cv2.BORDER_TRANSPARENT))
        labels = cv2.warpAffine(shot.labels, warp, SIZE, flags=cv2.INTER_NEAREST)
        shots.append(Shot(images[0], (images[1] * np.float32(1 / growth)).astype(np.uint16), labels, shot.stamp))
    focal = clip.camera.fx * scale
    return clip._replace(shots=shots, camera=Intrinsics(focal, focal, (SIZE[0] - 1) / 2, (SIZE[1] - 1) / 2))


def add_passer(random: Random, clip: Clip, cutout: Cutout, target: int, is_copy: bool) -> None:
    """Paints the cutout into the shots, on a path across the target. A copy of it keeps its size in metres."""
    crossing = int(random.integers(3, len(clip.shots) - 2))
    if (met := Cutout.of(clip.shots[crossing], target)) is None:
        return
    x, y, w, h = cv2.boundingRect((clip.shots[crossing].labels == target).view(np.uint8))
    z = met.z * (random.uniform(0.55, 0.93) if random.random() < 0.85 else random.uniform(1.05, 1.3))
    scale = (
        cutout.z / z * random.uniform(0.9, 1.1)
        if is_copy
        else log_uniform(random, 0.6, 3.5) * (w * h / cutout.mask.size) ** 0.5
    )
    angle, pace = (
        random.normal(0, 0.3) + np.pi * random.integers(2),
        log_uniform(random, 0.12, 1) * max(w, scale * cutout.mask.shape[1]),
    )
    aim, linger = np.array([x + w / 2, y + h / 2]) + random.normal(0, 0.15, 2) * (w, h), random.choice([0, 0, 3])
    for index, shot in enumerate(clip.shots):
        steps = np.sign(index - crossing) * max(abs(index - crossing) - linger, 0)
        place = aim + pace * steps * (1 + 0.02 * steps**2) * np.array([np.cos(angle), np.sin(angle)])
        if index:
            _paste(shot, cutout, place, scale * np.eye(2), z, COPY * is_copy)


def add_mover(random: Random, clip: Clip, cutout: Cutout, label: int) -> Clip:
    """Paints the cutout into the shots as a new first target, which drifts, turns and bends before the scene."""
    times, first = np.array([shot.stamp for shot in clip.shots]), clip.shots[0].depth
    z = float(np.quantile(first[first > 0], random.uniform(0.02, 0.4))) * 0.9 if first.any() else 1500.0
    scale, start = log_uniform(random, 25, 130) / cutout.mask.size**0.5, random.uniform(0.25, 0.75, 2) * SIZE
    noise = wander(random, times, max(log_uniform(random, 1, 4), 8 * (times[1] - times[0])), 6)
    for shot, (right, down, nearer, roll, squeeze, shear) in zip(clip.shots, noise.tolist(), strict=True):
        growth, cos, sin = np.exp(0.1 * nearer), np.cos(0.2 * roll), np.sin(0.2 * roll)
        linear = scale * growth * np.array([[cos, -sin], [sin, cos]]) @ [[np.exp(0.15 * squeeze), 0.1 * shear], [0, 1]]
        _paste(shot, cutout, np.add(start, (70 * right, 35 * down)), linear, z / growth, label)
    return clip._replace(targets=[label, *clip.targets])


def interrupted(random: Random, clip: Clip, elsewhere: Sequence[Shot], target: int) -> Clip:
    """Another room is shown for a while, and then the clip goes on, later and perhaps mirrored."""
    cut, period = int(random.integers(3, len(clip.shots) // 2)), clip.shots[1].stamp - clip.shots[0].stamp
    away = [shot._replace(labels=np.zeros_like(shot.labels)) for shot in elsewhere]
    if random.random() < 0.2 and (cutout := Cutout.of(clip.shots[0], target)):  # the target turns up there
        place = random.uniform(0.2, 0.8, 2) * SIZE
        away[-3:] = [shot.map(np.asarray) for shot in away[-3:]]
        for shot in away[-3:]:
            _paste(shot, cutout, place, np.eye(2) * 0.9, cutout.z / 0.9, target)
    rest = clip.shots[cut + int(random.integers(len(clip.shots) // 4)) :]
    if random.random() < 0.3:
        rest = [shot.map(np.fliplr) for shot in rest]
    shots, stamp = list(clip.shots[:cut]), clip.shots[cut - 1].stamp
    for index, shot in enumerate([*away, *rest]):
        stamp += log_uniform(random, period, 30) if index == len(away) // 2 else period
        shots.append(shot._replace(stamp=stamp))
    return clip._replace(shots=shots)


def _paste(shot: Shot, cutout: Cutout, centre: Array, linear: Array, z: float, label: int) -> None:
    """Only where it is nearer than what is there."""
    reach = np.abs(linear) @ cutout.mask.shape[::-1] / 2
    (left, top), (right, bottom) = (np.clip(centre + sign * reach, 0, SIZE).astype(int).tolist() for sign in (-1, 1))
    if right <= left or bottom <= top:
        return
    warp = np.column_stack([linear, centre - (left, top) - linear @ cutout.mask.shape[::-1] / 2])
    size, (color, depth, labels) = (right - left, bottom - top), (image[top:bottom, left:right] for image in shot[:3])
    relief, mask = (cv2.warpAffine(image, warp, size, flags=cv2.INTER_NEAREST) for image in cutout[1:3])
    shown = (mask > 0) & ((depth == 0) | (depth > z))
    np.copyto(color, cv2.warpAffine(cutout.color, warp, size, borderMode=cv2.BORDER_REPLICATE), where=shown[..., None])
    np.copyto(depth, (relief * z).astype(np.uint16), where=shown)
    labels[shown] = label
