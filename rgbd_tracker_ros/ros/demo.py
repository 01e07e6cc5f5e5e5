"""`./run demo`."""

import argparse
import os
import sys
from pathlib import Path

from rgbd_tracker_ros.ros.loading import exit_on_signal


def main() -> int:
    exit_on_signal()
    from rgbd_tracker_ros.ros.demo_follow import run_follow_demo
    from rgbd_tracker_ros.ros.demo_recorder import run_demo
    from rgbd_tracker_ros.ros.process import run
    from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, TRACKERS

    parser = argparse.ArgumentParser(prog="./run demo", description="Track a target with real nodes, and film it.")
    parser.add_argument(
        "path", nargs="?", default="demo", help="a recording, scene:NAME, or follow for a robot (default: an occlusion)"
    )
    parser.add_argument(
        "--target", help="X,Y,W,H, X,Y, nearest or person (default: the recording's own, or else nearest)"
    )
    parser.add_argument("--tracker", choices=TRACKERS, default=DEFAULT_TRACKER)
    parser.add_argument("--video", type=Path, default="demo.mp4", help="where to write it (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=5, help="for follow: the run, as the benchmark numbers them")
    args = parser.parse_args()
    if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "OFF":
        parser.error("the demo's nodes cannot find each other while ROS_AUTOMATIC_DISCOVERY_RANGE is OFF")
    # Nothing of the demo leaves this machine.
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    return run(lambda: (run_follow_demo if args.path == "follow" else run_demo)(args), [])


if __name__ == "__main__":
    sys.exit(main())
