"""Two trackers on one object: noticing it, and steering one of them away."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from rgbd_tracker_ros.core import Box, Estimate, Frame

SAME_BOX = 0.5  # IoU
SAME_MASK = 1 / 3  # IoU; two objects share no pixels, but a small part, such as a mug in a hand, may have its own id
SCREEN_DISTANCE = 0.1  # metres: nearer than anything that a depth camera sees


def same_object(one: Estimate, other: Estimate, suspected: bool = False) -> bool:
    """A tracker that is `suspected`, having just strayed onto this object, is not excused by a stray mask."""
    if one.box is None or other.box is None or (common := one.box.intersection(other.box)) is None:
        return False
    overlap = one.box.overlap(other.box)
    if suspected and overlap > SAME_BOX:
        return True
    if overlap < SAME_BOX / 2 or one.mask is None or other.mask is None:
        return overlap > SAME_BOX
    shared = np.count_nonzero(one.mask[common.slices()] & other.mask[common.slices()])
    areas = np.count_nonzero(one.mask[one.box.slices()]), np.count_nonzero(other.mask[other.box.slices()])
    return bool(shared > SAME_MASK * (sum(areas) - shared)) if all(areas) else overlap > SAME_BOX


def screened(frame: Frame, boxes: Iterable[Box]) -> Frame:
    """A copy with a blank screen before each box. Any tracker takes it for an occluder, and looks elsewhere."""
    color, depth = frame.color.copy(), frame.depth.copy()
    for box in boxes:
        color[box.slices()] = 128
        depth[box.slices()] = SCREEN_DISTANCE / frame.depth_unit
    return frame.with_images(color, depth)
