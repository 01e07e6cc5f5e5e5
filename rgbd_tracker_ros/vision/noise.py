"""The one model of a depth sensor's noise."""

from typing import Any

FLOOR = 0.004  # metres
GROWTH = 0.003  # metres at 1 m


def depth_noise(z: Any) -> Any:
    """Metres by which a reading of `z` metres, or an array of them, may be off. Triangulation errs with z squared."""
    return FLOOR + GROWTH * z * z
