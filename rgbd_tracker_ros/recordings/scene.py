"""The built-in scenes as recordings, and `Scene` under the name by which users import it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial

from rgbd_tracker_ros.camera.stamps import seconds
from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.core.frame import usual_up
from rgbd_tracker_ros.recordings.options import SourceOptions
from rgbd_tracker_ros.recordings.recording import Capture, Decoding, Recording
from rgbd_tracker_ros.recordings.truth import Truth
from rgbd_tracker_ros.simulation import SITUATIONS, Scene

__all__ = ["SITUATIONS", "Scene", "SceneRecording"]


class SceneRecording(Recording):
    """A simulated scene, rendered as it is read, with exact truth."""

    def __init__(self, scene: Scene, name: str, options: SourceOptions | None = None) -> None:
        super().__init__(name, f"scene:{name}", options or SourceOptions())
        self._scene = scene

    @cached_property
    def stamps(self) -> list[int]:
        return [self._capture(number).stamp for number in range(len(self._scene))]

    @property
    def _count(self) -> int:
        return len(self._scene)

    @cached_property
    def rate(self) -> float:
        return self._scene.rate

    @cached_property
    def start(self) -> Box | None:
        first = self.numbers.start
        return self.truth.get(first) if self.options.truth else self._scene[first].box

    def captures(self, threads: int = 0) -> Iterator[Capture]:
        return super().captures()  # a scene renders in one thread

    def _own_truth(self) -> Truth:
        return {number: self._scene[number].box for number in self.numbers}

    def _decodings(self, numbers: range) -> Iterator[Decoding]:
        return (partial(self._capture, number) for number in numbers)

    def _capture(self, number: int) -> Capture:
        frame = self._scene[number].frame
        stamp = round((frame.stamp or 0) * 10**9)
        frame.stamp = seconds(stamp)  # rounded as a bag's would be
        frame.up = usual_up(frame.pose)  # and a bag could say no more of which way is up
        return Capture(frame, stamp, number=number)
