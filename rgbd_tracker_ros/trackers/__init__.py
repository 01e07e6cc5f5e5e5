"""The trackers, by name. A tracker's code is imported, and its kernels compiled, only when it is asked for."""

from __future__ import annotations

from dataclasses import fields
from pkgutil import resolve_name

from rgbd_tracker_ros.core import Parameters, Tracker
from rgbd_tracker_ros.trackers.constrained.parameters import ConstrainedParameters
from rgbd_tracker_ros.trackers.depth_context.parameters import DepthContextParameters
from rgbd_tracker_ros.trackers.fusion.parameters import FusionParameters

DEFAULT_TRACKER = "fusion"

# Each tracker's parameters, and the module and name of its class.
_REGISTRY: dict[str, tuple[type[Parameters], str]] = {
    "fusion": (FusionParameters, "rgbd_tracker_ros.trackers.fusion.tracker:Fusion"),
    "constrained": (ConstrainedParameters, "rgbd_tracker_ros.trackers.constrained.tracker:Constrained"),
    "depth_context": (DepthContextParameters, "rgbd_tracker_ros.trackers.depth_context.tracker:DepthContext"),
}
TRACKERS = {name: parameters for name, (parameters, _) in _REGISTRY.items()}


def checked_parameters(name: str, /, **values: float) -> Parameters:
    """A tracker's defaults with these values in place, or a ValueError that names what is wrong."""
    if name not in TRACKERS:
        raise ValueError(f"unknown tracker {name!r}; choose from {', '.join(TRACKERS)}")
    known = [setting.name for setting in fields(TRACKERS[name])]
    if unknown := [key for key in values if key not in known]:
        raise ValueError(f"{name} has no parameter {unknown[0]!r}; it has {', '.join(known)}")
    return TRACKERS[name](**values)


def create_tracker(name: str = DEFAULT_TRACKER, **parameters: float) -> Tracker:
    """A tracker with its kernels compiled and its transforms planned, ready for `start`."""
    settings = checked_parameters(name, **parameters)
    tracker: Tracker = resolve_name(_REGISTRY[name][1])(settings)
    return tracker
