"""Header stamps as numbers."""

from typing import Any


def nanoseconds(stamp: Any) -> int:
    """Of a header's stamp."""
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def seconds(stamp: int) -> float:
    """Of a stamp in nanoseconds. Every source rounds this way, so that each gives a tracker the same numbers."""
    return stamp / 10**9
