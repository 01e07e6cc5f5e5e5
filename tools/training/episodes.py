"""The mix of clips that training sees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from tools.training.faults import spoiled
from tools.training.footage import PASTED, Clip, Random, Shot
from tools.training.scenery import render_clip
from tools.training.staging import Cutout, add_mover, add_passer, excerpt, interrupted, refilmed

FEWEST_PIXELS = 160


def rendered_episodes(random: Random, count: int, frames: int) -> Iterator[Clip]:
    other = render_clip(random, frames)
    for _ in range(count):
        clip = render_clip(random, frames)
        cutouts = [Cutout.of(other.shots[0], label) for label in shown_targets(other, 0)[:3]]
        yield spoiled(random, _eventful(random, clip, other, [one for one in cutouts if one]), 1.0)
        other = clip


def real_episodes(random: Random, footage: Sequence[Clip], count: int, frames: int) -> Iterator[Clip]:
    """From sequences and stills of two rooms or more, and nothing else. Large rooms do not crowd out small ones."""
    footage = [_with_solid_targets(clip) if len(clip.shots) == 1 else clip for clip in footage]
    rooms = [(clip.room, len(clip.shots) > 1) for clip in footage]
    chances = np.array([rooms.count(room) ** -(0.4 if room[1] else 0.85) for room in rooms])
    stills = [clip for clip in footage if len(clip.shots) == 1]
    cutouts = [cutout for clip in stills for label in clip.targets if (cutout := Cutout.of(clip.shots[0], label))]
    for _ in range(count):
        source = footage[random.choice(len(footage), p=chances / chances.sum())]
        others = [clip for clip in footage if clip.room != source.room]
        elsewhere = others[random.integers(len(others))]
        clip = refilmed(random, excerpt(random, source, frames * (1 + (len(source.shots) > 1))), elsewhere.shots[0])
        if len(source.shots) == 1:
            for label in range(PASTED, PASTED + random.integers(3)):
                clip = add_mover(random, clip, cutouts[random.integers(len(cutouts))], label)
        other = refilmed(random, excerpt(random, elsewhere, frames // 2), elsewhere.shots[0])
        yield spoiled(random, _eventful(random, clip, other, cutouts), 0.15)


def recorded_episodes(random: Random, footage: Iterable[Clip], takes: int, frames: int) -> Iterator[Clip]:
    """Each sequence as it is, and then excerpts of it, some mirrored and some with red and blue exchanged."""
    for clip in footage:
        yield clip
        for _ in range(takes):
            take, (across, hues) = excerpt(random, clip, frames), random.choice([-1, 1], 2).tolist()
            shots = [Shot(a[:, ::across, ::hues], b[:, ::across], c[:, ::across], t) for a, b, c, t in take.shots]
            yield take._replace(shots=shots)


def shown_targets(clip: Clip, index: int) -> list[int]:
    """Those that a user could choose in this shot: no slivers, no scraps, and nothing mostly hidden."""
    labels = clip.shots[index].labels[::2, ::2]
    areas = [np.bincount(shot.labels[::4, ::4].ravel(), minlength=256) for shot in clip.shots[index : index + 12 : 3]]
    shown = []
    for label in clip.targets:
        if 16 * areas[0][label] >= FEWEST_PIXELS and areas[0][label] > 0.35 * max(area[label] for area in areas):
            mask = (labels == label).view(np.uint8)
            _, _, w, h = cv2.boundingRect(mask)
            if min(w, h) >= 5 and max(w, h) < 6 * min(w, h) and mask.sum() > 0.3 * w * h:
                shown.append(label)
    return shown


def _with_solid_targets(still: Clip) -> Clip:
    """The teacher also outlines patches of floor and wall, and clothes. An object stands before something."""
    _, depth, labels, _ = still.shots[0]
    solid = []
    for label in still.targets:
        mask = (labels == label).view(np.uint8)
        readings = (mask > 0) & (depth > 0)
        nearby = cv2.blur(depth * readings.astype(np.float32), (25, 25)) / (
            cv2.blur(readings.astype(np.float32), (25, 25)) + 1e-6
        )
        rim = (cv2.dilate(mask, np.ones((17, 17))) > cv2.dilate(mask, np.ones((9, 9)))) & (depth > 0) & (nearby > 0)
        if readings.sum() > 0.3 * mask.sum() and rim.any() and np.mean(depth[rim] > 1.025 * nearby[rim]) > 0.45:
            solid.append(label)
    return still._replace(targets=solid)


def _eventful(random: Random, clip: Clip, other: Clip, cutouts: Sequence[Cutout]) -> Clip:
    targets = shown_targets(clip, 0)
    for target in targets[:2]:
        if cutouts and random.random() < 0.3:
            add_passer(random, clip, cutouts[int(random.integers(len(cutouts)))], target, is_copy=False)
        elif random.random() < 0.3 and (copy := Cutout.of(clip.shots[int(random.integers(len(clip.shots)))], target)):
            add_passer(random, clip, copy, target, is_copy=True)
    return interrupted(random, clip, other.shots[:8], targets[0]) if targets and random.random() < 0.3 else clip
