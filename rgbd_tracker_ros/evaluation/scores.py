"""The measures of the Princeton benchmark, OTB and VOT's long-term challenge."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box

Values = NDArray[np.float64]

OVERLAPS = np.linspace(0, 1, 21)  # along the success curve
DISTANCES = np.arange(51.0)  # pixels, along the precision curve
_MAX_THRESHOLDS = 1000


class Outcome(Enum):
    """Success, or one of the Princeton benchmark's three types of error (Song and Xiao, 2013)."""

    SUCCESS = "success"
    MISPLACED = "type I: the box is badly placed"
    FALSE_POSITIVE = "type II: a box while the target is absent"
    MISSED = "type III: no box while the target is visible"


class FrameScore(NamedTuple):
    """One frame's box, compared with the truth."""

    outcome: Outcome
    overlap: float  # intersection over union (IoU); 1 when both boxes are absent
    distance: float  # pixels between their centres; infinite without a box, and NaN without a target
    confidence: float  # NaN without a box

    @classmethod
    def of(cls, box: Box | None, confidence: float, truth: Box | None, shape: tuple[int, int]) -> FrameScore:
        if box is None and truth is None:
            return cls(Outcome.SUCCESS, 1.0, math.nan, math.nan)
        if box is None:
            return cls(Outcome.MISSED, 0.0, math.inf, math.nan)
        if truth is None:
            return cls(Outcome.FALSE_POSITIVE, 0.0, math.nan, confidence)
        box, truth = box.clipped(shape) or box, truth.clipped(shape) or truth
        overlap = box.overlap(truth)
        outcome = Outcome.SUCCESS if overlap >= 0.5 else Outcome.MISPLACED
        return cls(outcome, overlap, math.dist(box.centre, truth.centre), confidence)


@dataclass(frozen=True)
class Scores:
    """Means over sequences, each from 0 to 1, or NaN where no frame applies."""

    success: float
    type_1: float
    type_2: float
    type_3: float
    success_by_frame: float
    success_curve: Values  # (21,), at OVERLAPS
    precision_curve: Values  # (51,), at DISTANCES
    tracking_recall: Values  # these two, as the threshold on confidence falls
    tracking_precision: Values

    @classmethod
    def of(cls, sequences: Sequence[Sequence[FrameScore]]) -> Scores:
        sequences = [frame_scores for frame_scores in sequences if frame_scores]
        counts = np.array(
            [[sum(score.outcome is kind for score in frame_scores) for kind in Outcome] for frame_scores in sequences]
        )
        counts = counts.reshape(-1, len(Outcome))
        columns = [np.array([score[1:] for score in frame_scores]).T for frame_scores in sequences]
        seen = [distances[~np.isnan(distances)] for _, distances, _ in columns]
        success, type_1, type_2, type_3 = _mean(list(counts / counts.sum(1, keepdims=True)), len(Outcome)).tolist()
        return cls(
            success,
            type_1,
            type_2,
            type_3,
            float(counts[:, 0].sum() / counts.sum()) if sequences else math.nan,
            _mean([(overlaps[:, None] > OVERLAPS).mean(0) for overlaps, _, _ in columns], len(OVERLAPS)),
            _mean([(distances[:, None] <= DISTANCES).mean(0) for distances in seen if len(distances)], len(DISTANCES)),
            *_long_term(columns),
        )

    @property
    def precision(self) -> float:
        """At 20 pixels."""
        return float(self.precision_curve[20])

    @property
    def area(self) -> float:
        """Under the success curve."""
        return float(self.success_curve.mean())

    @property
    def f_score(self) -> float:
        precision, recall = self.tracking_precision, self.tracking_recall
        return float(np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12)))


def _long_term(columns: list[Values]) -> tuple[Values, Values]:
    """Recall and precision over the boxes whose confidence reaches each threshold. With none, precision is 1."""
    levels = np.unique(np.concatenate([[math.inf], *(confidences for _, _, confidences in columns)]))
    levels = levels[~np.isnan(levels)]
    thresholds = levels[np.linspace(len(levels) - 1, 0, min(len(levels), _MAX_THRESHOLDS)).round().astype(int)]
    recalls, precisions = [], []
    for overlaps, distances, confidences in columns:
        by_confidence = np.argsort(-confidences)  # NaN comes last
        boxes = np.searchsorted(-confidences[by_confidence], -thresholds, "right")
        sums = np.append(0, np.cumsum(overlaps[by_confidence]))[boxes]
        precisions.append(np.where(boxes, sums / np.maximum(boxes, 1), 1))
        if visible := np.count_nonzero(~np.isnan(distances)):
            recalls.append(sums / visible)
    return _mean(recalls, len(thresholds)), _mean(precisions, len(thresholds))


def _mean(rows: list[Values], length: int) -> Values:
    return np.mean(rows, 0) if rows else np.full(length, math.nan)
