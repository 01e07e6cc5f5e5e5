"""Publishers, timers and messages, as all the nodes make them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from numpy.typing import NDArray
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.publisher import Publisher, PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import SubscriptionEventCallbacks
from rclpy.timer import Timer
from tf2_msgs.msg import TFMessage

from rgbd_tracker_ros.core import Pose
from rgbd_tracker_ros.messages.builder import TYPE_NAMES, Messages

# rclpy's default event handlers only log what the diagnostics explain better, and slow its executor.
NO_EVENTS = SubscriptionEventCallbacks(use_default_callbacks=False)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def advertise(node: Node, kind: Any, topic: str, qos: QoSProfile | int = 10) -> Publisher:
    """Reliable, which suits subscribers of either reliability."""
    no_events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(kind, topic, qos, event_callbacks=no_events)


def steady_timer(node: Node, period: float, callback: Callable[[], None]) -> Timer:
    """On the steady clock, since simulated time stands still until /clock is published."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def ros_messages(namespace: str = "") -> Messages:
    return Messages({name: message_class(name) for name in TYPE_NAMES}, namespace, _fill)


def pose_of(message: Any) -> Pose:
    """Of a PoseStamped or a PoseWithCovariance."""
    p, q = message.pose.position, message.pose.orientation
    return Pose(p.x, p.y, p.z, q.x, q.y, q.z, q.w)


def transform_message(header: Any, child: str, pose: Iterable[float]) -> TFMessage:
    """The child's pose in the header's frame."""
    transform = TransformStamped(header=header, child_frame_id=child)
    t, q = transform.transform.translation, transform.transform.rotation
    t.x, t.y, t.z, q.x, q.y, q.z, q.w = map(float, pose)
    return TFMessage(transforms=[transform])


def message_class(name: str) -> Any:
    package, _, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)


def _fill(message: Any, field: str, data: NDArray[Any]) -> None:
    """Into the message's own `array.array`. Its constructor and its setter would each copy the data once more."""
    getattr(message, field).frombytes(data.view(np.uint8).data)
