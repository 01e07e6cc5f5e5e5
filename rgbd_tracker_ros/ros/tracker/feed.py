"""One of the camera's topics, subscribed in whatever way its publisher needs."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from message_filters import Subscriber
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from rgbd_tracker_ros.ros.tracker.dispatch import Gate
from rgbd_tracker_ros.ros.wiring import NO_EVENTS

QUEUE_DEPTH = 10  # messages: enough to ride out a stall of a third of a second
STAMP_END = 12  # bytes into a serialised message: the encapsulation header, then the stamp
IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


class Terms(NamedTuple):
    topic: str
    kind: Any
    reliable: bool
    latched: bool


class Feed:
    """Hands each message to `receive` when it is drained.

    While the gate is open one is handed over as soon as it comes, and then `wake` is called.
    """

    def __init__(
        self, node: Node, name: str, kind: Any, receive: Callable[[Feed, Any], None], wake: Callable[[Feed], None]
    ) -> None:
        self.name = name
        self.terms = Terms(node.resolve_topic_name(name), kind, reliable=True, latched=False)
        self.gate = Gate()
        self.publishers: list[Any] = []
        self.heard = -math.inf  # when the last message came, by the monotonic clock
        self._node, self._receive, self._wake = node, receive, wake
        self._subscriber: Subscriber | None = None
        self._depth = 1 if kind is CameraInfo else QUEUE_DEPTH
        self._last_info = b""

    def connect(self, reliability: str, transport: str = "raw") -> None:
        """Subscribe, or subscribe anew if the settings or the publishers now call for other terms."""
        terms = self._negotiate(reliability, transport)
        if self._subscriber is not None:
            if terms == self.terms:
                return
            self.drain()
            self._node.destroy_subscription(self._subscriber.sub)
            self._subscriber = None
        topic, kind, reliable, latched = self.terms = terms
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._subscriber = Subscriber(
            self._node, kind, topic, qos_profile=qos, callback_group=self.gate, event_callbacks=NO_EVENTS
        )
        self._subscriber.registerCallback(self._accept)
        self._subscriber.registerCallback(lambda _: self._wake(self))

    def drain(self) -> int:
        """Take what waits in the queue, and say how much. Waking takes just one, blind to a backlog."""
        if self._subscriber is None:
            return 0
        handle, is_info = self._subscriber.sub.handle, self.terms.kind is CameraInfo
        with handle:
            for count in range(self._depth):
                if (taken := handle.take_message(self.terms.kind, is_info)) is None:
                    return count
                (self._accept_info if is_info else self._accept)(taken[0])
        return self._depth

    def _accept_info(self, data: bytes) -> None:
        """Drivers repeat it with every frame, and only its stamp changes, so it is seldom worth deserialising."""
        self.heard = time.monotonic()
        if data[STAMP_END:] != self._last_info:
            self._last_info = data[STAMP_END:]
            self._receive(self, deserialize_message(data, CameraInfo))

    def _accept(self, message: Any) -> None:
        self.heard = time.monotonic()
        self._receive(self, message)

    def _negotiate(self, reliability: str, transport: str) -> Terms:
        """With no publisher to ask, the last terms stand: a driver that restarts will most likely offer the same."""
        last_topic, kind, reliable, latched = self.terms
        topic = self._node.resolve_topic_name(self.name)
        if transport != "raw" and not topic.endswith(f"/{transport}"):
            topic += f"/{transport}"
        self.publishers = self._node.get_publishers_info_by_topic(topic)
        offers = [publisher.qos_profile for publisher in self.publishers]
        if offers:
            reliable = not any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers)
        if kind is CameraInfo:  # which may have been sent just once, before this node started
            latched = bool(offers) and all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        elif offers:
            kind = IMAGE_TYPES.get(self.publishers[0].topic_type, kind)
        elif topic != last_topic or self._subscriber is None:
            kind = CompressedImage if topic.endswith(("/compressed", "/compressedDepth")) else Image
        return Terms(topic, kind, reliable if reliability == "auto" else reliability == "reliable", latched)
