"""Choosing targets with a pointer: what presses and drags mean, and what to show. It knows no window system."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.drawing.overlay import WHITE, draw_box, draw_overlay
from rgbd_tracker_ros.targets import PRIMARY, Point, Sighting
from rgbd_tracker_ros.targets.history import MAX_BYTES

Choice = Box | Point
# Starts the choices on the first frame, and follows them to the last. A ValueError says why it cannot.
Preview = Callable[[Sequence[Frame], Sequence[Choice]], list[Sighting]]
# Takes the choices on a frame, and gives whether picking is over. A ValueError says why it cannot.
Accept = Callable[[Frame, list[Choice]], bool]

CLICK_RADIUS = 4  # pixels on the screen that the pointer may slip during a click
MAX_LATER_FRAMES = 64
_START = "Drag a box, or click an object. Esc quits."
_ACCEPTED = "Selected. Choose again, or quit with Esc."
_CHOSEN = "Enter accepts. Shift adds a target, and Backspace takes one back."


def id_of(index: int) -> str:
    """The choices are primary, 2, 3 and so on."""
    return str(index + 1) if index else PRIMARY


class Picking:
    """The choices on a frame, in its pixels. From the first press until they are cleared, the frame is held still."""

    def __init__(self, frame: Frame, preview: Preview) -> None:
        self.frame, self.message = frame, _START
        self.choices: list[Choice] = []
        self.later: list[Frame] = []  # from the held frame to the newest, and sparser the longer it is held
        self._preview = preview
        self._newest, self._offered, self._stride = frame, 0, 1
        self._sightings: list[Sighting] = []
        self._anchor: Point | None = None
        self._band: Box | None = None

    def offer(self, frame: Frame) -> bool:
        """Move on to a newer frame, unless this one is held. Gives whether the picture has changed."""
        is_new, self._newest = frame is not self._newest, frame
        if self._anchor or self.choices:
            if is_new:
                self._keep(frame)
            return False
        changed, self.frame = frame is not self.frame, frame
        self.later, self._offered, self._stride = [], 0, 1
        return changed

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

    def finish(self, accept: Accept) -> bool:
        """Hand the choices over, moved to where their objects are by now. Gives whether picking is over."""
        if not self.choices:
            return False
        try:
            is_over, message = accept(*self._caught_up()), _ACCEPTED
        except ValueError as error:
            is_over, message = False, str(error)
        self.clear()
        self.message = message
        return is_over

    def picture(self) -> NDArray[np.uint8]:
        """BGR, with each choice's mask and the box that is being dragged."""
        image = draw_overlay(self.frame, self._sightings)
        if self._band:
            draw_box(image, self._band, WHITE, max(len(image) // 400, 1))
        return image

    def _caught_up(self) -> tuple[Frame, list[Choice]]:
        """A user takes longer over a choice than a tracker keeps its frames."""
        if not self.later:
            return self.frame, self.choices
        sightings = self._preview([self.frame, *self.later], self.choices)
        if unseen := [one for one in sightings if not one.estimate.box]:
            raise ValueError(f"Target {unseen[0].id} is no longer seen. Choose again once it is in view.")
        return self.later[-1], [box for one in sightings if (box := one.estimate.box)]

    def _keep(self, frame: Frame) -> None:
        if self._offered % self._stride:  # the last was kept only for being the newest
            self.later.pop()
        self.later.append(frame)
        self._offered += 1
        if len(self.later) >= min(MAX_LATER_FRAMES, max(MAX_BYTES // (frame.color.nbytes + frame.depth.nbytes), 2)):
            self.later, self._stride, self._offered = self.later[::-2][::-1], 2 * self._stride, 0

    def _choose(self, choices: list[Choice]) -> None:
        try:
            self._sightings = self._preview([self.frame], choices) if choices else []
        except ValueError as error:
            self.message = str(error)
        else:
            self.choices, self.message = choices, _CHOSEN if choices else _START

    def _inside(self, x: float, y: float) -> Point:
        rows, columns = self.frame.shape
        return Point(min(max(math.floor(x), 0), columns - 1), min(max(math.floor(y), 0), rows - 1))
