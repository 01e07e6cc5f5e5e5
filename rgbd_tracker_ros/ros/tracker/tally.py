"""Counting what became of the camera's frames."""

from __future__ import annotations

import math
import time
from collections import Counter, deque
from statistics import median

JITTER = 0.7  # periods by which a stamp may be late before a frame is counted as absent
FATES = ("answered", "dropped", "missing", "refused")
LONGEST_GAP = 10 * 10**9  # nanoseconds; a longer one is a clock step or an outage, and no frames are counted in it


class Tally:
    """A frame is `dropped` when this node had no time for it, and `missing` when it never came with its partner."""

    def __init__(self) -> None:
        self.total = Counter(dict.fromkeys(FATES, 0))
        self.recent: Counter[str] = Counter()  # over the last few reviews
        self.paired = -math.inf  # when the last pair came, by the monotonic clock
        self.overflowed = -math.inf  # when one of the node's queues was last found full
        self._stamp: int | None = None
        self._intervals: deque[int] = deque(maxlen=31)
        self._costs: deque[float] = deque(maxlen=5)
        self._delays: deque[tuple[float, float]] = deque(maxlen=1000)
        self._reviews = deque([(time.monotonic(), self.total.copy())], maxlen=3)

    @property
    def cost(self) -> float:
        """The seconds that a frame usually takes. One slow frame, such as a target's first, does not count."""
        return median(self._costs) if len(self._costs) > 2 else 0.0

    def arrived(self, stamp: int) -> None:
        """Frames that never came show as gaps between stamps. If the node's queue was full, they were its fault."""
        self.paired = time.monotonic()
        interval, self._stamp = stamp - (stamp if self._stamp is None else self._stamp), stamp
        if 0 < interval < LONGEST_GAP:
            self._intervals.append(interval)
            period = sorted(self._intervals)[len(self._intervals) // 4]  # still right when most frames are lost
            fate = "dropped" if self.paired - self.overflowed < 1.0 else "missing"
            self.total[fate] += max(int(interval / period - JITTER), 0)

    def answered(self, cost: float, latency: float, age: float) -> None:
        self.total["answered"] += 1
        self._costs.append(cost)
        self._delays.append((latency, age))

    def review(self) -> dict[str, str]:
        """The figures for the diagnostics. Rate and delays are those since the last review."""
        now, (then, before) = time.monotonic(), self._reviews[-1]
        figures = {"rate_hz": f"{(self.total['answered'] - before['answered']) / (now - then):.1f}"}
        for column, name in enumerate(("latency_ms", "age_ms")):
            figures[name] = f"{1000 * median(delay[column] for delay in self._delays):.2f}" if self._delays else "nan"
        self.recent = self.total - self._reviews[0][1]
        self._reviews.append((now, self.total.copy()))
        self._delays.clear()
        return figures | {f"frames_{fate}": str(count) for fate, count in self.total.items()}
