"""Resumes a paused `ros2 bag play` once a tracker has found its topics. The arguments are both nodes' full names."""

import sys
import time

from rgbd_tracker_ros.ros.loading import exit_on_signal

SETTLING = 1.0  # seconds


def resume(player: str, tracker: str) -> None:
    import rclpy
    from rclpy.task import Future
    from rosbag2_interfaces.srv import Resume
    from std_msgs.msg import Bool

    from rgbd_tracker_ros.ros.interfaces import LATCHED

    node, connected = rclpy.create_node(f"resume_{player.rpartition('/')[2]}"), Future()
    client = node.create_client(Resume, f"{player}/resume")
    node.create_subscription(Bool, f"{tracker}/connected", lambda one: one.data and connected.set_result(True), LATCHED)
    rclpy.spin_until_future_complete(node, connected)
    client.wait_for_service()
    # Discovery is one-sided: a tracker that has only just started has found the player before others have found it.
    time.sleep(SETTLING)
    rclpy.spin_until_future_complete(node, client.call_async(Resume.Request()))


def main() -> int:
    exit_on_signal()
    from rgbd_tracker_ros.ros.process import run

    return run(lambda: resume(*sys.argv[1:]), [])


if __name__ == "__main__":
    sys.exit(main())
