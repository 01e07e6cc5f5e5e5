"""What every tracker offers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

from rgbd_tracker_ros.core.estimate import Estimate
from rgbd_tracker_ros.core.frame import Frame


class Tracker(Protocol):
    def start(self, frame: Frame, box: Iterable[float]) -> Estimate:
        """Forget any earlier target, learn the one in this x, y, w, h box, and describe it in this frame."""

    def update(self, frame: Frame) -> Estimate:
        """Find the target in the next frame. Stamps may repeat or step back, and the resolution may change."""
