"""What every tracker offers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

from rgbd_tracker_ros.core.box import Box
from rgbd_tracker_ros.core.estimate import Estimate
from rgbd_tracker_ros.core.frame import Frame


class Tracker(Protocol):
    """Follows one target from frame to frame."""

    def start(self, frame: Frame, box: Iterable[float]) -> Estimate:
        """Forget any earlier target, learn the one in this x, y, w, h box, and describe it in this frame."""

    def update(self, frame: Frame) -> Estimate:
        """Find the target in the next frame. Stamps may repeat or step back, and the resolution may change."""


@runtime_checkable
class Guidable(Protocol):
    """A tracker that can also take a detector's help. Boxes are in pixels."""

    def correct(self, box: Box) -> None:
        """The target is in this box in the last frame. Keep its appearance model and its velocity."""

    def propose(self, boxes: Sequence[Box]) -> None:
        """Places to try in the next frame, if the target is unseen. They may hold other objects."""
