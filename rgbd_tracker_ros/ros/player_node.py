"""The `player_node` executable."""

import sys

from rgbd_tracker_ros.ros.process import run


def main() -> int:
    return run(_work)


def _work() -> None:
    # This import is slow and may compile, so it comes once Ctrl-C is handled.
    from rgbd_tracker_ros.ros.player import PlayerNode

    PlayerNode().play()


if __name__ == "__main__":
    sys.exit(main())
