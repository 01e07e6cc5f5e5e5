"""What test_hosts.py runs on its hosts: `camera` sends compressed frames, and `listener` scores the detections."""

import sys
import time
from array import array

import cv2
import rclpy
from sensor_msgs.msg import CompressedImage
from vision_msgs.msg import Detection2DArray

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.simulation import Scene

RATE = 10
SCENE = Scene("occlusion", size=(320, 240))


def shot_at(tick):
    """Back and forth over the first frames, so that the stream never jumps and the target is never hidden."""
    return SCENE[12 - abs(12 - tick % 24)]


def camera(node):
    color = node.create_publisher(CompressedImage, "rgb/image/compressed", 5)
    depth = node.create_publisher(CompressedImage, "depth/image/compressedDepth", 5)
    while not (color.get_subscription_count() and depth.get_subscription_count()):
        time.sleep(0.1)
    time.sleep(1.0)
    for tick in range(120 * RATE):
        frame = shot_at(tick).frame
        for publisher, form, data in (
            (color, "rgb8; jpeg compressed bgr8", cv2.imencode(".jpg", frame.color)[1].tobytes()),
            (depth, "16UC1; compressedDepth png", bytes(12) + cv2.imencode(".png", frame.depth)[1].tobytes()),
        ):
            message = CompressedImage(format=form, data=array("B", data))
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(10**9 + tick * 10**9 // RATE, 10**9)
            publisher.publish(message)
        time.sleep(1 / RATE)


def listener(node):
    """Prints each answer's tick, and its overlap with the truth."""

    def score(message):
        tick = round((message.header.stamp.sec - 1 + message.header.stamp.nanosec / 1e9) * RATE)
        boxes = [detection.bbox for detection in message.detections]
        found = [Box.around(box.center.position.x, box.center.position.y, box.size_x, box.size_y) for box in boxes]
        print(tick, max(map(shot_at(tick).box.overlap, found), default=0.0), flush=True)

    node.create_subscription(Detection2DArray, "rgbd_tracker/detections", score, 100)
    deadline = time.monotonic() + 150
    while time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=1.0)


if __name__ == "__main__":
    rclpy.init()
    globals()[sys.argv[1]](rclpy.create_node(sys.argv[1]))
