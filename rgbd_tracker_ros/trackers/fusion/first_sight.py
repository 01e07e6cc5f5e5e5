"""Telling the target from whatever else is in the user's box."""

import numpy as np

from rgbd_tracker_ros.trackers.fusion.body import FIRST, LAST, SPAN, Body
from rgbd_tracker_ros.trackers.fusion.colors import Colors
from rgbd_tracker_ros.trackers.fusion.grids import weighted_mean
from rgbd_tracker_ros.trackers.fusion.layers import HOLE, LEVEL, OUTSIDE, View, fit_lean, settle_depth
from rgbd_tracker_ros.trackers.fusion.patch import Patch
from rgbd_tracker_ros.trackers.fusion.segmentation import Habits, segment
from rgbd_tracker_ros.trackers.fusion.shape import BOX, SOFT_BOX
from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel

EVEN = np.ones_like(BOX)
CENTRAL = np.pad(np.outer(*[np.hanning(SPAN + 8)[4:-4]] * 2), FIRST).astype(f32)
_ROOM = (FIRST - 2.0, FIRST - 2.0, LAST + 2.0, LAST + 2.0)


def has_depth(depth: Grid) -> bool:
    return weighted_mean((depth > 0).astype(f32), CENTRAL) > 0.3


def first_view(patch: Patch, body: Body) -> tuple[View, Grid, Colors]:
    """Choose a layer of depth, then refine the mask and the colours in turn. `body` fills the box, at any distance."""
    readings = patch.depth[(BOX > 0) & (patch.depth > 0)]
    if readings.size:
        bodies = [body.scaled(z / body.z) for z in np.quantile(readings, np.linspace(0.05, 0.95, 10)).tolist()]
        body = max(bodies, key=lambda choice: _fills_the_box(View.of(choice, patch, EVEN, BOX).layers[LEVEL]))
    view = View.of(body, patch, EVEN, BOX)
    habits = Habits(detached=0.0, holes=weighted_mean(view.layers[HOLE], BOX) + 0.3)
    mask = BOX * SOFT_BOX * (view.layers[LEVEL] + 0.3 * view.layers[HOLE])
    for _ in range(4):
        lean = fit_lean(patch.depth, mask, body.lean)
        z = settle_depth(patch.depth, mask, EVEN, body.z, lean, body.thickness, body.thickness)
        body = body.scaled(z / body.z)._replace(lean=lean)
        view = View.of(body, patch, Colors(patch, mask, surroundings(view.layers, mask)).odds(patch), BOX)
        mask = BOX * segment(view, f32(0.7) * BOX, _ROOM, habits).mask
    if weighted_mean(mask, BOX) < 0.15:  # nothing stands out, so the user means all of it
        mask = BOX.copy()
    colors = Colors(patch, mask, surroundings(view.layers, mask))
    return View.of(body, patch, colors.odds(patch), BOX), mask, colors


def _fills_the_box(level: Grid) -> float:
    """The target is central in its box, reaches all four sides, and stops there."""
    inside = level[FIRST:LAST, FIRST:LAST]
    span, own = inside.max(axis=0).mean() * inside.max(axis=1).mean(), inside.sum() + 1
    return float((weighted_mean(level, CENTRAL) + 0.01) * (span + 0.1) * own / (own + 0.3 * (level.sum() + 1 - own)))


@kernel
def surroundings(layers: Stack, mask: Grid) -> Grid:
    """Weights for the colours of other things. Those at the target's depth count most: only colour tells them apart."""
    weights = np.empty_like(mask)
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            level = layers[LEVEL, row, column]
            own = max(min(f32(2) * mask[row, column], f32(1)), f32(0.5) * (level + layers[HOLE, row, column]))
            in_box = f32((row >= FIRST) & (row < LAST) & (column >= FIRST) & (column < LAST))
            other = (f32(1) - in_box * own) * (f32(1) - layers[OUTSIDE, row, column])
            weights[row, column] = other * (f32(1) + f32(3) * level)
    return weights
