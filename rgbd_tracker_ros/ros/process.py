"""Running a node as a process, which exits quietly on SIGINT and SIGTERM."""

from __future__ import annotations

import signal
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node

from rgbd_tracker_ros.ros.loading import SIGNALS

BAD_INPUT = 2
EXIT_TIMEOUT = 8  # seconds; a launch and a container both give up after 10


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


def spin(node: Node) -> None:
    """As `rclpy.spin`, where any exception, even in rclpy's own parameter services, would end the process."""
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while rclpy.ok():
            try:
                executor.spin_once()
            except Exception:
                if rclpy.ok():
                    node.get_logger().error(f"Carrying on after:\n{traceback.format_exc()}", throttle_duration_sec=5)
    finally:
        set_exit_deadline()
        node.destroy_node()


def set_exit_deadline() -> None:
    """Closing Fast DDS as it discovers a peer can hang with the GIL held. Then only the kernel can end the process."""
    signal.alarm(EXIT_TIMEOUT)
