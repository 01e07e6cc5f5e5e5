"""From the camera's three topics to Frames, never falling behind."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from cv_bridge import CvBridge
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.frames import Rig, frame_from_messages
from rgbd_tracker_ros.camera.pairing import Pairer
from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.core import Frame
from rgbd_tracker_ros.ros.tracker.feed import QUEUE_DEPTH, Feed
from rgbd_tracker_ros.ros.tracker.settings import Settings
from rgbd_tracker_ros.ros.tracker.tally import Tally

PATIENCE = 0.1  # seconds of work that may queue up; older frames are dropped


class Camera:
    """Calls `answer` with each frame and its header.

    The message filters feed a Pairer, and not an ApproximateTimeSynchronizer, whose tolerance is fixed and whose queue
    never recovers from a bag that loops.
    """

    def __init__(self, node: Node, settings: Settings, answer: Callable[[Header, Frame], None]) -> None:
        self.settings = settings
        self.enabled = True
        self.tally = Tally()
        self.pairer: Pairer[Any] = Pairer()
        self.stamps: dict[Feed, int] = {}  # each image feed's last, in nanoseconds
        self.refusal = -math.inf, ""  # when an image was last refused, and why
        self.info = Feed(node, "rgb/camera_info", CameraInfo, self._calibrate, self._work)
        self.color = Feed(node, "rgb/image", Image, self._pair, self._work)
        self.depth = Feed(node, "depth/image", Image, self._pair, self._work)
        self._node, self._answer = node, answer
        self._read_raw = CvBridge().imgmsg_to_cv2
        self._calibration: Calibration | None = None
        self._pairs: list[tuple[Any, Any]] = []
        self._connected = False

    @property
    def streaming(self) -> bool:
        return time.monotonic() - self.tally.paired < 0.5

    def connect(self) -> None:
        """Call this at least once a second."""
        self.color.gate.open = self.depth.gate.open = True  # or one stream's silence would hide the other
        self.info.connect(self.settings.reliability)
        self.color.connect(self.settings.reliability, self.settings.color_transport)
        self.depth.connect(self.settings.reliability, self.settings.depth_transport)
        was_connected, self._connected = self._connected, bool(self.color.publishers and self.depth.publishers)
        if self._connected and not was_connected:  # playback.launch.py waits for these words
            self._node.get_logger().info(f"Connected to {self.color.terms.topic} and {self.depth.terms.topic}")

    def _calibrate(self, _: Feed, info: CameraInfo) -> None:
        self._calibration = Calibration.of(info)

    def _pair(self, feed: Feed, image: Any) -> None:
        stamp, last = nanoseconds(image.header.stamp), self.stamps.get(feed)
        self.stamps[feed] = stamp
        if stamp == last == 0:  # a recording may begin at zero, but a stream of zeros cannot be paired
            return
        self._pairs += (self.pairer.add_color if feed is self.color else self.pairer.add_depth)(stamp, image)

    def _work(self, waker: Feed) -> None:
        if max(self.color.drain(), self.depth.drain()) >= QUEUE_DEPTH - 1:  # waking took one
            self.tally.overflowed = time.monotonic()
        # Whichever image completed a pair will most likely come second again, and the first can wait for it.
        for feed in (self.color, self.depth):
            feed.gate.open = feed is waker or not self._pairs
        if not self._pairs:
            return
        self.info.drain()
        pairs, self._pairs = self._pairs, []
        arrival = time.monotonic()
        for index, (color, depth) in enumerate(pairs):
            self.tally.arrived(nanoseconds(color.header.stamp))
            if not self.enabled:
                continue
            if (len(pairs) - 1 - index) * self.tally.cost > PATIENCE:
                self.tally.total["dropped"] += 1
            else:
                self._process(color, depth, arrival)

    def _process(self, color: Any, depth: Any, arrival: float) -> None:
        began, header, stamp = time.monotonic(), color.header, nanoseconds(color.header.stamp)
        try:
            rig = Rig(self._calibration, assume_registered=self.settings.assume_registered)
            frame = frame_from_messages(color, depth, rig, self._read_raw).frame
        except ValueError as error:
            self.tally.total["refused"] += 1
            self.refusal = began, str(error)
            self._node.get_logger().warning(f"Skipping a frame: {error}", throttle_duration_sec=5)
            return
        if self.settings.frame_id:
            header.frame_id = self.settings.frame_id
        self._answer(header, frame)
        now = time.monotonic()
        self.tally.answered(now - began, now - arrival, seconds(self._node.get_clock().now().nanoseconds - stamp))
