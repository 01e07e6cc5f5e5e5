"""The settings of `constrained`."""

from dataclasses import dataclass

from rgbd_tracker_ros.core import Parameters, parameter


@dataclass(frozen=True)
class ConstrainedParameters(Parameters):
    """The settings of the tracker, with the paper's symbols where it has them."""

    padding: float = parameter(2.0, 0.5, 8.0, "The window's side is mean(w, h) + padding * sqrt(w h)")
    learning_rate: float = parameter(0.02, 0.0, 1.0, "The share of the model that each frame replaces")
    regularisation: float = parameter(0.05, 1e-6, 100.0, "The paper's lambda: the penalty on the filter's size")
    penalty: float = parameter(5.0, 0.01, 1000.0, "The paper's mu: ADMM's first penalty on breaking the mask")
    penalty_growth: float = parameter(3.0, 1.0, 10.0, "The paper's beta: what each iteration multiplies mu by")
    max_penalty: float = parameter(20.0, 0.01, 1000.0, "Where mu stops growing")
    iterations: int = parameter(4, 1, 1000, "ADMM's iterations in each frame")
    occlusion_similarity: float = parameter(
        0.4, 0.0, 1.0, "The paper's lambda_r1: occlusion needs a response under this share of the learned one"
    )
    recovery_similarity: float = parameter(
        0.2, 0.0, 1.0, "The paper's lambda_r2: recovery needs a response over this share of the learned one"
    )
    occlusion_cover: float = parameter(
        0.35, 0.0, 1.0, "The paper's lambda_occ: occlusion needs more of the box than this covered, and recovery less"
    )
    freeze_cover: float = parameter(0.1, 0.0, 1.0, "Learning stops while more of the box than this is covered")
    smallest_region: float = parameter(0.09, 0.01, 1.0, "A region under this share of the box is not the target")
    occluder_padding: float = parameter(
        1.5, 0.25, 4.0, "How much wider and taller its window is than the occluder", "boxes"
    )
    occluder_learning_rate: float = parameter(
        0.02, 0.0, 1.0, "The share of the occluder's model that each frame replaces"
    )
    occluder_kernel_width: float = parameter(0.5, 0.05, 10.0, "The sigma of the occluder filter's Gaussian kernel")
