"""Handing a node its messages. rclpy's executor builds two wait sets for each, which is too slow for images."""

from __future__ import annotations

import traceback
from contextlib import ExitStack

import rclpy
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.signals import SignalHandlerGuardCondition

from rgbd_tracker_ros.ros.process import set_exit_deadline

FOR_EVER = -1


class Gate(ReentrantCallbackGroup):
    """While it is shut, its subscription's messages wait in their queue, and wake nobody."""

    open = False

    def can_execute(self, entity: object) -> bool:
        return self.open


def spin(node: Node) -> None:
    """As `rclpy.spin`, where any exception, even in rclpy's own parameter services, would end the process.

    The node may have subscriptions, timers and services. Only the last two may create or destroy any of them.
    """
    executor, interrupt = SingleThreadedExecutor(), SignalHandlerGuardCondition(node.context)
    executor.add_node(node)
    try:
        while rclpy.ok():
            try:
                _deliver_messages(node, interrupt)
                executor.spin_once(0)
            except Exception:
                if rclpy.ok():
                    node.get_logger().error(f"Carrying on after:\n{traceback.format_exc()}", throttle_duration_sec=5)
    finally:
        set_exit_deadline()
        node.destroy_node()


def _deliver_messages(node: Node, interrupt: SignalHandlerGuardCondition) -> None:
    """With one wait set, until a timer, a service or a signal needs the executor."""
    context, guard, inboxes = node.context.handle, interrupt.handle, {one.handle: one for one in node.subscriptions}
    timers, services = [timer.handle for timer in node.timers], [service.handle for service in node.services]
    gates = {handle: one.callback_group for handle, one in inboxes.items() if isinstance(one.callback_group, Gate)}
    with ExitStack() as in_use:
        for handle in (context, guard, *inboxes, *timers, *services):
            in_use.enter_context(handle)
        waits = rclpy_implementation.WaitSet(len(inboxes), 1, len(timers), 0, len(services), 0, context)
        while True:
            awaited = [handle for handle in inboxes if handle not in gates or gates[handle].open]
            waits.clear_entities()
            waits.add_guard_condition(guard)
            for handle in awaited:
                waits.add_subscription(handle)
            for handle in timers:
                waits.add_timer(handle)
            for handle in services:
                waits.add_service(handle)
            waits.wait(FOR_EVER)
            if any(map(waits.get_ready_entities, ("timer", "service", "guard_condition"))):
                return
            for index, handle in enumerate(awaited):
                if waits.is_ready("subscription", index):
                    inbox = inboxes[handle]
                    if taken := handle.take_message(inbox.msg_type, inbox.raw):
                        inbox.callback(taken[0])
