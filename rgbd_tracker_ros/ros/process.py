"""A node's life as a process: it leaves quietly when it is told to."""

from __future__ import annotations

import signal
from collections.abc import Callable, Sequence
from typing import Any

import rclpy
from rclpy.logging import get_logger

from rgbd_tracker_ros.ros.loading import SIGNALS

BAD_INPUT = 2
EXIT_PATIENCE = 8  # seconds; a launch and a container both give up after 10


def run(work: Callable[[], None], args: Sequence[str] | None = None) -> int:
    """Do this with ROS started, and give the exit status. A ValueError is the user's mistake, and gets no traceback."""
    stopping = False

    def stop(*_: Any) -> None:
        nonlocal stopping
        if not stopping:  # a terminal and the launch file both send Ctrl-C on
            stopping = True
            raise KeyboardInterrupt

    try:
        # rclpy's handlers wake the executor and then call these, which also interrupt a compiler or a sleep.
        for number in SIGNALS:
            signal.signal(number, stop)
        rclpy.init(args=args)
        work()
    except BaseException as error:
        if stopping:  # the context ends under whatever was running, which may then fail in any way
            return 0
        if not isinstance(error, ValueError):
            raise
        get_logger("rgbd_tracker").error(str(error))
        return BAD_INPUT
    finally:
        stopping = True
        set_exit_deadline()
        rclpy.try_shutdown()
        for number in SIGNALS:  # Python drops its handlers as it exits, and a second signal would then kill it
            signal.signal(number, signal.SIG_IGN)
    return 0


def set_exit_deadline() -> None:
    """Closing Fast DDS as it discovers a peer can hang with the GIL held. Then only the kernel can end the process."""
    signal.alarm(EXIT_PATIENCE)
