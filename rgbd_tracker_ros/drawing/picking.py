"""Choosing targets with a pointer: what presses and drags mean, and what to show. It knows no window system."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.drawing.overlay import WHITE, draw_box, draw_overlay
from rgbd_tracker_ros.targets import Point, Sighting

Choice = Box | Point
Preview = Callable[[Frame, Sequence[Choice]], list[Sighting]]  # a ValueError says why the choices cannot be started

CLICK_RADIUS = 4  # pixels on the screen that the pointer may slip during a click
_START = "Drag a box, or click an object. Esc quits."
_CHOSEN = "Enter accepts. Shift adds a target, and Backspace takes one back."


class Picking:
    """The choices on a frame, in its pixels. From the first press until they are cleared, the frame is held still."""

    def __init__(self, frame: Frame, preview: Preview) -> None:
        self.frame, self.message = frame, _START
        self.choices: list[Choice] = []
        self._preview = preview
        self._sightings: list[Sighting] = []
        self._anchor: Point | None = None
        self._band: Box | None = None

    def offer(self, frame: Frame) -> bool:
        """Move on to a newer frame, unless this one is held. Gives whether the picture has changed."""
        if self._anchor or self.choices or frame is self.frame:
            return False
        self.frame = frame
        return True

    def press(self, x: float, y: float) -> None:
        self._anchor = self._inside(x, y)

    def drag(self, x: float, y: float) -> None:
        if self._anchor:
            (left, right), (top, bottom) = (sorted(ends) for ends in zip(self._anchor, self._inside(x, y), strict=True))
            self._band = Box(left, top, right - left + 1, bottom - top + 1)

    def release(self, x: float, y: float, add: bool, zoom: float = 1.0) -> None:
        """The choice replaces the others, unless `add` is set. `zoom` is the screen's pixels for one of the frame's."""
        self.drag(x, y)
        anchor, band, self._anchor, self._band = self._anchor, self._band, None, None
        if anchor and band:
            is_click = math.hypot(band.w - 1, band.h - 1) * zoom <= CLICK_RADIUS
            self._choose([*self.choices * add, anchor if is_click else band])

    def undo(self) -> None:
        self._choose(self.choices[:-1])

    def clear(self) -> None:
        self._choose([])

    def picture(self) -> NDArray[np.uint8]:
        """BGR, with each choice's mask and the box that is being dragged."""
        image = draw_overlay(self.frame, self._sightings)
        if self._band:
            draw_box(image, self._band, WHITE, max(len(image) // 400, 1))
        return image

    def _choose(self, choices: list[Choice]) -> None:
        try:
            self._sightings = self._preview(self.frame, choices) if choices else []
        except ValueError as error:
            self.message = str(error)
        else:
            self.choices, self.message = choices, _CHOSEN if choices else _START

    def _inside(self, x: float, y: float) -> Point:
        rows, columns = self.frame.shape
        return Point(min(max(math.floor(x), 0), columns - 1), min(max(math.floor(y), 0), rows - 1))
