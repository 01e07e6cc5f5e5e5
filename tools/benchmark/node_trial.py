"""One node in a process of its own, with a simulated camera and a subscriber to its outputs."""

from __future__ import annotations

import math
import os
import struct
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rclpy import get_global_executor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesis, ObjectHypothesisWithPose

from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.ros.interfaces import LATCHED, message_class
from rgbd_tracker_ros.ros.tracker.outputs import NODE_OUTPUTS
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER
from tools.benchmark.clips import FIXED_FRAME, PERIOD, PLAIN, TF_PERIOD, Camera, clip_of, messages

EMPTY = "empty node"
CLASS = "thing"  # of every candidate
DETECTOR_DELAY = 3  # frames
_NAMESPACES = (f"/trial_{number}" for number in count())


@dataclass(frozen=True)
class Case:
    """What one trial runs: the tracker, its input, and the outputs that are subscribed."""

    tracker: str = DEFAULT_TRACKER
    reliability: str = "reliable"
    camera: Camera = PLAIN  # with odometry, the node has a fixed frame
    targets: int = 1  # that start from a box
    target: str = ""  # the node's parameter
    detector: bool = False  # whose candidates all become targets
    outputs: tuple[str, ...] = ()  # those with a subscriber, besides the detections


class Timing(NamedTuple):
    """What one trial measured."""

    first_answer: float  # seconds from starting the process
    sent: int
    answered: int
    boxes: float  # in each answer, on average
    median: float  # milliseconds from before the pair is published until its detections are received
    p99: float
    last: float  # the median until the last of the frame's outputs is received
    cpu: float  # milliseconds a frame, over all the node's threads
    stolen: float  # the share of all cores' time that a hypervisor gave to others, which lengthens the tail


class Trial(Node):
    """Publishes a clip to one node, and times its answers."""

    def __init__(self, case: Case) -> None:
        super().__init__("camera", namespace=next(_NAMESPACES))
        self.case, self.clip = case, clip_of(case.camera)
        self.detecting = True  # otherwise the detector finds nothing
        qos = QoSProfile(depth=10, reliability=ReliabilityPolicy[case.reliability.upper()])
        self._camera = {topic: self.create_publisher(type(one), topic, qos) for topic, one in self.clip.frame(0, 0)}
        self._selector = self.create_publisher(Detection2D, "rgbd_tracker/select_box", 100)
        self._detector = self.create_publisher(Detection2DArray, "rgbd_tracker/candidates", 10)
        self._tf = self.create_publisher(TFMessage, "tf", 100)
        self.create_publisher(TFMessage, "tf_static", LATCHED).publish(self.clip.static_tf)
        if case.camera.odometry:
            self.create_timer(TF_PERIOD / 1e9, self._lead_with_tf)
        self.create_subscription(Detection2DArray, "rgbd_tracker/detections", self._on_answer, 100)
        for name in case.outputs:
            kind = message_class(NODE_OUTPUTS[name].type)
            on_output = partial(self._on_output, name, hasattr(kind, "header"))
            self.create_subscription(kind, f"rgbd_tracker/{name}", on_output, 10, raw=True)
        get_global_executor().add_node(self)
        self.sent = self._tf_stamp = 0
        self.received = Counter[str]()  # by output
        self.ids: set[str] = set()  # of all targets so far
        self._indices: deque[int] = deque(maxlen=DETECTOR_DELAY + 1)  # into the clip, of the latest frames
        self._unanswered: dict[int, float] = {}
        self._answers: list[tuple[float, int]] = []
        self._spans: dict[int, list[float]] = {}  # by stamp: when the frame was sent, and its latest output came

    @contextmanager
    def running(self, environment: Mapping[str, str]) -> Iterator[Trial]:
        """Start the node with these variables added, and then its targets."""
        case, (color, depth) = self.case, self.case.camera.transports
        module = "tools.benchmark.node_empty" if case.tracker == EMPTY else "rgbd_tracker_ros.ros.tracker.__main__"
        settings = {"color_transport": color, "depth_transport": depth}
        if case.tracker == EMPTY:
            settings |= {"reliability": case.reliability, "cloud": str(case.camera.format == "point cloud")}
        else:
            settings |= {"tracker": case.tracker}
        settings |= {"fixed_frame": FIXED_FRAME} if case.camera.odometry else {}
        settings |= {"track_classes": CLASS} if case.detector else {}
        settings |= {"target": case.target} if case.target else {}
        command = [sys.executable, "-m", module, "--ros-args", "--log-level", "error"]
        command += ["-r", f"__ns:={self.get_namespace()}", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
        command += _parameters(settings)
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

    def _start_targets(self) -> None:
        if self.case.tracker != EMPTY:
            _wait(10.0, lambda: self._selector.get_subscription_count() > 0)
            for number, box in enumerate(self.clip.boxes[0][: self.case.targets]):
                self._selector.publish(_detection(str(number or ""), box))
        _wait(0.5)
        for _ in range(70):  # fills the node's history, so that it is measured in its steady state
            self.exchange(0)

    def begin_timing(self) -> None:
        self._answers.clear()
        self._unanswered.clear()
        self._spans.clear()
        self.received.clear()
        self._cpu_before, self._stolen_before = self._cpu(), _stolen_seconds()

    def timing(self, frames: int, seconds: float) -> Timing:
        _wait(1.0, lambda: not self._unanswered)
        _wait(0.1)  # for its other outputs
        last = 1000 * float(np.median([ended - began for began, ended in self._spans.values()]))
        delays, boxes = np.array(self._answers or [(np.nan, 0)]).T
        median, p99 = 1000 * np.percentile(delays, [50, 99])
        cpu = 1000 * (self._cpu() - self._cpu_before) / frames
        stolen = (_stolen_seconds() - self._stolen_before) / seconds
        answered = len(self._answers)
        return Timing(self._first_answer, frames, answered, boxes.mean(), median, p99, last, cpu, stolen)

    def exchange(self, index: int) -> int | None:
        """Send a frame and wait for its answer. Gives the number of boxes in it."""
        self._unanswered.clear()
        self._spans.clear()
        self.send(index)
        _wait(2.0, lambda: not self._unanswered)
        return None if self._unanswered else self._answers.pop()[1]

    def send(self, index: int) -> None:
        if self._process.poll() is not None:
            raise RuntimeError(f"the node ended with status {self._process.returncode}: {self.case}")
        self.sent += 1
        stamp = self.sent * PERIOD
        while self.case.camera.odometry and self._tf_stamp < stamp:
            self._broadcast()
        self._indices.append(index)
        if self.case.detector and len(self._indices) > DETECTOR_DELAY:
            boxes = self.clip.boxes[self._indices[0] % len(self.clip.boxes)] if self.detecting else []
            header = messages().header(stamp - DETECTOR_DELAY * PERIOD, "")
            self._detector.publish(Detection2DArray(header=header, detections=[_detection("", box) for box in boxes]))
        for topic, message in self.clip.frame(index, stamp):
            if topic.startswith("rgb/image"):
                self._unanswered[stamp] = now = time.perf_counter()
                self._spans[stamp] = [now, math.inf]
            self._camera[topic].publish(message)

    def _lead_with_tf(self) -> None:
        """As on a robot, where images take longer to arrive."""
        if self._tf_stamp < (self.sent + 2) * PERIOD:
            self._broadcast()

    def _broadcast(self) -> None:
        self._tf_stamp += TF_PERIOD
        self._tf.publish(self.clip.odometry(self._tf_stamp))

    def megabytes(self) -> float:
        return int(self._statistics()[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def _cpu(self) -> float:
        return sum(map(int, self._statistics()[11:13])) / os.sysconf("SC_CLK_TCK")

    def _statistics(self) -> list[str]:
        return Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()

    def _on_answer(self, answer: Detection2DArray) -> None:
        if sent := self._unanswered.pop(stamp := nanoseconds(answer.header.stamp), None):
            self._answers.append((time.perf_counter() - sent, len(answer.detections)))
            self.ids.update(one.id for one in answer.detections)
            self._note_output(stamp)

    def _on_output(self, name: str, stamped: bool, serialized: bytes) -> None:
        self.received[name] += 1
        if stamped:
            sec, nanosec = struct.unpack_from("<iI", serialized, 4)
            self._note_output(sec * 10**9 + nanosec)

    def _note_output(self, stamp: int) -> None:
        if stamp in self._spans:
            self._spans[stamp][1] = time.perf_counter()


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


def _detection(id: str, box: Box) -> Detection2D:
    message = Detection2D(id=id, results=[ObjectHypothesisWithPose(hypothesis=ObjectHypothesis(class_id=CLASS))])
    message.bbox.center.position.x, message.bbox.center.position.y = map(float, box.centre)
    message.bbox.size_x, message.bbox.size_y = float(box.w), float(box.h)
    return message


def _parameters(settings: dict[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        yield from ("-p", f"{name}:={value}")
