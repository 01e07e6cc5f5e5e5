"""Telling a recording that starts over from a live clock that steps back."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from rgbd_tracker_ros.core import Box, Frame, Window
from rgbd_tracker_ros.targets.selection import Point, box_of
from rgbd_tracker_ros.vision.kernel import Stack
from rgbd_tracker_ros.vision.sampling import sample_color

FRAMES = 128  # a player that is started again may lose its first three seconds to discovery
NOISE = 8.0  # grey levels; a simulator that is reset draws the same picture with other noise
_SIDE = 16


class LoopDetector:
    """Notices that a recording has looped: only then do the stamps and pictures of a target's first frames return.

    A `configured` selection is meant for the recording's first frame, which may have been missed the first time round.
    """

    def __init__(self, configured: Box | Point | None) -> None:
        self._configured = configured
        self._noted: dict[float, tuple[Box, tuple[int, int], Stack]] = {}
        self._last_stamp: float | None = None
        self._rewound: Frame | None = None  # where the stamps stepped back, until a known frame shows why

    def note(self, frame: Frame, box: Box) -> None:
        if frame.stamp is not None and len(self._noted) < FRAMES and frame.stamp not in self._noted:
            self._noted[frame.stamp] = box, frame.shape, _thumbnail(frame, box)
        self._last_stamp = frame.stamp

    def loop_start(self, frame: Frame) -> Frame | None:
        """The frame that the recording started over on, if this is the first of the noted frames to come round."""
        if frame.stamp is not None and self._last_stamp is not None and frame.stamp < self._last_stamp:
            self._rewound = frame
        self._last_stamp = frame.stamp
        if self._rewound is None or frame.stamp is None or frame.stamp not in self._noted:
            return None
        box, shape, thumbnail = self._noted[frame.stamp]
        if frame.shape != shape or np.abs(_thumbnail(frame, box) - thumbnail).mean() > NOISE:
            return None
        first, self._rewound = self._rewound, None
        return first

    def recognise(self, frame: Frame) -> tuple[Frame, Box] | None:
        """Where the target starts again, if this frame shows that the recording has."""
        if (first := self.loop_start(frame)) is None or frame.stamp is None:
            return None
        if self._configured and (first.stamp or 0.0) < next(iter(self._noted)):
            with suppress(ValueError):  # nothing to select there
                box = Box.checked(box_of(self._configured, first), first.shape)
                self._noted.clear()
                self.note(first, box)
                return first, box
        return frame, self._noted[frame.stamp][0]


def _thumbnail(frame: Frame, box: Box) -> Stack:
    return sample_color(frame, Window.over(Box.checked(box, frame.shape), _SIDE, _SIDE))
