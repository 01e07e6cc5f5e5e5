"""The heartbeat by which Nav2's lifecycle manager knows that a node is alive."""

from __future__ import annotations

from uuid import uuid4

from rclpy.node import Node

from rgbd_tracker_ros.ros.interfaces import advertise, message_class, steady_timer

PERIOD = 0.25  # seconds
TIMEOUT = 4.0  # seconds, as in Nav2's own servers


class Bond:
    """One end of a bond_core bond, named after the node. It never ends the node when the manager dies."""

    def __init__(self, node: Node) -> None:
        try:
            status = message_class("bond/msg/Status")
        except ImportError:
            raise ValueError("autostart:=false needs the bond package: sudo apt install ros-$ROS_DISTRO-bond") from None
        self._node = node
        self._status = status(id=node.get_name(), heartbeat_timeout=TIMEOUT, heartbeat_period=PERIOD)
        self._publisher = advertise(node, status, "bond")
        self._timer = steady_timer(node, PERIOD, self._publish)
        self._timer.cancel()

    def start(self) -> None:
        self._status.instance_id, self._status.active = str(uuid4()), True
        self._timer.reset()

    def stop(self) -> None:
        if self._status.active:
            self._status.active = False
            self._timer.cancel()
            self._publish()

    def _publish(self) -> None:
        self._status.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(self._status)
