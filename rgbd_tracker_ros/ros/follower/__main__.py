"""The `follow_node` executable."""

import sys

from rgbd_tracker_ros.ros.loading import exit_on_signal


def main() -> int:
    exit_on_signal()
    from rgbd_tracker_ros.ros.follower.node import follow

    return follow()


if __name__ == "__main__":
    sys.exit(main())
