"""The `tracker_node` executable."""

import sys

from rgbd_tracker_ros.ros.loading import exit_on_signal


def main() -> int:
    exit_on_signal()
    from rgbd_tracker_ros.ros.process import run, spin
    from rgbd_tracker_ros.ros.tracker.node import TrackerNode

    return run(lambda: spin(TrackerNode()))


if __name__ == "__main__":
    sys.exit(main())
