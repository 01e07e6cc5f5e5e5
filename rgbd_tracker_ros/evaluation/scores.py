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
_MOST_THRESHOLDS = 1000


class Verdict(Enum):
    SUCCESS = "success"
    MISPLACED = "type I: the box is badly placed"
    GHOST = "type II: a box while the target is absent"
    MISSED = "type III: no box while the target is visible"


class Mark(NamedTuple):
    """How one frame went."""

    verdict: Verdict
    overlap: float  # 1 when both boxes are absent
    distance: float  # between their centres; infinite without a box, and NaN without a target
    confidence: float  # NaN without a box

    @classmethod
    def of(cls, box: Box | None, confidence: float, truth: Box | None, shape: tuple[int, int]) -> Mark:
        if box is None and truth is None:
            return cls(Verdict.SUCCESS, 1.0, math.nan, math.nan)
        if box is None:
            return cls(Verdict.MISSED, 0.0, math.inf, math.nan)
        if truth is None:
            return cls(Verdict.GHOST, 0.0, math.nan, confidence)
        box, truth = box.clipped(shape) or box, truth.clipped(shape) or truth
        overlap = box.overlap(truth)
        verdict = Verdict.SUCCESS if overlap >= 0.5 else Verdict.MISPLACED
        return cls(verdict, overlap, math.dist(box.centre, truth.centre), confidence)


@dataclass(frozen=True)
class Scores:
    """Each sequence counts equally. A measure that no frame bears on is NaN."""

    success: float
    type_1: float
    type_2: float
    type_3: float
    success_by_frame: float
    success_curve: Values
    precision_curve: Values
    tracking_recall: Values  # these two, as the threshold on confidence falls
    tracking_precision: Values

    @classmethod
    def of(cls, sequences: Sequence[Sequence[Mark]]) -> Scores:
        sequences = [marks for marks in sequences if marks]
        counts = np.array([[sum(mark.verdict is kind for mark in marks) for kind in Verdict] for marks in sequences])
        counts = counts.reshape(-1, len(Verdict))
        columns = [np.array([mark[1:] for mark in marks]).T for marks in sequences]
        seen = [distances[~np.isnan(distances)] for _, distances, _ in columns]
        success, type_1, type_2, type_3 = _mean(list(counts / counts.sum(1, keepdims=True)), len(Verdict)).tolist()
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
    thresholds = levels[np.linspace(len(levels) - 1, 0, min(len(levels), _MOST_THRESHOLDS)).round().astype(int)]
    recalls, precisions = [], []
    for overlaps, distances, confidences in columns:
        surest_first = np.argsort(-confidences)  # NaN comes last
        boxes = np.searchsorted(-confidences[surest_first], -thresholds, "right")
        sums = np.append(0, np.cumsum(overlaps[surest_first]))[boxes]
        precisions.append(np.where(boxes, sums / np.maximum(boxes, 1), 1))
        if visible := np.count_nonzero(~np.isnan(distances)):
            recalls.append(sums / visible)
    return _mean(recalls, len(thresholds)), _mean(precisions, len(thresholds))


def _mean(rows: list[Values], length: int) -> Values:
    return np.mean(rows, 0) if rows else np.full(length, math.nan)
