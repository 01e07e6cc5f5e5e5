"""Telling a recording that starts over from a live clock that steps back."""

from __future__ import annotations

import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.vision.kernel import Stack
from rgbd_tracker_ros.vision.sampling import sample_color

FRAMES = 15  # more than one, because the very first may be lost the next time round
NOISE = 8.0  # grey levels; a simulator that is reset draws the same picture with other noise
_SIDE = 16


class Opening:
    """Where a target was in its first frames. Only a recording brings back both their stamps and their pictures."""

    def __init__(self) -> None:
        self._views: dict[float | None, tuple[Box, tuple[int, int], Stack]] = {}
        self._last_stamp: float | None = None
        self._rewound = False

    def note(self, frame: Frame, box: Box) -> None:
        if len(self._views) < FRAMES and frame.stamp not in self._views:
            self._views[frame.stamp] = box, frame.shape, _thumbnail(frame, box)
        self._last_stamp = frame.stamp

    def recognise(self, frame: Frame) -> Box | None:
        """The target's box, if this is the first of those frames to come round again."""
        if frame.stamp is not None and self._last_stamp is not None and frame.stamp < self._last_stamp:
            self._rewound = True
        self._last_stamp = frame.stamp
        if not self._rewound or frame.stamp not in self._views:
            return None
        box, shape, thumbnail = self._views[frame.stamp]
        if frame.shape != shape or np.abs(_thumbnail(frame, box) - thumbnail).mean() > NOISE:
            return None
        self._rewound = False
        return box


def _thumbnail(frame: Frame, box: Box) -> Stack:
    return sample_color(frame, Window.over(Box.checked(box, frame.shape), _SIDE, _SIDE))
