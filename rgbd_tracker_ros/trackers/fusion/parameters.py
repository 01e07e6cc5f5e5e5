"""The settings of `fusion`."""

from dataclasses import dataclass

from rgbd_tracker_ros.core import Parameters, parameter


@dataclass(frozen=True)
class FusionParameters(Parameters):
    memory: float = parameter(0.7, 0.05, 60.0, "How long the target's changing look is remembered", "s")
    agility: float = parameter(0.25, 0.01, 10.0, "How fast the target may stray from its predicted course", "m/s")
    min_confidence: float = parameter(0.5, 0.01, 0.99, "Below this, the target is reported as not seen")
    lost_after: float = parameter(5.0, 0.0, 3600.0, "How long unseen before the state is `lost`", "s")
