"""The node that publishes a recording or a built-in scene as a camera's driver would."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.core import Parameters, parameter
from rgbd_tracker_ros.recordings import Capture, open_recording
from rgbd_tracker_ros.ros.interfaces import advertise, ros_messages, transform_message

SETTLING = 0.5  # seconds; each end of a topic discovers the other separately, and only this end can be asked
ANSWER_TIMEOUT = 5.0  # seconds
_SOURCE_OPTIONS = {
    "color_topic": ("", "In a bag; empty finds it"),
    "depth_topic": ("", "In a bag; empty finds it"),
    "camera_info_topic": ("", "In a bag; empty finds it"),
    "depth_camera_info_topic": ("", "In a bag; empty finds it"),
    "assume_registered": (False, "Take a bag's depth as lined up with colour, whatever its frame id"),
    "depth_scale": (0.0, "Metres for each unit of the recording's depth; 0 goes by the source"),
    "fixed_frame": ("", "Broadcast the camera's recorded pose in this frame on /tf"),
}


@dataclass(frozen=True)
class _Speed(Parameters):
    speed: float = parameter(1.0, 0.0, 1000.0, "Times real time; 0 sends each frame once the last is answered")


class PlayerNode(Node):
    """Publishes raw colour, registered depth and camera_info, at the pace of their stamps or of a tracker's answers."""

    def __init__(self) -> None:
        super().__init__("player")
        source = self._setting("source", "demo", "A recording's path, demo, or scene:NAME")
        self._speed = _Speed(
            self._setting("speed", 1.0, _Speed.__dataclass_fields__["speed"].metadata["meaning"])
        ).speed
        self._loop = self._setting("loop", False, "Start over at the end, with the same stamps")
        self._restamp = self._setting("restamp", False, "Shift the stamps so that the first is the present time")
        answers = self._setting("answers", "", "A tracker's detections, if playback is to wait for that tracker")
        options = {
            name: self._setting(name, default, meaning) or None for name, (default, meaning) in _SOURCE_OPTIONS.items()
        }
        self._recording, self._messages = open_recording(str(source), **options), ros_messages()
        self._info = advertise(self, CameraInfo, "rgb/camera_info")
        self._color = advertise(self, Image, "rgb/image")
        self._depth = advertise(self, Image, "depth/image")
        self._fixed_frame = options["fixed_frame"] or ""
        self._tf = advertise(self, TFMessage, "/tf", 100) if self._fixed_frame else None
        self._answers = self.create_subscription(Detection2DArray, answers, self._on_answer, 10) if answers else None
        self._unanswered: int | None = None  # the stamp of the last frame, until the tracker has answered it
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)

    def play(self) -> None:
        first = next(self._recording.captures(), None)  # a bad recording fails now, not once somebody listens
        if first is None:
            raise ValueError(f"{self._recording.name} has no frames")
        self.get_logger().info(f"Waiting for a subscriber to {self._color.topic_name} and {self._depth.topic_name}")
        self._wait(math.inf, self._has_subscribers)
        self._wait(SETTLING)
        self.get_logger().info(f"Playing {self._recording.name}")
        shift = self.get_clock().now().nanoseconds - first.stamp if self._restamp else 0
        count = self._play_once(shift)
        while self._loop:
            self._play_once(shift)
        self._wait(0.0 if self._answers else SETTLING)  # what is still on its way would be lost with this process
        self.get_logger().info(f"Played {count} frames")

    def _play_once(self, shift: int) -> int:
        due, period, last_stamp, count = time.monotonic(), 0.0, None, 0
        for count, capture in enumerate(self._recording.captures(), 1):
            if self._speed and last_stamp is not None:
                period = max(seconds(capture.stamp - last_stamp), 0.0) / self._speed
            due, last_stamp = max(due + period, time.monotonic()), capture.stamp  # a delay is not made up in a burst
            self._wait(due - time.monotonic())
            self._publish(capture, capture.stamp + shift)
            if count == 1 or not self._speed:
                self._await_answer()
        self._await_answer()
        self._wait(period)
        return count

    def _publish(self, capture: Capture, stamp: int) -> None:
        header = self._messages.header(stamp, capture.frame_id)
        if self._tf and capture.frame.pose:
            fixed = self._messages.header(stamp, self._fixed_frame)
            self._tf.publish(transform_message(fixed, capture.frame_id, capture.frame.pose))
        self._info.publish(self._messages.camera_info(header, capture.frame))
        self._color.publish(self._messages.image(header, capture.frame.color))
        self._depth.publish(self._messages.image(header, capture.frame.depth))
        self._unanswered = stamp

    def _on_answer(self, detections: Detection2DArray) -> None:
        if nanoseconds(detections.header.stamp) == self._unanswered:
            self._unanswered = None

    def _await_answer(self) -> None:
        if self._answers and not self._wait(ANSWER_TIMEOUT, lambda: self._unanswered is None):
            self.get_logger().warning(f"No answer on {self._answers.topic_name}; see the tracker's log")
            self._unanswered = None

    def _has_subscribers(self) -> bool:
        listeners = [publisher.get_subscription_count() for publisher in (self._color, self._depth)]
        if self._answers is None:
            return any(listeners)
        # A recorder or a viewer may have subscribed first; the tracker's own subscriptions are the ones that matter.
        trackers = {_owner(end) for end in self.get_publishers_info_by_topic(self._answers.topic_name)}
        subscribers = {_owner(end) for end in self.get_subscriptions_info_by_topic(self._depth.topic_name)}
        return all(listeners) and bool(trackers & subscribers)

    def _wait(self, duration: float, done: Callable[[], bool] = lambda: False) -> bool:
        deadline = time.monotonic() + duration
        while not done():
            self._executor.spin_once(min(max(deadline - time.monotonic(), 0.0), 0.05))
            if time.monotonic() >= deadline:
                break
        return done()

    def _setting(self, name: str, default: Any, meaning: str) -> Any:
        descriptor = ParameterDescriptor(description=meaning, read_only=True, dynamic_typing=True)
        value = self.declare_parameter(name, default, descriptor).value
        if isinstance(default, bool) and not isinstance(value, bool):
            raise ValueError(f"{name} must be true or false; got {value!r}")
        if isinstance(default, float) and type(value) not in (int, float):
            raise ValueError(f"{name} must be a number; got {value!r}")
        return value


def _owner(endpoint: Any) -> tuple[str, str]:
    return endpoint.node_namespace, endpoint.node_name
