"""Everything that the tracker node publishes about a frame. An output that nobody listens to is never built."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Header

from rgbd_tracker_ros.core import Frame
from rgbd_tracker_ros.drawing.overlay import draw_overlay
from rgbd_tracker_ros.messages.builder import OUTPUTS, Messages, Output
from rgbd_tracker_ros.ros.interfaces import advertise, message_class
from rgbd_tracker_ros.ros.tracker.camera import Observation
from rgbd_tracker_ros.ros.tracker.markers import marker_array
from rgbd_tracker_ros.targets import Sighting

IMAGE, CLOUD = BULKY = "sensor_msgs/msg/Image", "sensor_msgs/msg/PointCloud2"
SLOW = 0.01  # seconds to build and publish a bulky message
BACK_OFF = 10  # times that long is then left before the next, if the node has been behind
BEHIND = 1.0  # seconds for which a backlog is remembered


def _overlay(messages: Messages, header: Header, frame: Frame, sightings: Sequence[Sighting]) -> Any:
    return messages.image(header, draw_overlay(frame, sightings))


# By their names under the node's: those that a stored result has too, and then the rest.
NODE_OUTPUTS = OUTPUTS | {
    "markers": Output("visualization_msgs/msg/MarkerArray", lambda _, *arguments: marker_array(*arguments), True),
    "points": Output(CLOUD, Messages.points, spatial=True),
    "overlay": Output(IMAGE, _overlay),
}
_TF = Output("tf2_msgs/msg/TFMessage", Messages.transforms, spatial=True)


class Outputs:
    """The publishers of a frame's results.

    Publishing to a frozen or killed subscriber takes Fast DDS many times longer, until it gives that subscriber up. So
    while the node is falling behind, slow images and clouds are published less often, and the rest keep their rate.
    """

    def __init__(self, node: Node, messages: Messages) -> None:
        self.skipped: dict[str, float] = {}  # when each bulky topic was last skipped, by the monotonic clock
        self._node, self._messages = node, messages
        self._publishers = {f"~/{name}": self._advertise(f"~/{name}", output) for name, output in NODE_OUTPUTS.items()}
        self._due: dict[str, float] = {}  # when each slow topic may next be published
        self._behind = -math.inf

    def broadcast_tf(self, wanted: bool) -> None:
        if wanted and "/tf" not in self._publishers:
            self._publishers = {"/tf": self._advertise("/tf", _TF), **self._publishers}
        elif not wanted and "/tf" in self._publishers:
            self._node.destroy_publisher(self._publishers.pop("/tf")[0])

    def publish(self, observation: Observation, sightings: Sequence[Sighting], behind: bool) -> float:
        """Gives the seconds that were spent on slow images and clouds."""
        spent = 0.0
        if behind:
            self._behind = time.monotonic()
        for topic, (publisher, output) in self._publishers.items():
            header = observation.spatial_header if output.spatial else observation.header
            if header is None or not publisher.get_subscription_count():
                continue
            began = time.monotonic()
            if began < min(self._behind + BEHIND, self._due.get(topic, -math.inf)):
                self.skipped[topic] = began
                continue
            if (message := output.build(self._messages, header, observation.frame, sightings)) is not None:
                publisher.publish(message)
            duration = time.monotonic() - began
            if output.type in BULKY and duration > SLOW:
                self._due[topic], spent = began + BACK_OFF * duration, spent + duration
        return spent

    def _advertise(self, topic: str, output: Output) -> tuple[Any, Output]:
        depth = 5 if output.type in BULKY else 100  # what a slow subscriber can make this node hold
        return advertise(self._node, message_class(output.type), topic, depth), output
