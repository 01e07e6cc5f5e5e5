"""Follow an object or a person in colour and depth video. Nothing exported here needs ROS."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Box", "Estimate", "Frame", "State", "Tracker", "create_tracker"]

if TYPE_CHECKING:
    from rgbd_tracker_ros.core import Box, Estimate, Frame, State, Tracker
    from rgbd_tracker_ros.trackers import create_tracker
else:

    def __getattr__(name):
        """Loaded on first use: every executable imports this file before it can take charge of Ctrl-C."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{'trackers' if name == 'create_tracker' else 'core'}"), name)

    def __dir__():
        return [*globals(), *__all__]
