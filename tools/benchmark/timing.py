"""The CPU time that calls take on this thread."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from tools.benchmark.tables import row

LEAST_CALLS = 5

# Each call is timed, and says whether it did as its row claims. What happens between calls is not timed.
Calls = Iterator[Callable[[], bool]]


class Cost(NamedTuple):
    mean: float  # milliseconds
    p99: float
    as_claimed: bool

    def __str__(self) -> str:
        return f"{self.mean:.2f} / {self.p99:.2f}{'' if self.as_claimed else ' †'}" if self.mean else "fails"


def timed_row(name: str, cells: Iterable[Calls], seconds: float) -> list[Cost]:
    costs = [_cost(calls, seconds) for calls in cells]
    row(name, *costs)
    return costs


def ratio_row(name: str, costs: Iterable[Cost], bases: Iterable[Cost]) -> None:
    row(name, *(f"{cost.mean / base.mean:.2f}" for cost, base in zip(costs, bases, strict=True)))


def _cost(calls: Calls, seconds: float) -> Cost:
    milliseconds: list[float] = []
    as_claimed = []
    try:
        next(calls)()  # may compile or load
        deadline = time.thread_time() + seconds
        while len(milliseconds) < LEAST_CALLS or time.thread_time() < deadline:
            call, began = next(calls), time.thread_time()
            as_claimed.append(call())
            milliseconds.append(1000 * (time.thread_time() - began))
    except cv2.error:  # the peers refuse some boxes
        return Cost(0.0, 0.0, False)
    return Cost(float(np.mean(milliseconds)), float(np.percentile(milliseconds, 99)), bool(np.mean(as_claimed) > 0.5))
