"""One of the camera's topics, subscribed with the message type and QoS that its publisher offers."""

from __future__ import annotations

import math
import time
from typing import Any, NamedTuple

from message_filters import SimpleFilter, Subscriber
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from rgbd_tracker_ros.ros.interfaces import message_class

QUEUE_DEPTH = 10  # images: enough to ride out a stall of a third of a second
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
# The message type of each of image_transport's transports.
TRANSPORTS = {
    "raw": "sensor_msgs/msg/Image",
    **dict.fromkeys(("compressed", "compressedDepth", "zstd"), "sensor_msgs/msg/CompressedImage"),
    "ffmpeg": "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
    "foxglove": "foxglove_msgs/msg/CompressedVideo",
}
IMAGE_TYPES = {*TRANSPORTS.values(), "sensor_msgs/msg/PointCloud2"}


class SubscriptionConfig(NamedTuple):
    """What a subscription is created with, and cannot change afterwards."""

    topic: str
    type: str
    reliable: bool = True
    latched: bool = False


class Subscription(SimpleFilter):
    """A source filter whose `message_filters.Subscriber` is replaced whenever its publisher needs another config."""

    def __init__(self, node: Node, name: str, type_name: str = TRANSPORTS["raw"]) -> None:
        super().__init__()
        self.name = name
        self.config = SubscriptionConfig(node.resolve_topic_name(name), type_name)
        self.publishers: list[Any] = []
        self.received = -math.inf  # when the last message came, by the monotonic clock
        self.missing_package = ""  # the one that defines the topic's type, if it is not installed
        self._node = node
        self._subscriber: Subscriber | None = None

    @property
    def base_topic(self) -> str:
        """Without the transport's name."""
        base, _, last = self.config.topic.rpartition("/")
        return base if last in TRANSPORTS and last != "raw" else self.config.topic

    def connect(self, reliability: str, transport: str = "raw", topic: str = "") -> None:
        """Subscribe, or subscribe again if the config has changed. `topic` is used unless the name is remapped."""
        config = self._negotiate(self._resolve(transport, topic), reliability)
        if self._subscriber is not None and config == self.config:
            return
        self.disconnect()
        self.config = config
        try:
            kind, self.missing_package = message_class(config.type), ""
        except ImportError:
            self.missing_package = config.type.partition("/")[0]
            return
        qos = QoSProfile(
            depth=1 if config.type == CAMERA_INFO else QUEUE_DEPTH,
            reliability=ReliabilityPolicy.RELIABLE if config.reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if config.latched else DurabilityPolicy.VOLATILE,
        )
        self._subscriber = Subscriber(self._node, kind, config.topic, qos_profile=qos)
        self._subscriber.registerCallback(self._receive)

    def disconnect(self) -> None:
        if self._subscriber is not None:
            self._node.destroy_subscription(self._subscriber.sub)
            self._subscriber = None

    def _receive(self, message: Any) -> None:
        self.received = time.monotonic()
        self.signalMessage(message)

    def _resolve(self, transport: str, default: str) -> str:
        topic = self._node.resolve_topic_name(self.name)
        if default and topic == self._node.resolve_topic_name(self.name, only_expand=True):
            topic = default
        return topic if transport == "raw" or topic.endswith(f"/{transport}") else f"{topic}/{transport}"

    def _negotiate(self, topic: str, reliability: str) -> SubscriptionConfig:
        """With no publisher to ask, the last config is kept: a driver that restarts most likely offers the same."""
        last_topic, type_name, reliable, latched = self.config
        self.publishers = self._node.get_publishers_info_by_topic(topic)
        offers = [publisher.qos_profile for publisher in self.publishers]
        if offers:
            reliable = not any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers)
        if type_name == CAMERA_INFO:  # which may have been sent just once, before this node started
            latched = bool(offers) and all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        elif offers and self.publishers[0].topic_type in IMAGE_TYPES:
            type_name = self.publishers[0].topic_type
        elif topic != last_topic or self._subscriber is None:
            type_name = TRANSPORTS.get(topic.rpartition("/")[2], TRANSPORTS["raw"])
        reliable = reliable if reliability == "auto" else reliability == "reliable"
        return SubscriptionConfig(topic, type_name, reliable, latched)
