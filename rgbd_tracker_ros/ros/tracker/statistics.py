"""Counting what became of the camera's frames."""

from __future__ import annotations

import math
import time
from collections import Counter, deque
from statistics import median

JITTER = 0.7  # periods by which a stamp may be late before a frame is counted as absent
OUTCOMES = ("answered", "dropped", "missing", "refused")
LONGEST_GAP = 10 * 10**9  # nanoseconds; a longer one is a clock step or an outage, and no frames are counted in it


class FrameStatistics:
    """Counts and delays, in seconds. A frame is `dropped` for lack of time, and `missing` if it never came."""

    def __init__(self) -> None:
        self.total = Counter(dict.fromkeys(OUTCOMES, 0))
        self.recent: Counter[str] = Counter()  # over the last few summaries
        self.paired = -math.inf  # when the last pair came, by the monotonic clock
        self.last_duration = 0.0  # of the last frame's processing, with all its outputs
        self._overflowed = -math.inf  # when the subscriptions' queues were last found full
        self._stamp: int | None = None
        self._absent = 0  # frames in gaps that are yet to be attributed
        self._intervals: deque[int] = deque(maxlen=31)
        self._costs: deque[float] = deque(maxlen=5)
        self._delays: deque[tuple[float, float]] = deque(maxlen=1000)
        self._summaries = deque([(time.monotonic(), self.total.copy())], maxlen=3)

    @property
    def cost(self) -> float:
        """The median time that a frame needs, so that one slow frame, such as a target's first, does not count."""
        return median(self._costs) if len(self._costs) > 2 else 0.0

    def arrived(self, stamp: int) -> bool:
        """Note a pair's stamp in nanoseconds, and say whether frames are absent before it."""
        self.paired = time.monotonic()
        interval, self._stamp = stamp - (stamp if self._stamp is None else self._stamp), stamp
        if 0 < interval < LONGEST_GAP:
            self._intervals.append(interval)
            period = sorted(self._intervals)[len(self._intervals) // 4]  # still right when most frames are lost
            self._absent += max(int(interval / period - JITTER), 0)
        return self._absent > 0

    def pause(self) -> None:
        """The node has unsubscribed, so the next gap in the stamps is no loss."""
        self._stamp = None

    def attribute_gaps(self, overflowed: bool) -> None:
        """Absent frames were dropped by this node if its queues have overflowed within the last second."""
        if overflowed:
            self._overflowed = self.paired
        self.total["dropped" if self.paired - self._overflowed < 1.0 else "missing"] += self._absent
        self._absent = 0

    def answered(self, duration: float, optional: float, latency: float, age: float) -> None:
        """`optional` is the part of the duration that is skipped when the node is behind."""
        self.total["answered"] += 1
        self.last_duration = duration
        self._costs.append(duration - optional)
        self._delays.append((latency, age))

    def summarize(self) -> dict[str, str]:
        """The figures for the diagnostics. Rate and delays are those since the last summary."""
        now, (then, before) = time.monotonic(), self._summaries[-1]
        figures = {"rate_hz": f"{(self.total['answered'] - before['answered']) / (now - then):.1f}"}
        for column, name in enumerate(("latency_ms", "age_ms")):
            figures[name] = f"{1000 * median(delay[column] for delay in self._delays):.2f}" if self._delays else "nan"
        self.recent = self.total - self._summaries[0][1]
        self._summaries.append((now, self.total.copy()))
        self._delays.clear()
        return figures | {f"frames_{outcome}": str(count) for outcome, count in self.total.items()}
