"""A constant-velocity Kalman filter for the centroid of a surface whose visible part changes."""

import math
from typing import NamedTuple

JITTER = 0.6  # the share of a measurement's error that changes from one frame to the next
ACCELERATION = 0.55  # m/s by which velocity wanders in a second: the process noise
MANOEUVRE = 0.8  # the same while the target is unseen, when it may as well stop or turn back
MAX_SPEED = 10.0  # m/s
SHAPE_NOISE, OCCLUSION_NOISE = 1.5, 4.0  # the centroid's random walk for each metre by which the half width changes
_SLIDE_TIME, _CORRECTION_TIME = 0.2, 0.1  # seconds over which those two are averaged


class Measurement(NamedTuple):
    """The visible surface along one axis, in metres."""

    position: float  # of the centroid
    variance: float  # of that
    spread: float  # the standard deviation of its points
    truncated: bool  # whether an occluder or the image's edge hides a part


class AxisFilter:
    """Position and velocity along one axis, in metres and seconds."""

    def __init__(self, first: Measurement) -> None:
        self.position, self.velocity = first.position, 0.0
        self.widest = first.spread
        self._last = first
        self._covariance = JITTER**2 * first.variance, 0.0, (MAX_SPEED / 3) ** 2  # pp, pv and vv
        self._slide = 0.0  # m/s at which occlusion has lately moved the centroid
        self._correction = 0.0  # the sum of the recent corrections to the velocity

    @property
    def velocity_variance(self) -> float:
        """The filter's own is too small while an occluder moves the centroid, or while the target accelerates."""
        return self._covariance[2] + self._slide**2 + self._correction**2

    def update(self, period: float, measured: Measurement) -> None:
        # An occluder that covers one side moves the centroid by the change in half width. Swinging limbs change the
        # width too, but on both sides, so only under occlusion is that much of the innovation taken for no motion.
        change = math.sqrt(3) * abs(measured.spread - self._last.spread)
        truncated = measured.truncated or self._last.truncated
        dead_band = change if truncated else 0.0
        innovation = measured.position - self.position - self.velocity * period
        innovation -= min(max(innovation, -dead_band), dead_band)

        (pp, pv, vv), wander = self._covariance, ACCELERATION**2 * period
        pp += period * (2 * pv + period * (vv + wander / 3))
        pp += ((OCCLUSION_NOISE if truncated else SHAPE_NOISE) * change) ** 2
        pv += period * (vv + wander / 2)
        vv += wander

        noise = JITTER**2 * measured.variance
        total = pp + noise
        self.position = measured.position - innovation * noise / total
        self.velocity += innovation * pv / total
        self._covariance = pp * noise / total, pv * noise / total, vv - pv * pv / total
        self._slide += (dead_band - self._slide * period) / (period + _SLIDE_TIME)
        self._correction = self._correction * _CORRECTION_TIME / (period + _CORRECTION_TIME) + innovation * pv / total
        self._last, self.widest = measured, max(self.widest, measured.spread)

    def predict(self, elapsed: float) -> tuple[float, float]:
        """The position this many seconds after the last measurement, and its variance.

        What was last seen may have been any part of the target, so its own size adds to the variance.
        """
        variance = self._last.variance + self.widest**2 + self.velocity_variance * elapsed**2
        return self.position + self.velocity * elapsed, variance + MANOEUVRE**2 * elapsed**3 / 3
