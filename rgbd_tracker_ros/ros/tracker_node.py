"""The `tracker_node` executable."""

import sys

from rgbd_tracker_ros.ros.process import run, spin


def main() -> int:
    return run(_work)


def _work() -> None:
    # This import is slow and may compile, so it comes once Ctrl-C is handled.
    from rgbd_tracker_ros.ros.tracker import TrackerNode

    spin(TrackerNode())


if __name__ == "__main__":
    sys.exit(main())
