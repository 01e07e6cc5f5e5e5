"""The settings of `depth_context`."""

from dataclasses import dataclass

from rgbd_tracker_ros.core import Parameters, parameter


@dataclass(frozen=True)
class DepthContextParameters(Parameters):
    """The settings of the tracker, with the paper's symbols where it has them."""

    padding: float = parameter(1.0, 0.25, 4.0, "How much wider and taller the context is than the box", "boxes")
    alpha: float = parameter(2.25, 0.1, 100.0, "The width of the confidence map's peak")
    beta: float = parameter(1.0, 0.25, 4.0, "The shape of the confidence map's peak: 1 is sharp, 2 a Gaussian")
    learning_rate: float = parameter(0.065, 0.0, 1.0, "The share of the model that each frame replaces")
    regularisation: float = parameter(0.01, 1e-6, 100.0, "Keeps the model from dividing by nothing")
    growth_tolerance: float = parameter(
        0.028, 0.001, 0.5, "The paper's p: the step in depth that ends the region, as a share of the depth"
    )
    reach: float = parameter(
        1.2, 1.0, 10.0, "How wide and tall the region may grow, at the target's depth", "first boxes"
    )
    occlusion_tolerance: float = parameter(
        0.1, 0.001, 1.0, "The paper's t: the change in the centre's depth that means occlusion, as a share of it"
    )
    reference_frames: int = parameter(5, 1, 100, "The paper's N: how many centre depths the reference averages")
