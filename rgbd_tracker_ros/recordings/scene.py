"""The built-in scenes as recordings, and `Scene` under the name by which users import it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from rgbd_tracker_ros.camera.stamps import seconds
from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.recordings.recording import Capture, Recording
from rgbd_tracker_ros.simulation import SITUATIONS, Scene

__all__ = ["SITUATIONS", "Scene", "SceneRecording"]


class SceneRecording(Recording):
    """A simulated scene, rendered as it is read, with exact truth."""

    def __init__(self, scene: Scene, name: str) -> None:
        self._scene, self.name, self.length = scene, name, len(scene)

    def captures(self, threads: int = 0) -> Iterator[Capture]:
        for shot in self._scene:
            stamp = round((shot.frame.stamp or 0) * 10**9)
            yield Capture(Frame(shot.frame.color, shot.frame.depth, seconds(stamp), shot.frame.intrinsics), stamp)

    @cached_property
    def truth(self) -> list[Box | None] | None:
        return [shot.box for shot in self._scene]

    @cached_property
    def start(self) -> Box | None:
        return next(iter(self._scene)).box
