"""The `player_node` executable."""

import sys

from rgbd_tracker_ros.ros.loading import exit_on_signal


def main() -> int:
    exit_on_signal()
    from rgbd_tracker_ros.ros.player.node import PlayerNode
    from rgbd_tracker_ros.ros.process import run

    return run(lambda: PlayerNode().play())


if __name__ == "__main__":
    sys.exit(main())
