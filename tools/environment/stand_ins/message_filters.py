"""The part of ROS 2's message_filters that the node uses, for machines without ROS."""

from collections.abc import Callable
from typing import Any


class SimpleFilter:
    def __init__(self) -> None:
        self._listeners: list[tuple[Callable[..., object], tuple[Any, ...]]] = []

    def registerCallback(self, callback: Callable[..., object], *extra: Any) -> int:
        self._listeners.append((callback, extra))
        return len(self._listeners) - 1

    def signalMessage(self, *messages: Any) -> None:
        for callback, extra in self._listeners:
            callback(*messages, *extra)


class Subscriber(SimpleFilter):
    def __init__(self, node: Any, kind: type, topic: str, /, *, qos_profile: Any = 10) -> None:
        """Some releases take no other keyword."""
        super().__init__()
        self.sub = node.create_subscription(kind, topic, self.signalMessage, qos_profile)
