"""The demo: the player and the tracker as separate processes, recorded over DDS by a third."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import rclpy
from cv_bridge import CvBridge
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import Image

from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.drawing.video import VideoWriter
from rgbd_tracker_ros.recordings import open_recording

NAMESPACE = f"/demo_{os.getpid()}"  # apart from a real camera, and from another demo
LAST_OVERLAY = 0.5  # seconds for it to arrive


class DemoRecorder(Node):
    """Prints each change of the target's state, and writes the overlay to a video."""

    def __init__(self, video: VideoWriter) -> None:
        super().__init__("demo_recorder", namespace=NAMESPACE)
        self.states: Counter[str] = Counter()
        self.answered = 0
        self._start, self._state, bridge = 0, "", CvBridge()
        self.create_subscription(DiagnosticArray, "rgbd_tracker/state", self._print_state, 100)
        self.create_subscription(Image, "rgbd_tracker/overlay", lambda one: video.write(bridge.imgmsg_to_cv2(one)), 30)

    def watch(self, until: Callable[[], bool], tracker: subprocess.Popen[bytes]) -> None:
        while not until():
            if tracker.poll() is not None:
                raise ValueError("the tracker stopped; its reason is above")
            rclpy.spin_once(self, timeout_sec=0.05)

    def _print_state(self, report: DiagnosticArray) -> None:
        stamp = nanoseconds(report.header.stamp)
        if not self.answered:
            self._start = stamp
        for status in report.status:
            if status.message != self._state:
                print(f"{seconds(stamp - self._start):6.2f} s  frame {self.answered:4d}  {status.message}", flush=True)
            self._state = status.message
            self.states[status.message] += 1
        self.answered += 1


@contextmanager
def running(module: str, **parameters: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A node's process, with even TF in the demo's namespace."""
    command = [sys.executable, "-m", f"rgbd_tracker_ros.ros.{module}", "--ros-args", "-r", f"__ns:={NAMESPACE}"]
    command += ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]  # quoted, so that text stays text
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


def run_demo(args: argparse.Namespace) -> None:
    recording = open_recording(args.path)
    target = args.target or (",".join(f"{value:g}" for value in recording.start) if recording.start else "nearest")
    print(f"Tracking {target} in {recording.name} with {args.tracker}", flush=True)
    with ExitStack() as stack:
        recorder = DemoRecorder(stack.enter_context(VideoWriter(args.video, recording.rate)))
        tracker = stack.enter_context(running("tracker", tracker=args.tracker, target=target))
        player = stack.enter_context(running("player", source=args.path, answers="rgbd_tracker/detections"))
        recorder.watch(lambda: player.poll() is not None, tracker)
        end = time.monotonic() + LAST_OVERLAY
        recorder.watch(lambda: time.monotonic() > end, tracker)
        if player.returncode:
            raise ValueError("the player stopped; its reason is above")
        if not recorder.states:
            raise ValueError(f"nothing was tracked from {target}; choose the target with --target X,Y,W,H")
    print(f"{recorder.answered} frames: " + ", ".join(f"{count} {state}" for state, count in recorder.states.items()))
    print(f"The overlay is in {args.video}")
