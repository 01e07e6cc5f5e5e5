"""Turning what a tracker has found into an Estimate."""

import numpy as np

from rgbd_tracker_ros.core import Box, Estimate, Frame, Silhouette, State, Window
from rgbd_tracker_ros.vision.position import PositionEstimator
from rgbd_tracker_ros.vision.sampling import sample_depth

_PARTLY_OCCLUDED = 0.1  # boxes take in a little of the floor or hand in front of a target that is in full view


def seen(
    frame: Frame,
    box: Box,
    silhouette: Silhouette,
    confidence: float,
    occluded_fraction: float,
    estimator: PositionEstimator | None,
) -> Estimate:
    """Pass no estimator when the target has no depth: any reading inside its silhouette belongs to something else."""
    inside = box.clipped(frame.shape)
    if inside is None:
        return Estimate(State.OUT_OF_VIEW)
    state = State.PARTLY_OCCLUDED if occluded_fraction > _PARTLY_OCCLUDED else State.VISIBLE
    motion = surface = None
    if estimator and (motion := estimator.locate(frame, inside, silhouette, occluded_fraction)):
        surface = estimator.surface(frame, inside, silhouette)
    return Estimate(state, inside, min(max(confidence, 0.0), 1.0), occluded_fraction, silhouette, motion, None, surface)


def unseen(frame: Frame, box: Box, front: float) -> Estimate:
    """Why the target is missing from its last box: something is nearer than `front`, it has left, or it is lost."""
    rows, columns = frame.shape
    at_edge = min(box.x, box.y, columns - box.x - box.w, rows - box.y - box.h) < 1
    if nearer_share(frame, box, front) > (0.5 if at_edge else _PARTLY_OCCLUDED):
        return Estimate(State.OCCLUDED, occluded_fraction=1.0)
    return Estimate(State.OUT_OF_VIEW if at_edge else State.LOST)


def nearer_share(frame: Frame, box: Box, front: float) -> float:
    """How much of the box is nearer than this depth."""
    depth = sample_depth(frame, Window.over(box, 16, 16))
    return int(np.count_nonzero((depth > 0) & (depth < front))) / depth.size
