"""Which places are examined in a frame: only a few, however long the target has been lost."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.trackers.fusion.config import SearchConfig
from rgbd_tracker_ros.trackers.fusion.context import COLUMNS, ROWS, FrameContext
from rgbd_tracker_ros.trackers.fusion.identity import Identity, Phase
from rgbd_tracker_ros.trackers.fusion.motion import MotionModel
from rgbd_tracker_ros.trackers.fusion.proposals import propose
from rgbd_tracker_ros.trackers.fusion.scorer import Sighting
from rgbd_tracker_ros.vision.grids import cells_under, shifted
from rgbd_tracker_ros.vision.kernel import Grid, Row, f32, kernel
from rgbd_tracker_ros.vision.segmentation.state import TargetState

MOST_LOOKS = 3
NEAR = 2.0  # of the target's sizes: a look-alike within this is watched closely
STALE = 1.5  # seconds unseen, after which the predicted place is examined only now and then


class Search:
    """Chooses places, each as a motion model, whose state and spreads say where to look."""

    def __init__(self, context: FrameContext, identity: Identity, config: SearchConfig) -> None:
        self._context, self._identity, self._config = context, identity, config
        self._visited = np.zeros((ROWS, COLUMNS), f32)  # inhibition of return
        self._picture, self._period, self._frames = context.picture.patch, 0.0, 0
        self._drift = 0.0, 0.0  # cells by which the picture has moved since `_visited` was last moved with it
        self.suggested: list[TargetState] = []  # by a detector; they come before proposals
        self.unscouted = math.inf  # seconds since other things were looked at

    def advance(self, period: float, frame_period: float) -> None:
        """`period` is the seconds since places were last chosen, which may be several frames."""
        self._frame_period = frame_period
        self._period, self._frames, self.unscouted = period, self._frames + 1, self.unscouted + period
        (right, down), window = self._context.ego_motion[:2], self._context.picture.patch.window
        self._drift = self._drift[0] + right / window.step_x, self._drift[1] + down / window.step_y

    def expected(self) -> MotionModel | None:
        """The target's predicted place, if that is worth a look."""
        motion = self._identity.target.motion
        is_stale = motion.astray > STALE + self._period and self._frames % 3
        return (
            None if is_stale or motion.state.box(motion.camera).clipped(self._context.frame.shape) is None else motion
        )

    def is_in_the_way(self, expected: Sighting) -> bool:
        """Whether what was found in the predicted place is so much nearer that the target may be behind it."""
        motion, state = self._identity.target.motion, expected.candidate.state
        gap = (0.5 - 0.3 * self._identity.taken(state)) * motion.state.thickness
        return self._config.second_look and motion.unmeasured < STALE and motion.state.z - state.z > gap

    def elsewhere(self, expected: Sighting | None, looks: int, colors: Row) -> Iterator[MotionModel]:
        """Tracks that are worth following up, and then new proposals."""
        config, identity = self._config, self._identity
        is_searching = identity.phase is Phase.SEARCHING
        if expected is None or expected.log_odds < config.sure or is_searching:
            budget = max(min(round(config.look_rate * self._frame_period), MOST_LOOKS) - looks, 1)
            tracks = [track for track in identity.others if track.evidence > config.promising]
            tracks = [track for track in tracks if not expected or track.closeness(expected.candidate.state) < 0.5]
            tracks = sorted(tracks, key=lambda track: -track.evidence)[: budget > 1 or self._frames % 2]
        else:
            own, in_doubt = identity.target.motion, identity.sureness < 0.9
            tracks = [track for track in identity.others[:1] if track.looks > min(identity.target.looks, 0)]
            is_near = any(own.state.is_near(track.motion.state, own.camera, NEAR) for track in tracks)
            interval = config.scouting_interval / (3 if is_near else 2 if in_doubt else 1)
            budget = int(config.look_alikes and self.unscouted >= interval)
            tracks = tracks[: budget and (is_near or self._frames % 3 > 0)]
        if not budget:
            return
        self._fade()
        if expected is not None:
            self._visit(expected.candidate.box)
        for track in tracks:
            self._visit(track.motion.state.box(track.motion.camera))
            yield track.motion
        motion, count = identity.target.motion, budget - len(tracks)
        states, self.suggested = self.suggested[:count], self.suggested[count:]
        if config.proposals and count > len(states):
            labels = self._context.distractors.labels
            weights: Grid = (1 - f32(config.known_penalty) * labels) * (1 - f32(0.85) * self._visited)
            states += propose(self._context.picture, colors, weights, motion, count - len(states))
        for state in states:
            self._visit(state.box(motion.camera))
            yield motion.started_at(state, 0.3 * max(state.width, state.height))

    def _fade(self) -> None:
        before, picture = self._picture, self._context.picture.patch
        right, down = round(min(max(self._drift[0], -COLUMNS), COLUMNS)), round(min(max(self._drift[1], -ROWS), ROWS))
        self._drift = math.remainder(self._drift[0], 1), math.remainder(self._drift[1], 1)
        visited, depth, luma = (shifted(cells, right, down) for cells in (self._visited, before.depth, before.tones[0]))
        kept = math.exp(-min(self.unscouted, 0.4) / self._config.inhibition)
        changed = 0.4 if self._context.ego_motion.is_still else 0.8 * kept  # a camera that moves changes every edge
        self._visited = _faded(visited, depth, picture.depth, luma, picture.tones[0], kept, changed)
        self._picture, self.unscouted = picture, 0.0

    def _visit(self, box: Box) -> None:
        self._visited[cells_under(box, self._context.picture.patch.window)] = 1


@kernel
def _faded(
    visited: Grid, old_depth: Grid, depth: Grid, old_luma: Grid, luma: Grid, kept: float, changed: float
) -> Grid:
    """A cell that has changed may hold the target now, so it is soon worth another look."""
    faded = np.empty_like(visited)
    for row in range(ROWS):
        for column in range(COLUMNS):
            z, old_z = depth[row, column], old_depth[row, column]
            has_moved = (abs(z - old_z) > f32(0.06) * z) & (min(z, old_z) > 0)
            has_changed = has_moved | (abs(luma[row, column] - old_luma[row, column]) > f32(0.08))
            faded[row, column] = visited[row, column] * f32(changed if has_changed else kept) + f32(1e-6)
    return faded
