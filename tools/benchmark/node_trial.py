"""One node in a process of its own, with a simulated camera and a subscriber to its outputs."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rclpy import get_global_executor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from vision_msgs.msg import Detection2D, Detection2DArray

from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.messages.builder import OUTPUTS, Messages
from rgbd_tracker_ros.ros.interfaces import message_class, ros_messages
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER
from tools.benchmark.inputs import RATE, USUAL, Size
from tools.benchmark.node_clips import TRANSPORTS, render_clip

EMPTY = "empty node"
PERIOD = 10**9 // RATE  # nanoseconds
_NAMESPACES = (f"/trial_{number}" for number in count())


@dataclass(frozen=True)
class Case:
    """What one trial runs: the tracker, its input, and the outputs that are subscribed."""

    tracker: str = DEFAULT_TRACKER
    reliability: str = "reliable"
    size: Size = USUAL
    situation: str = "occlusion"
    targets: int = 1
    transport: str = "raw"
    outputs: tuple[str, ...] = ()  # those with a subscriber, besides the detections


class Timing(NamedTuple):
    """What one trial measured."""

    first_answer: float  # seconds from starting the process
    sent: int
    answered: int
    rate: float  # of answers, in Hz
    boxes: float  # in each answer, on average
    median: float  # milliseconds from before the pair is published until its detections are received
    p99: float
    cpu: float  # milliseconds a frame, over all the node's threads
    stolen: float  # the share of all cores' time that a hypervisor gave to others, which lengthens the tail


class Trial(Node):
    """Publishes a clip to one node, and times its answers."""

    def __init__(self, case: Case) -> None:
        super().__init__("camera", namespace=next(_NAMESPACES))
        self.case, self.clip = case, render_clip(_messages(), case.situation, case.size, case.transport)
        qos = QoSProfile(depth=10, reliability=ReliabilityPolicy[case.reliability.upper()])
        topics = ["rgb/camera_info"] + [
            topic if transport == "raw" else f"{topic}/{transport}"
            for topic, transport in zip(("rgb/image", "depth/image"), TRANSPORTS[case.transport], strict=True)
        ]
        self._camera = [
            self.create_publisher(type(message), topic, qos)
            for message, topic in zip(self.clip.frames[0], topics, strict=True)
        ]
        self._selector = self.create_publisher(Detection2D, "rgbd_tracker/select_box", 100)
        self.create_subscription(Detection2DArray, "rgbd_tracker/detections", self._on_answer, 100)
        for name in case.outputs:
            kind = message_class(OUTPUTS.get(name, OUTPUTS["mask"]).type)
            self.create_subscription(kind, f"rgbd_tracker/{name}", lambda _: None, 10, raw=True)
        get_global_executor().add_node(self)
        self.sent = 0
        self._unanswered: dict[int, float] = {}
        self._answers: list[tuple[float, int]] = []

    @contextmanager
    def running(self, environment: Mapping[str, str]) -> Iterator[Trial]:
        """Start the node with these variables added, and then its targets."""
        case, (color, depth) = self.case, TRANSPORTS[self.case.transport]
        module = "tools.benchmark.node_empty" if case.tracker == EMPTY else "rgbd_tracker_ros.ros.tracker.__main__"
        settings = {"color_transport": color, "depth_transport": depth}
        settings |= {"reliability": case.reliability} if case.tracker == EMPTY else {"tracker": case.tracker}
        command = [sys.executable, "-m", module, "--ros-args", "--log-level", "error"]
        command += ["-r", f"__ns:={self.get_namespace()}", *_parameters(settings)]
        began = time.perf_counter()
        with subprocess.Popen(
            command, cwd=Path(__file__).parents[2], env={**os.environ, **environment}
        ) as self._process:
            try:
                while not self._answers:
                    if time.perf_counter() - began > 300:
                        raise RuntimeError(f"the node never answered: {case}")
                    self.send(0)
                    _wait(PERIOD / 1e9, lambda: bool(self._answers))
                self._first_answer = time.perf_counter() - began
                self._start_targets()
                yield self
            finally:
                self._process.terminate()
                get_global_executor().remove_node(self)
                self.destroy_node()

    def select(self, id: str, box: Box) -> None:
        message = Detection2D(id=id)
        message.bbox.center.position.x, message.bbox.center.position.y = map(float, box.centre)
        message.bbox.size_x, message.bbox.size_y = float(box.w), float(box.h)
        self._selector.publish(message)

    def _start_targets(self) -> None:
        if self.case.tracker != EMPTY:
            _wait(10.0, lambda: self._selector.get_subscription_count() > 0)
            for number, box in enumerate(self.clip.boxes[: self.case.targets]):
                self.select(str(number or ""), box)
        _wait(0.5)
        for _ in range(70):  # fills the node's history, so that it is measured in its steady state
            self.exchange(0)

    def begin_timing(self) -> None:
        self._answers.clear()
        self._unanswered.clear()
        self._cpu_before, self._stolen_before = self._cpu(), _stolen_seconds()

    def timing(self, frames: int, seconds: float) -> Timing:
        rate = len(self._answers) / seconds
        _wait(1.0, lambda: not self._unanswered)
        delays, boxes = np.array(self._answers or [(np.nan, 0)]).T
        median, p99 = 1000 * np.percentile(delays, [50, 99])
        cpu = 1000 * (self._cpu() - self._cpu_before) / frames
        stolen = (_stolen_seconds() - self._stolen_before) / seconds
        return Timing(self._first_answer, frames, len(self._answers), rate, boxes.mean(), median, p99, cpu, stolen)

    def exchange(self, index: int) -> int | None:
        """Send a frame and wait for its answer. Gives the number of boxes in it."""
        self._unanswered.clear()
        self.send(index)
        _wait(2.0, lambda: not self._unanswered)
        return None if self._unanswered else self._answers.pop()[1]

    def send(self, index: int) -> None:
        if self._process.poll() is not None:
            raise RuntimeError(f"the node ended with status {self._process.returncode}: {self.case}")
        self.sent += 1
        header = _messages().header(self.sent * PERIOD, "camera_optical_frame")
        for publisher, message in zip(self._camera, self.clip.frames[index % len(self.clip.frames)], strict=True):
            message.header = header
            if publisher is self._camera[1]:
                self._unanswered[self.sent * PERIOD] = time.perf_counter()
            publisher.publish(message)

    def megabytes(self) -> float:
        return int(self._statistics()[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def _cpu(self) -> float:
        return sum(map(int, self._statistics()[11:13])) / os.sysconf("SC_CLK_TCK")

    def _statistics(self) -> list[str]:
        return Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()

    def _on_answer(self, answer: Detection2DArray) -> None:
        if sent := self._unanswered.pop(nanoseconds(answer.header.stamp), None):
            self._answers.append((time.perf_counter() - sent, len(answer.detections)))


def at_30_hz(trials: Sequence[Trial], frames: int) -> list[Timing]:
    """Several trials take turns within each period, so that they meet the same machine and not each other."""
    for trial in trials:
        trial.begin_timing()
    began, turn = time.perf_counter(), PERIOD / 1e9 / len(trials)
    for number in range(frames * len(trials)):
        index, whose = divmod(number, len(trials))
        trials[whose].send(index)
        _wait(began + (number + 1) * turn - time.perf_counter())
    seconds = time.perf_counter() - began
    return [trial.timing(frames, seconds) for trial in trials]


def _stolen_seconds() -> float:
    """From each core, on average."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK") / (os.cpu_count() or 1)


def _wait(seconds: float, done: Callable[[], bool] = lambda: False) -> None:
    deadline, executor = time.perf_counter() + seconds, get_global_executor()
    executor.spin_once(min(max(seconds, 0.0), 0.1))
    while not done() and (left := deadline - time.perf_counter()) > 0:
        executor.spin_once(min(left, 0.1))


@cache
def _messages() -> Messages:
    return ros_messages()


def _parameters(settings: dict[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        yield from ("-p", f"{name}:={value}")
