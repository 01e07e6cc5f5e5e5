"""The node that the tracker's is measured against: it only pairs the images and publishes an empty array."""

from __future__ import annotations

import sys
from typing import Any

import rclpy
from message_filters import Subscriber
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image, PointCloud2
from vision_msgs.msg import Detection2DArray

from rgbd_tracker_ros.camera.pairing import Pairer
from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.ros.process import run


class EmptyNode(Node):
    """Answers each pair at once, on rclpy's executor."""

    def __init__(self) -> None:
        super().__init__("rgbd_tracker")
        reliability = self.declare_parameter("reliability", "reliable").value
        qos = QoSProfile(depth=10, reliability=ReliabilityPolicy[reliability.upper()])
        cloud = self.declare_parameter("cloud", False).value
        pairer: Pairer[Any] = Pairer()
        for role, topic, add in (("color", "rgb/image", pairer.add_color), ("depth", "depth/image", pairer.add_depth)):
            transport = self.declare_parameter(f"{role}_transport", "raw").value
            kind, topic = (Image, topic) if transport == "raw" else (CompressedImage, f"{topic}/{transport}")
            kind = PointCloud2 if cloud and role == "depth" else kind
            Subscriber(self, kind, topic, qos_profile=qos).registerCallback(self._receive, add)
        self._publisher = self.create_publisher(Detection2DArray, "~/detections", 10)

    def _receive(self, image: Any, add: Any) -> None:
        for color, _ in add(nanoseconds(image.header.stamp), image):
            self._publisher.publish(Detection2DArray(header=color.header))


if __name__ == "__main__":
    sys.exit(run(lambda: rclpy.spin(EmptyNode())))
