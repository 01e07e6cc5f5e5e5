"""What the node relies on in message_filters and cv_bridge. Runs on the real ones, or else on the stand-ins."""

import time

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")

import message_filters
from cv_bridge import CvBridge, CvBridgeError
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

LAYOUTS = {
    "mono8": ("u1", 1),
    "8UC1": ("u1", 1),
    "bayer_grbg8": ("u1", 1),
    "yuv422": ("u1", 2),
    "yuv422_yuy2": ("u1", 2),
    "rgb8": ("u1", 3),
    "bgr8": ("u1", 3),
    "bgra8": ("u1", 4),
    "rgba8": ("u1", 4),
    "rgb16": ("u2", 3),
    "mono16": ("u2", 1),
    "16UC1": ("u2", 1),
    "32FC1": ("f4", 1),
    "64FC1": ("f8", 1),
}


@pytest.mark.parametrize("padding", [0, 2])
@pytest.mark.parametrize("encoding", LAYOUTS)
def test_pixels_pass_through_unchanged(encoding, padding):
    element, channels = LAYOUTS[encoding]
    rows = (np.random.default_rng(0).random((3, 5 + padding, channels)) * 60000).astype(int).astype(element)
    message = Image(height=3, width=5, encoding=encoding, step=rows.strides[0], data=rows.tobytes())
    image = CvBridge().imgmsg_to_cv2(message)
    assert image.dtype == element
    np.testing.assert_array_equal(image, rows[:, :5].squeeze())


def test_an_unknown_encoding_is_refused():
    with pytest.raises(CvBridgeError, match="jpeg"):
        CvBridge().imgmsg_to_cv2(Image(height=1, width=1, encoding="jpeg", step=1, data=b"0"))


def test_truncated_data_is_refused():
    with pytest.raises((TypeError, ValueError)):
        CvBridge().imgmsg_to_cv2(Image(height=2, width=2, encoding="mono8", step=2, data=b"123"))


def test_a_subscriber_hands_messages_to_its_callbacks(ros):
    node, heard = ros.create_node("listener"), []
    qos = QoSProfile(depth=3, reliability=ReliabilityPolicy.BEST_EFFORT)
    subscriber = message_filters.Subscriber(node, Image, "image", qos_profile=qos)
    subscriber.registerCallback(lambda message, extra: heard.append((message.width, extra)), "extra")
    publisher = node.create_publisher(Image, "image", qos)
    deadline = time.monotonic() + 20
    while not heard and time.monotonic() < deadline:
        publisher.publish(Image(width=7))
        ros.spin_once(node, timeout_sec=0.1)
    assert heard[0] == (7, "extra")
    assert subscriber.sub.topic_name == "/image"
    assert node.destroy_subscription(subscriber.sub)
