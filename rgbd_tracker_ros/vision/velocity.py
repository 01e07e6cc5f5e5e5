"""A constant-velocity Kalman filter."""

import math

JITTER = 0.22  # the share of a measurement's error that changes from one frame to the next
ACCELERATION = 0.7  # m/s by which velocity wanders in a second
MAX_SPEED = 10.0  # m/s


class AxisFilter:
    """A Kalman filter on position and velocity along one axis."""

    def __init__(self, position: float, spread: float, variance: float) -> None:
        self.position, self.velocity, self._spread = position, 0.0, spread
        self._slip = self._swerve = 0.0
        self._covariance = JITTER**2 * variance, 0.0, (MAX_SPEED / 3) ** 2

    @property
    def velocity_variance(self) -> float:
        """The variance of the velocity. The filter's own is too small while the outline or the velocity is changing."""
        return self._covariance[2] + self._slip**2 + self._swerve**2

    def update(self, period: float, position: float, spread: float, variance: float) -> None:
        pp, ps, ss = self._covariance
        wander = ACCELERATION**2 * period
        pp += period * (2 * ps + period * (ss + wander / 3))
        ps += period * (ss + wander / 2)
        ss += wander

        # When a target is covered or uncovered from one side, its centroid slides by half of its change in width.
        # That much of the innovation is no movement.
        slack = math.sqrt(3) * abs(spread - self._spread)
        innovation = position - self.position - self.velocity * period
        innovation -= min(max(innovation, -slack), slack)
        self._slip += (slack - self._slip * period) / (period + 0.2)

        noise = JITTER**2 * variance
        total = pp + noise
        self.position = position - innovation * noise / total
        self.velocity += innovation * ps / total
        self._swerve = self._swerve * 0.1 / (period + 0.1) + innovation * ps / total
        self._spread, self._covariance = spread, (pp * noise / total, ps * noise / total, ss - ps * ps / total)

    def predict(self, elapsed: float) -> tuple[float, float]:
        """The position this many seconds after the last measurement, and its variance."""
        variance = self._covariance[0] / JITTER**2 + self._spread**2 + self.velocity_variance * elapsed**2
        return self.position + self.velocity * elapsed, variance + ACCELERATION**2 * elapsed**3 / 3
