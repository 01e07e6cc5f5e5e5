"""TF, as the tracker node needs it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from rgbd_tracker_ros.camera.transforms import TransformError, TransformPending, TransformTree
from rgbd_tracker_ros.ros.interfaces import NO_EVENTS

MAX_DELAY = 0.2  # seconds that a frame waits for TF to reach its stamp
STALE = 10**9  # nanoseconds; TF that is further behind has stopped, and is not just queued up in this node
SAME_FRAME = 0.05  # metres, and radians: two names for one camera's frame are closer than this


class TransformListener:
    """Fills a TransformTree from /tf_static, and from /tf once it is needed. `on_update` follows each message."""

    def __init__(self, node: Node, on_update: Callable[[], None]) -> None:
        self.tree = TransformTree()
        self._node, self._on_update = node, on_update
        self._subscribe("/tf_static", static=True)
        self._dynamic: Any = None

    def listen_to_tf(self) -> None:
        """A robot sends hundreds of these messages a second, so they are not taken by default."""
        self._dynamic = self._dynamic or self._subscribe("/tf", static=False)

    def connects(self, target: str, source: str) -> bool:
        try:
            self.tree.lookup_rigid(target, source)
        except TransformError:
            return False
        return True

    def is_pending(self, target: str, source: str, stamp: int) -> bool:
        """Whether TF has yet to reach this stamp, in nanoseconds, and is near enough to be worth waiting for."""
        return self._ends_before(target, source, stamp) and not self._ends_before(target, source, stamp - STALE)

    def are_apart(self, frame: str, other: str) -> bool:
        """Whether TF has these two frames in different places, or turned against each other."""
        if not self.connects(frame, other):
            return False
        pose = self.tree.lookup_rigid(frame, other)
        return max(math.hypot(*pose[:3]), 2 * math.hypot(*pose[3:6])) > SAME_FRAME

    def _ends_before(self, target: str, source: str, stamp: int) -> bool:
        try:
            self.tree.lookup(target, source, stamp)
        except TransformError as error:
            return isinstance(error, TransformPending)
        return False

    def _subscribe(self, topic: str, static: bool) -> Any:
        def receive(message: TFMessage) -> None:
            self.tree.add_message(message, static)
            self._on_update()

        durability = DurabilityPolicy.TRANSIENT_LOCAL if static else DurabilityPolicy.VOLATILE
        qos = QoSProfile(depth=100, durability=durability)  # as tf2_ros has it
        return self._node.create_subscription(TFMessage, topic, receive, qos, event_callbacks=NO_EVENTS)
