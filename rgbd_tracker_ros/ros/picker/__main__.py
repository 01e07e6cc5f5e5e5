"""The `picker_node` executable."""

import sys

from rgbd_tracker_ros.ros.loading import exit_on_signal


def main() -> int:
    exit_on_signal()
    from rgbd_tracker_ros.ros.picker.node import pick
    from rgbd_tracker_ros.ros.process import run

    return run(pick)


if __name__ == "__main__":
    sys.exit(main())
