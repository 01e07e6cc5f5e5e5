"""OpenCV's trackers, behind the interface of ours."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import cv2

from rgbd_tracker_ros import Box, Estimate, Frame, State
from rgbd_tracker_ros.core import Tracker

NANO_FILES = "nanotrack_backbone_sim.onnx", "nanotrack_head_sim.onnx"
_opencv: Any = cv2  # which trackers it has depends on the build


class Peer:
    def __init__(self, create: Callable[[], Any]) -> None:
        self._tracker = create()

    def start(self, frame: Frame, box: Iterable[float]) -> Estimate:
        self._tracker.init(frame.color, tuple(map(int, box)))
        return Estimate(State.VISIBLE, Box(*box))

    def update(self, frame: Frame) -> Estimate:
        found, box = self._tracker.update(frame.color)
        confidence = self._tracker.getTrackingScore() if isinstance(self._tracker, _opencv.TrackerNano) else 1.0
        return Estimate(State.VISIBLE, Box(*box), confidence) if found else Estimate(State.LOST)


def peers(nano: Path | None) -> dict[str, Callable[[], Tracker]]:
    """KCF, CSRT and MOSSE need OpenCV's contrib modules, and Nano the folder of its two networks."""
    creators: dict[str, Callable[[], Any]] = {}
    if hasattr(cv2, "TrackerKCF_create"):
        creators |= {"KCF": _opencv.TrackerKCF_create, "CSRT": _opencv.TrackerCSRT_create}
        creators["MOSSE"] = _opencv.legacy.TrackerMOSSE_create
    if nano:
        settings = _opencv.TrackerNano_Params()
        settings.backbone, settings.neckhead = (str((nano / name).resolve(strict=True)) for name in NANO_FILES)
        creators["Nano"] = partial(_opencv.TrackerNano_create, settings)
    return {name: partial(Peer, create) for name, create in creators.items()}
