"""The unit of depth images."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.vision.sampling import FARTHEST

SATURATED = 65535  # what some drivers write in 16-bit depth for no reading
MINIMUM_RANGE = 0.05  # metres; a RealSense D405, the closest-focusing camera, starts at 0.07
MAXIMUM_INTEGER_RANGE = 15.0  # metres; a camera that counts in millimetres always has something nearer in view


def usual_unit(depth: NDArray[Any]) -> float:
    """Metres for each unit, by REP 118."""
    return 0.001 if depth.dtype == np.uint16 else 1.0


def in_usual_unit(depth: NDArray[Any], unit: float) -> NDArray[Any]:
    """Depth that counts in `unit` metres, as uint16 millimetres or float metres."""
    if abs(unit / usual_unit(depth) - 1) < 1e-6:  # sources state the unit in single precision
        return depth
    with np.errstate(over="ignore", invalid="ignore"):
        metres: NDArray[np.float32] = np.multiply(depth, unit, dtype=np.float32)
    metres[depth == SATURATED] = 0
    return metres


def unit_warning(depth: NDArray[Any], unit: float) -> str:
    """Why depth cannot be in `unit` metres, or in the usual unit if that is 0; empty if it can be."""
    grid = depth[:: depth.shape[0] // 16 + 1, :: depth.shape[1] // 16 + 1]
    readings = np.sort(grid[(grid > 0) & (grid < np.inf) & (grid != SATURATED)]).tolist()
    if len(readings) < 20:
        return ""
    limit = MAXIMUM_INTEGER_RANGE if depth.dtype == np.uint16 and not unit else FARTHEST
    unit, outliers = unit or usual_unit(depth), len(readings) // 100
    nearest, farthest = readings[outliers] * unit, readings[-1 - outliers] * unit
    # A simulator fills an empty sky with one value, its far plane.
    if (nearest <= limit and farthest >= MINIMUM_RANGE) or nearest == farthest > limit:
        return ""
    return (
        f"depth runs from {nearest:.3g} to {farthest:.3g} m if its unit is {unit:g} m, which is implausible: "
        "set depth_scale (--depth-scale) to the metres in one unit"
    )
