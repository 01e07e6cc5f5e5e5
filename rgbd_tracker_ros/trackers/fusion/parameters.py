"""The settings of `fusion`."""

from dataclasses import dataclass

from rgbd_tracker_ros.core import Parameters, parameter


@dataclass(frozen=True)
class FusionParameters(Parameters):
    learning_rate: float = parameter(0.02, 0.0, 1.0, "The share of the model that each frame replaces")
