"""Plays your bag through the real node, and checks that the target is found again after it was hidden.

Run it with: launch_test launch_testing_recipe.py bag:=BAG target:=X,Y,W,H
"""

import time
import unittest

import rclpy
from ament_index_python import get_package_share_path
from diagnostic_msgs.msg import DiagnosticArray
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest


def generate_test_description():
    playback = get_package_share_path("rgbd_tracker") / "launch" / "playback.launch.py"
    # Looping keeps the launch from ending before the test has.
    return LaunchDescription(
        [IncludeLaunchDescription(str(playback), launch_arguments=[("loop", "true")]), ReadyToTest()]
    )


class TestMyBag(unittest.TestCase):
    def test_the_target_is_found_again(self):
        rclpy.init()
        self.addCleanup(rclpy.shutdown)
        node, reports = rclpy.create_node("checker"), []
        node.create_subscription(DiagnosticArray, "rgbd_tracker/state", reports.append, 100)

        def stamp(report):
            return report.header.stamp.sec, report.header.stamp.nanosec

        deadline = time.monotonic() + 120
        while len(reports) < 2 or stamp(reports[-1]) > stamp(reports[-2]):  # until the bag starts over
            self.assertLess(time.monotonic(), deadline, "the bag did not play to its end")
            rclpy.spin_once(node, timeout_sec=0.1)

        states = [status.message for report in reports[:-1] for status in report.status]
        self.assertIn("occluded", states)
        self.assertEqual(states[-1], "visible")
