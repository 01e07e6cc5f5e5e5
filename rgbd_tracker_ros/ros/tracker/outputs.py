"""Everything that the tracker node publishes about a frame. An output that nobody listens to is never built."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Header

from rgbd_tracker_ros.core import Frame
from rgbd_tracker_ros.drawing.overlay import draw_overlay
from rgbd_tracker_ros.messages.builder import OUTPUTS, Messages, Output
from rgbd_tracker_ros.ros.wiring import advertise, message_class
from rgbd_tracker_ros.targets import Sighting


def _overlay(messages: Messages, header: Header, frame: Frame, sightings: Sequence[Sighting]) -> Any:
    return messages.image(header, draw_overlay(frame, sightings))


_TOPICS = {f"~/{name}": output for name, output in OUTPUTS.items()}
_TOPICS["~/overlay"] = Output("sensor_msgs/msg/Image", _overlay)
_TF = Output("tf2_msgs/msg/TFMessage", Messages.transforms)


class Outputs:
    def __init__(self, node: Node, messages: Messages) -> None:
        self._node, self._messages = node, messages
        self._publishers = {topic: self._advertise(topic, output) for topic, output in _TOPICS.items()}

    def broadcast_tf(self, wanted: bool) -> None:
        if wanted and "/tf" not in self._publishers:
            self._publishers = {"/tf": self._advertise("/tf", _TF), **self._publishers}
        elif not wanted and "/tf" in self._publishers:
            self._node.destroy_publisher(self._publishers.pop("/tf")[0])

    def publish(self, header: Header, frame: Frame, sightings: Sequence[Sighting]) -> None:
        for publisher, output in self._publishers.values():
            if publisher.get_subscription_count():
                message = output.build(self._messages, header, frame, sightings)
                if message is not None:
                    publisher.publish(message)

    def _advertise(self, topic: str, output: Output) -> tuple[Any, Output]:
        depth = 5 if output.type.endswith("/Image") else 100  # what a slow subscriber can make this node hold
        return advertise(self._node, message_class(output.type), topic, depth), output
