"""Two small fitted networks that turn a candidate's cues into log odds."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rgbd_tracker_ros.trackers.fusion.appearance import Candidate
from rgbd_tracker_ros.trackers.fusion.config import IdentityConfig
from rgbd_tracker_ros.trackers.fusion.cues import CUES
from rgbd_tracker_ros.vision.kernel import Grid, Row, f32, kernel
from rgbd_tracker_ros.vision.segmentation.network import Weights, read_weights

WEIGHTS_FILE = Path(__file__).with_name("scorer.npz")
_AT_STAKE = np.array([CUES.index(name) for name in ("seen", "distractor", "is_followed", "crossing")])


class Sighting(NamedTuple):
    """A candidate with the log odds that it is the target: by all of CUES, and by its IDENTITY_CUES alone."""

    candidate: Candidate
    log_odds: float
    looks: float


class CandidateScorer:
    """Each network is one array: a row for each hidden unit, of its input weights, its bias and its output weight."""

    def __init__(self, weights: Weights | None = None) -> None:
        weights = read_weights(WEIGHTS_FILE) if weights is None else weights
        self._tracking, self._identity = weights["tracking"], weights["identity"]

    def score(self, candidate: Candidate, cues: Row) -> Sighting:
        return Sighting(candidate, _perceptron(self._tracking, cues), _perceptron(self._identity, cues))


def stakes(cues: Row, config: IdentityConfig) -> float:
    """Log odds for what the fit, which judges each frame alone, cannot know: a lost track or a switch costs many."""
    seen, distractor, is_followed, crossing = cues[_AT_STAKE].tolist()
    return config.continuity * is_followed * min(2 * seen, 1) * max(1 - 2 * distractor, 0) - config.crossing * crossing


@kernel
def _perceptron(units: Grid, cues: Row) -> float:
    """The first unit is linear, and the others saturate."""
    total, inputs = f32(0), units.shape[1] - 2
    for unit in range(len(units)):
        value = units[unit, inputs]
        for cue in range(inputs):
            value += units[unit, cue] * cues[cue]
        total += units[unit, inputs + 1] * (value / np.sqrt(f32(1) + value * value) if unit else value)
    return float(total)
