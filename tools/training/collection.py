"""Running the tracker on labelled clips, and keeping what it showed its networks, with the right answers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

import cv2
import numpy as np

from rgbd_tracker_ros.core import Box, Window
from rgbd_tracker_ros.trackers.fusion.appearance import Candidate
from rgbd_tracker_ros.trackers.fusion.parameters import FusionParameters
from rgbd_tracker_ros.trackers.fusion.scorer import CandidateScorer, Sighting
from rgbd_tracker_ros.trackers.fusion.tracker import Fusion
from rgbd_tracker_ros.vision.kernel import Row
from rgbd_tracker_ros.vision.segmentation.layers import HOLE, LEVEL, Hypothesis
from rgbd_tracker_ros.vision.segmentation.network import PLANES, Weights
from rgbd_tracker_ros.vision.segmentation.prompts import BY_BOX, BY_CLICK, object_at
from rgbd_tracker_ros.vision.segmentation.segmenter import Hints, Segment, Segmenter, segment_of, write_planes
from rgbd_tracker_ros.vision.segmentation.state import CELLS
from tools.training.episodes import shown_targets
from tools.training.footage import COPY, SLIVER, Array, Clip, Random

STEPS = 60  # of an 8-bit number, for each unit of an input plane
TARGETS_PER_CLIP = 5
LONGEST_ASTRAY = 8  # frames


@dataclass
class Windows:
    """For the segmenter: 8-bit planes and masks, each mask's weight in the loss, and the share of the object in it."""

    planes: list[Array] = field(default_factory=list)
    masks: list[Array] = field(default_factory=list)
    facts: list[tuple[float, float]] = field(default_factory=list)


class Truth:
    """Where the present target is in the present shot."""

    def show(self, labels: Array, target: int, first_area: int = 0) -> None:
        self.labels, mask = labels, labels == target
        self.area = int(np.count_nonzero(mask))
        self.area *= self.area >= SLIVER * first_area
        self.mask = mask.view(np.uint8) * np.uint8(255 * (self.area > 0))
        self.box = Box(*cv2.boundingRect(self.mask))

    def within(self, window: Window) -> Array:
        """From 0 to 1 on the window's cells."""
        return _sampled(self.mask, window, cv2.INTER_LINEAR) * np.float32(1 / 255)

    def lesson(self, hypothesis: Hypothesis, shape: Array, is_prompt: bool) -> tuple[Array, float, float]:
        """The right mask, its weight in the loss, and the share of the target that is in that mask.

        A window on another object should outline it, and doubt it: a timid mask would cut the target short too.
        """
        window, level = hypothesis.patch.window, (shape > 0.3) * (hypothesis.layers[LEVEL] + hypothesis.layers[HOLE])
        truth, labels = self.within(window), _sampled(self.labels, window, cv2.INTER_NEAREST)
        shares = np.bincount(labels.ravel(), (level * (1 - truth)).ravel(), 2) / (np.count_nonzero(shape > 0.3) + 1)
        other, own = 1 + int(shares[1:].argmax()), float((truth * level).sum()) / (np.count_nonzero(shape > 0.3) + 1)
        if is_prompt or (own > 0.1 * shares[other] and (truth * level).sum() > 0.15 * truth.sum() > 0):
            return truth, 1.0, min(float(truth.sum()) * window.step_x * window.step_y / max(self.area, 1), 1.0)
        if shares[other] > 0.25:
            return (labels == other).astype(np.float32), 0.2, 0.0
        may_be_a_person = shares.sum() > 0.2 and hypothesis.state.height > 0.9  # real footage labels only one
        return np.zeros_like(truth), 0.05 if may_be_a_person else 0.3, 0.0

    def is_copy(self, candidate: Candidate) -> bool:
        labels = _sampled(self.labels, candidate.hypothesis.patch.window, cv2.INTER_NEAREST)
        return bool(np.mean(labels[candidate.segment.mask > 0.5] == COPY) > 0.3)

    def label(self, candidate: Candidate) -> float:
        """From 0 to 1: whether its box is on the target, and its mask mostly so."""
        mask = candidate.segment.mask > 0.5
        precision = self.within(candidate.hypothesis.patch.window)[mask].mean()
        overlap = candidate.box.overlap(self.box) if self.area else 0.0
        return float(np.clip((overlap - 0.05) / 0.15, 0, 1) * np.clip((precision - 0.25) / 0.25, 0, 1))


class RecordingSegmenter(Segmenter):
    """Keeps this `share` of the windows. Without weights it answers with the truth, spoiled as a network might."""

    def __init__(self, weights: Weights | None, truth: Truth, random: Random, share: float) -> None:
        self._segmenter, self._truth, self._random, self._share = weights and Segmenter(weights), truth, random, share
        self._planes, self.windows = np.zeros((CELLS + 2, CELLS + 2, PLANES), np.float32), Windows()
        self.blunder: Array | None = None  # 1 where masks take in a neighbour, or -1 where they lose a part

    def segment(self, hypothesis: Hypothesis, hints: Hints) -> Segment:
        kind = hints.distractors[0, 0]
        truth, weight, framed = self._truth.lesson(hypothesis, hints.shape, kind < 0)
        if self._random.random() < self._share * {BY_CLICK: 0.45, BY_BOX: 0.35}.get(kind, 1 if framed else 0.4):
            write_planes(hypothesis, hints, self._planes)
            self.windows.planes.append(np.rint(STEPS * self._planes[1:-1, 1:-1]).astype(np.int8))
            self.windows.masks.append((255 * truth).astype(np.uint8))
            self.windows.facts.append((weight, framed))
        if self._segmenter:
            segment = self._segmenter.segment(hypothesis, hints)
            if self.blunder is None:
                return segment
            added = np.maximum(self.blunder, 0) * (hypothesis.layers[LEVEL] + hypothesis.support)
            return segment_of(np.clip(segment.mask + added + np.minimum(self.blunder, 0), 0, 1), 0.7, hypothesis)
        error = cv2.resize(
            self._random.standard_normal((7, 7), np.float32), (CELLS, CELLS), interpolation=cv2.INTER_CUBIC
        )
        soft = cv2.GaussianBlur(truth, (0, 0), 3)
        mask = 0.3 * truth + 0.7 * soft + self._random.uniform(0, 0.7) * error * np.sqrt(soft * (1.1 - soft))
        return segment_of(np.clip(4 * mask - 1.5, 0, 1).astype(np.float32), framed, hypothesis)


class Mood(Enum):
    NATURAL = auto()
    STRICT = auto()  # it vetoes impostors, since after one is taken the rest of a run shows little else
    BLIND = auto()  # it vetoes the target too, so that the search shows what else in the room could pass for it
    GULLIBLE = auto()  # it vetoes the target and favours impostors, to show one that is followed and learned


class RecordingScorer(CandidateScorer):
    """Keeps each candidate's cues and label. Without weights it answers with the truth.

    Its `mood` steers the run, so that rare turns come often enough to be learned from.
    """

    def __init__(self, weights: Weights | None, truth: Truth) -> None:
        self._scorer, self._truth, self.mood = weights and CandidateScorer(weights), truth, Mood.NATURAL
        self.rows: list[Array] = []

    def score(self, candidate: Candidate, cues: Row) -> Sighting:
        label = self._truth.label(candidate)
        if self.mood in (Mood.BLIND, Mood.GULLIBLE) and label > 0.1:
            return Sighting(candidate, -6, -6)
        self.rows.append(np.append(cues, np.array([label, self._truth.is_copy(candidate)], np.float32)))
        if not self._scorer:
            return Sighting(candidate, 12 * label - 6, 8 * label - 5)
        sighting = self._scorer.score(candidate, cues)
        if self.mood is Mood.GULLIBLE:
            return Sighting(candidate, sighting.log_odds + 4, max(sighting.looks, 1))
        is_vetoed = label <= 0.1 and self.mood is not Mood.NATURAL
        return sighting._replace(log_odds=min(sighting.log_odds, -1)) if is_vetoed else sighting


def collect(
    random: Random, clips: Iterable[Clip], network: Weights | None, scorers: Weights | None, share: float
) -> tuple[Windows, Array]:
    """The windows, and a row for each candidate: its cues, its label, and whether it is a copy of the target."""
    truth = Truth()
    segmenter, scorer = RecordingSegmenter(network, truth, random, share), RecordingScorer(scorers, truth)
    tracker = Fusion(FusionParameters(), None, segmenter, scorer)
    for clip in clips:
        for target in shown_targets(clip, 0)[:TARGETS_PER_CLIP]:
            blunder, moods = _blunder(random) if share else None, _moods(random, len(clip.shots), not share)
            for index in _track(random, tracker, clip._replace(shots=clip.shots[: len(moods)]), target, truth):
                segmenter.blunder, scorer.mood = blunder if index < 7 else None, moods[index]
            segmenter.blunder = None
        for index in random.integers(len(clip.shots), size=2 * (share > 0)).tolist():
            for target in random.permutation(shown_targets(clip, index)[:8])[:3].tolist():
                truth.show(clip.shots[index].labels, target)
                tracker.start(clip.frame(index), _drawn(random, truth.box))
                if target not in clip.parts and random.random() < 0.6:
                    object_at(segmenter, clip.frame(index), *_click(random, truth.mask))
    return segmenter.windows, np.array(scorer.rows)


def _track(random: Random, tracker: Fusion, clip: Clip, target: int, truth: Truth) -> Iterator[int]:
    """Gives each frame's index before it is tracked. A run that has gone astray ends."""
    truth.show(clip.shots[0].labels, target)
    mask = tracker.start(clip.frame(0), _drawn(random, truth.box)).mask
    if mask is None or np.mean(truth.mask[mask] > 0) < 0.5:  # it follows something else, so its cues say nothing
        return
    first_area, astray = truth.area, 0
    for index in range(1, len(clip.shots)):
        truth.show(clip.shots[index].labels, target, first_area)
        yield index
        box = tracker.update(clip.frame(index)).box
        astray += box is not None and not (truth.area and box.overlap(truth.box) > 0.1)
        if astray > LONGEST_ASTRAY:
            return


def _moods(random: Random, frames: int, may_swing: bool) -> list[Mood]:
    """A run ends with a gullible spell: the target has been marked as something else then, as it seldom really is."""
    usual, odd = (
        Mood.NATURAL if random.random() < 0.6 else Mood.STRICT,
        Mood.BLIND if random.random() < 0.5 else Mood.GULLIBLE,
    )
    spell = range(*sorted(random.integers(3, frames, 2))) if may_swing and random.random() < 0.45 else ()
    last = spell[-1] if spell and odd is Mood.GULLIBLE else frames - 1
    return [odd if index in spell else usual for index in range(last + 1)]


def _blunder(random: Random) -> Array | None:
    """Some runs start with wrong masks, so that the network learns to undo drift."""
    angle, sign = random.uniform(0, 2 * np.pi), random.choice([0, 1, -1], p=(0.65, 0.23, 0.12))
    centre, blunder = (int(32 + 16 * np.cos(angle)), int(32 + 16 * np.sin(angle))), np.zeros((CELLS, CELLS), np.float32)
    return cv2.circle(blunder, centre, int(random.integers(9, 16)), float(sign), -1) if sign else None


def _sampled(image: Array, window: Window, interpolation: int) -> Array:
    a, b, c, d, e, f = window.affine
    warp = np.array([[a, b, c - 0.5], [d, e, f - 0.5]])
    return np.asarray(cv2.warpAffine(image, warp, (CELLS, CELLS), flags=interpolation | cv2.WARP_INVERSE_MAP))


def _drawn(random: Random, box: Box) -> Box:
    """As a person or a detector might: mostly close, and more often loose than tight."""
    slack = random.choice([0.02, 0.04, 0.1])
    left, top, right, bottom = random.uniform(-0.8 * slack, 1.4 * slack, 4) * (box.w, box.h, box.w, box.h)
    return Box(box.x - left, box.y - top, box.w + left + right, box.h + top + bottom)


def _click(random: Random, mask: Array) -> tuple[float, float]:
    inset = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    inside = np.argwhere(inset >= math.floor(0.35 * inset.max()) + 0.5)
    y, x = inside[random.integers(len(inside))].tolist()
    return x + 0.5, y + 0.5
