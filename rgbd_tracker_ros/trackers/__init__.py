"""The trackers, by name. A tracker's code is imported, and its kernels compiled, only when it is asked for."""

from __future__ import annotations

from dataclasses import fields
from importlib import import_module

from rgbd_tracker_ros.core import Parameters, Tracker
from rgbd_tracker_ros.trackers.constrained.parameters import ConstrainedParameters
from rgbd_tracker_ros.trackers.depth_context.parameters import DepthContextParameters
from rgbd_tracker_ros.trackers.fusion.parameters import FusionParameters

DEFAULT_TRACKER = "fusion"

# Each name is also a folder here, whose tracker.py has the class of that name in CamelCase.
TRACKERS: dict[str, type[Parameters]] = {
    "fusion": FusionParameters,
    "constrained": ConstrainedParameters,
    "depth_context": DepthContextParameters,
}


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
    module = import_module(f"{__name__}.{name}.tracker")
    tracker: Tracker = getattr(module, name.title().replace("_", ""))(settings)
    return tracker
