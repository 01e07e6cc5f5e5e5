"""What is evaluated: trackers, with their parameters set or swept."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import NamedTuple

from rgbd_tracker_ros.trackers import checked_parameters


class TrackerConfig(NamedTuple):
    """A tracker and the parameters that it runs with: one row of the results."""

    tracker: str
    parameters: Mapping[str, float]
    swept: str | None = None  # the parameter in which it differs from the tracker's unswept config

    @property
    def name(self) -> str:
        if self.swept is None:
            return self.tracker
        return f"{self.tracker} {self.swept}={self.parameters[self.swept]:.12g}"


def tracker_configs(
    trackers: Iterable[str], parameters: Mapping[str, float], sweeps: Mapping[str, Sequence[float]]
) -> list[TrackerConfig]:
    """Each tracker, then each value of each sweep, one parameter at a time. A tracker takes those that it has."""
    known = {tracker: [setting.name for setting in fields(checked_parameters(tracker))] for tracker in trackers}
    for name in (*parameters, *sweeps):
        if not any(name in names for names in known.values()):
            choices = "; ".join(f"{tracker} has {', '.join(names)}" for tracker, names in known.items())
            raise ValueError(f"no chosen tracker has a parameter {name!r}: {choices}")
    plain = [
        TrackerConfig(tracker, {key: parameters[key] for key in known[tracker] if key in parameters})
        for tracker in known
    ]
    swept = [
        TrackerConfig(tracker, {**given, name: value}, name)
        for tracker, given, _ in plain
        for name, values in sweeps.items()
        if name in known[tracker]
        for value in sorted(set(values))
    ]
    for config in plain + swept:
        checked_parameters(config.tracker, **config.parameters)
    return plain + swept
