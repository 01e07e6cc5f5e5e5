"""The longest stretch of failed frames in a run, and a picture of it."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.drawing.overlay import as_bgr, draw_box
from rgbd_tracker_ros.evaluation.scores import Outcome
from rgbd_tracker_ros.vision.sampling import sample_depth

TRUTH_COLOR, TRACKER_COLOR = (60, 255, 60), (255, 40, 255)
_SIDE = 360  # pixels, of a picture's longer side


class ScoredFrame(NamedTuple):
    """A frame, with the tracker's box and the true one, in pixels."""

    number: int
    frame: Frame
    box: Box | None
    truth: Box | None
    outcome: Outcome


class Failure(NamedTuple):
    """A run of `length` scored frames that failed, by their numbers, with a JPEG of one of them."""

    first: int
    last: int
    length: int
    pictured: int
    outcome: Outcome  # of the pictured frame
    jpeg: bytes


class FailureFinder:
    """Finds the longest run of failures in one pass. It keeps two frames: one of this run, and one of the longest."""

    def __init__(self) -> None:
        self._first = self._length = 0
        self._sample: ScoredFrame | None = None
        self._longest: tuple[int, int, int, ScoredFrame] | None = None

    def add(self, scored: ScoredFrame) -> None:
        self._length = 0 if scored.outcome is Outcome.SUCCESS else self._length + 1
        if self._length == 1:
            self._first = scored.number
        if self._length.bit_count() == 1:  # at each doubling, so that it is always from the stretch's later half
            self._sample = scored
        if self._sample and self._length > (self._longest[2] if self._longest else 0):
            self._longest = self._first, scored.number, self._length, self._sample

    def longest(self) -> Failure | None:
        if self._longest is None:
            return None
        first, last, length, scored = self._longest
        return Failure(first, last, length, scored.number, scored.outcome, _picture(scored))


def _picture(scored: ScoredFrame) -> bytes:
    """Colour beside depth, which runs from near blue to far red and is black where there is none."""
    rows, columns = scored.frame.shape
    scale = _SIDE / max(rows, columns)
    size = max(round(columns * scale), 1), max(round(rows * scale), 1)
    depth = sample_depth(scored.frame, Window.over(Box(0, 0, columns, rows), *size))
    shades = cv2.convertScaleAbs(depth, alpha=230 / max(float(np.percentile(depth, 95)), 0.1))
    panels = [
        cv2.resize(as_bgr(scored.frame.color), size, interpolation=cv2.INTER_AREA),
        cv2.applyColorMap(shades, cv2.COLORMAP_TURBO) * (depth > 0)[..., None],
    ]
    for panel in panels:
        for box, color in ((scored.truth, TRUTH_COLOR), (scored.box, TRACKER_COLOR)):
            if box is not None:
                draw_box(panel, Box(*(scale * value for value in box)), color, 2)
    return cv2.imencode(".jpg", np.hstack(panels), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
