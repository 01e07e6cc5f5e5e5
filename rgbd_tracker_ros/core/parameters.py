"""Settings that carry their own meaning, unit and limits, for ROS, the command line and the docs to read."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, TypeVar

Number = TypeVar("Number", int, float)


def parameter(default: Number, low: Number, high: Number, meaning: str, unit: str = "") -> Number:
    return field(default=default, metadata={"low": low, "high": high, "meaning": meaning, "unit": unit})


@dataclass(frozen=True)
class Parameters:
    """The base of each tracker's settings, whose fields are all made by `parameter`."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value: Any = getattr(self, setting.name)
            low, high = setting.metadata["low"], setting.metadata["high"]
            if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:
                raise ValueError(f"{setting.name} must be a number from {low} to {high}; got {value!r}")
            if isinstance(setting.default, int) and value % 1:
                raise ValueError(f"{setting.name} must be a whole number; got {value!r}")
            object.__setattr__(
                self, setting.name, int(float(value)) if isinstance(setting.default, int) else float(value)
            )
