"""The trackers to compare. Each is made for a room, so that it can be given weights that have never seen it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from rgbd_tracker_ros.core import Tracker
from rgbd_tracker_ros.trackers.fusion.config import FusionConfig
from rgbd_tracker_ros.trackers.fusion.parameters import FusionParameters
from rgbd_tracker_ros.trackers.fusion.scorer import CandidateScorer
from rgbd_tracker_ros.trackers.fusion.tracker import Fusion
from rgbd_tracker_ros.vision.segmentation.network import read_weights
from rgbd_tracker_ros.vision.segmentation.segmenter import Segmenter
from tools.accuracy.folds import fold_of, network_file, scorer_file

Contender = Callable[[str], Tracker]


@dataclass(frozen=True)
class FusionFor:
    """`work` is the folder that training wrote its folds to. Without it, every room gets the package's weights."""

    work: Path | None
    config: FusionConfig = field(default_factory=FusionConfig)

    def __call__(self, room: str) -> Tracker:
        scorer = CandidateScorer(read_weights(scorer_file(self.work, fold_of(room))) if self.work else None)
        return Fusion(FusionParameters(), self.config, self.segmenter(room), scorer)

    def segmenter(self, room: str) -> Segmenter:
        return Segmenter(read_weights(network_file(self.work, fold_of(room))) if self.work else None)


def ablations() -> Iterator[tuple[str, FusionConfig]]:
    """Each switch of each stage, turned off alone."""
    whole = FusionConfig()
    for stage in fields(whole):
        config = getattr(whole, stage.name)
        for switch in fields(config):
            if getattr(config, switch.name) is True:
                yield switch.name, replace(whole, **{stage.name: replace(config, **{switch.name: False})})
