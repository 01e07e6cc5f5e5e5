"""The longest stretch of failed frames in a run, and a picture of it."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.drawing.overlay import as_bgr, draw_box
from rgbd_tracker_ros.evaluation.scores import Verdict
from rgbd_tracker_ros.vision.sampling import sample_depth

TRUTH_INK, TRACKER_INK = (60, 255, 60), (255, 40, 255)
_SIDE = 360  # pixels, of a picture's longer side


class Moment(NamedTuple):
    number: int
    frame: Frame
    box: Box | None
    truth: Box | None
    verdict: Verdict


class Failure(NamedTuple):
    first: int
    length: int
    pictured: int
    verdict: Verdict  # of the pictured frame
    jpeg: bytes


class FailureWatch:
    """Frames stream past once, so it holds on to two: one from the present stretch, and one from the longest."""

    def __init__(self) -> None:
        self._length = 0
        self._moment: Moment | None = None
        self._longest: tuple[int, int, Moment] | None = None

    def see(self, moment: Moment) -> None:
        self._length = 0 if moment.verdict is Verdict.SUCCESS else self._length + 1
        if self._length.bit_count() == 1:  # at each doubling, so that it is always from the stretch's later half
            self._moment = moment
        if self._moment and self._length > (self._longest[1] if self._longest else 0):
            self._longest = moment.number + 1 - self._length, self._length, self._moment

    def longest(self) -> Failure | None:
        if self._longest is None:
            return None
        first, length, moment = self._longest
        return Failure(first, length, moment.number, moment.verdict, _picture(moment))


def _picture(moment: Moment) -> bytes:
    """Colour beside depth, which runs from near blue to far red and is black where there is none."""
    rows, columns = moment.frame.shape
    scale = _SIDE / max(rows, columns)
    size = max(round(columns * scale), 1), max(round(rows * scale), 1)
    depth = sample_depth(moment.frame, Window.over(Box(0, 0, columns, rows), *size))
    shades = cv2.convertScaleAbs(depth, alpha=230 / max(float(np.percentile(depth, 95)), 0.1))
    panels = [
        cv2.resize(as_bgr(moment.frame.color), size, interpolation=cv2.INTER_AREA),
        cv2.applyColorMap(shades, cv2.COLORMAP_TURBO) * (depth > 0)[..., None],
    ]
    for panel in panels:
        for box, ink in ((moment.truth, TRUTH_INK), (moment.box, TRACKER_INK)):
            if box is not None:
                draw_box(panel, Box(*(scale * value for value in box)), ink, 2)
    return cv2.imencode(".jpg", np.hstack(panels), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
